import pytest

from goformer import GoformerError, load_player


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("goformer-20", "not a folder, a Hub id, a bundled model"),
        ("ising-9", "kind ising"),
        ("patterns,playouts=many", "'many' is not a valid playouts"),
        ("patterns,playouts=0", "playouts must be from 1"),
        ("patterns,depth=3", "depth is not"),
        ("patterns,playouts=9,visits=9", "playouts or visits, not both"),
        ("patterns,level=11", "level must be from 1 to 10"),
        ("patterns,seconds=nan", "seconds must be from"),
        ("patterns,fast", "name=value"),
        ("patterns,rank=3d", "option of GoFormer and Darkforest"),
        ("gtp:no-such-engine", "no-such-engine was not found"),
        ("gtp:", "not a command line"),
    ],
)
def test_bad_players_are_named(name, message):
    with pytest.raises(GoformerError, match=message):
        load_player(name)
