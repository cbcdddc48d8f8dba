import copy
import pickle
import tracemalloc

import pytest
from helpers import MADE
from hypothesis import given, settings
from hypothesis import strategies as st
from record_samples import GIB, NGF, REPORTS, UGF, read
from sgfmill import sgf, sgf_grammar

from goformer import GoformerError, RecordError, parse_games, read_games
from goformer.records import GameTree, limits, read_trees

texts = st.text(st.sampled_from("aZ9 ][\\();:\né棋ソ"), max_size=8)
values = st.lists(
    texts.map(lambda text: sgf_grammar.escape_text(text.encode())), min_size=1, max_size=3
)
nodes = st.builds(
    lambda move, others: move | others,
    st.sampled_from([{}, {"B": [b"aa"]}, {"W": [b"bc"]}, {"B": [b""]}, {"W": [b"zz"]}]),
    st.dictionaries(
        st.sampled_from(["C", "LB", "AB", "AE", "PW", "EV", "XYZ"]), values, max_size=3
    ),
)


def coarse_tree(sequence, children=()):
    tree = sgf_grammar.Coarse_game_tree()
    tree.sequence, tree.children = sequence, list(children)
    return tree


sequences = st.lists(nodes, min_size=1, max_size=4)
coarse_trees = st.recursive(
    st.builds(coarse_tree, sequences),
    lambda inner: st.builds(coarse_tree, sequences, st.lists(inner, max_size=3)),
    max_leaves=6,
)


def as_sgfmill_reads(data):
    def nested(node):
        properties = {k: v for k, v in node.get_raw_property_map().items() if k != "CA"}
        return properties, [nested(child) for child in node]

    return nested(sgf.Sgf_game.from_bytes(data).get_root())


@settings(max_examples=100)
@given(coarse_trees)
def test_every_node_and_property_survives_as_sgfmill_reads_them(coarse):
    data = sgf_grammar.serialise_game_tree(coarse)
    assert as_sgfmill_reads(GameTree.from_sgf(data).to_sgf().encode()) == as_sgfmill_reads(data)


@pytest.mark.parametrize("path", sorted(MADE.glob("[!be]*")), ids=lambda path: path.name)
def test_untidy_files_come_out_as_clean_sgf_of_the_same_games(path):
    for tree, game in zip(read_trees(path), read_games(path), strict=True):
        assert (tree.game(), tree.game().source) == (game, game.source)
        assert [node.move for node in tree.move_nodes()] == list(game.moves)
        written = tree.to_sgf().encode()
        assert read(written) == game
        theirs = sgf.Sgf_game.from_bytes(written).get_main_sequence()
        assert len(theirs) == len(tree.main_line())


@pytest.mark.parametrize("record", [GIB, NGF, UGF, "1. Dp Ra"], ids=["gib", "ngf", "ugf", "pgn"])
def test_other_formats_give_plain_trees(record):
    assert GameTree.from_sgf(record).game() == read(record)


def test_comments_marks_and_labels_are_text():
    root = GameTree.from_sgf(r"(;SZ[9]C[a [1d]: b\]\\]TR[aa:ba]MA[ii]LB[cc:A\:1]XX[?])").root
    assert (root.comment, root.get("XX"), root.get("EV")) == ("a [1d]: b]\\", "?", None)
    assert root.marks == {"A9": "triangle", "B9": "triangle", "J1": "cross"}
    assert root.labels == {"C7": "A:1"}


def test_additions_keep_what_was_there():
    (tree,) = read_trees(REPORTS / "review.sgf")
    first = tree.move_nodes()[0]
    first.add_comment("棋 ];B[aa]\\")
    first.add_variation("C3", "pass")[-1].comment = "Mine"
    with pytest.raises(GoformerError, match="occupied"):
        first.add_variation("D4", "E5")
    theirs = sgf.Sgf_game.from_bytes(tree.to_sgf().encode()).get_root()
    assert (theirs.get("RU"), theirs.get("EV")) == ("Japanese", "Club night")
    assert theirs[0].get("C") == "My own note\n\n棋 ];B[aa]\\"
    assert [node.get_raw("W") for node in theirs[0]] == [b"cc", b"gg", b"cg"]
    assert (theirs[0][1].get("C"), theirs[0][2][0].get("C")) == ("Teacher's idea", "Mine")


def test_each_node_has_its_own_game_and_an_illegal_one_hides_no_other():
    record = "(;SZ[9]RE[B+R];B[aa](;W[aa];B[bb])(;PW[A]RE[W+R];W[cc])(;AE[aa];B[dd]))"
    tree = GameTree.from_sgf(record)
    illegal, named, edited = tree.root.children[0].children
    with pytest.raises(RecordError, match=r"text: move 2 .*occupied"):
        illegal.game()
    assert (named.children[0].game().white, named.children[0].game().result) == ("A", "W+R")
    assert (edited.game().board().stones.any(), edited.game().turn) == (False, "B")
    assert edited.children[0].game().result is None
    assert len(list(tree.nodes())) == 8


def test_a_bad_record_does_not_cost_the_rest_of_a_collection(tmp_path):
    (tmp_path / "all.sgf").write_text("(;GM[2])(;SZ[9];B[aa]\n(;SZ[9];B[bb];W[bb])")
    rejected = []
    (tree,) = read_trees(tmp_path / "all.sgf", on_error=rejected.append)
    assert [rejection.cause for rejection in rejected] == ["not Go", "cut short"]
    assert tree.source.endswith("all.sgf#3")


def test_deep_trees_need_no_recursion():
    tree = GameTree.from_sgf("(;GM[1]" + "(;N[a])(;N[b]" * 4000 + ")" * 4001)
    for twin in pickle.loads(pickle.dumps(tree)), copy.deepcopy(tree):
        assert (len(list(twin.nodes())), twin.to_sgf()) == (8001, tree.to_sgf())


def test_too_many_nodes_are_refused():
    with pytest.raises(RecordError, match="limit"):
        GameTree.from_sgf("(;GM[1]" + ";" * limits.MAX_NODES + ")")


def test_every_node_has_the_terms_that_the_whole_record_points_to():
    tree = GameTree.from_sgf("(;SZ[9]RE[B+7];B[ee](;W[cc];B[gg])(;W[gg]))")
    assert {node.game().terms.komi for node in tree.nodes()} == {0}


def test_a_tree_of_another_format_still_knows_what_was_assumed():
    record = "\\HS\n\\[GAMEINFOMAIN=GONGJE:5\\]\n\\HE\n\\GS\nINI 0 1 0 &4\nSTO 0 2 1 15 15\n\\GE"
    (game,) = parse_games(record)
    assert GameTree.from_sgf(record).game().terms == game.terms and game.terms.assumed


@pytest.mark.parametrize("lines", range(4088, 4098))
def test_a_long_comment_is_read_as_a_short_one(lines):
    tree = GameTree.from_sgf("(;C[x" + "\n" * lines + "\\\\\\]\\\ny]z])")
    assert tree.root.comment == "x" + "\n" * lines + "\\]y]z"


def test_a_long_comment_takes_little_memory():
    text = "(;C[" + "a\\]\n" * 50_000 + "])"
    tracemalloc.start()
    try:
        assert len(GameTree.from_sgf(text).root.comment) == 150_000
        assert tracemalloc.get_traced_memory()[1] < 15 * len(text)
    finally:
        tracemalloc.stop()
