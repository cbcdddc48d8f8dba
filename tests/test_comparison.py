import json
import shutil

import pytest

from goformer import GoformerError, checkpoint, compare_players, evaluate, run_match
from goformer.evaluation import comparison

SEARCH = "patterns,playouts=100"
SMALL = {"size": 5, "workers": 1, "progress": False}


def test_a_new_row_costs_only_its_own_games(dataset, tmp_path, monkeypatch):
    first = compare_players(["random", "patterns"], dataset, tmp_path, games=2, **SMALL)
    assert first.rows[1].metrics == evaluate("patterns", dataset)

    played = []

    def spy(*arguments, **settings):
        played.append(arguments[:2])
        run_match(*arguments, **settings)

    monkeypatch.setattr(comparison, "run_match", spy)
    players = ["random", "patterns", SEARCH]
    second = compare_players(players, dataset, tmp_path, games=2, rivals=1, **SMALL)
    assert played == [("patterns", SEARCH)]
    assert [row.games for row in second.rows] == [2, 4, 2]
    assert second.rows[1].seconds_per_move == first.rows[1].seconds_per_move
    assert second.rows[1].elo == pytest.approx(
        first.rows[1].elo
    )  # pairs that never met add nothing
    assert second.rows[2].metrics == {}


def test_longer_matches_count_and_the_unplayed_get_no_rating(cli, dataset, tmp_path):
    command = "compare", "random", SEARCH, "darkforest-19", "--data", dataset, "-o", tmp_path
    command += "--size", 5, "--games", 0
    assert cli(*command)[0] == 0
    match = run_match(SEARCH, "random", tmp_path / "matches/long", games=6, **SMALL)
    _, search, network = json.loads(cli(*command, "--json")[1])["rows"]
    assert search["elo"] == pytest.approx(-match.standings[1].elo) and search["games"] == 6
    assert network["elo"] is None and network["parameters"] > 100_000
    assert f"{network['metrics']['top1']:.1%}" in cli(*command)[1]


def test_a_finished_row_needs_its_model_only_to_play_again(dataset, tmp_path):
    model = str(shutil.copytree(checkpoint("patterns"), tmp_path / "mine"))
    arguments = ["random", model], dataset, tmp_path / "table"
    first = compare_players(*arguments, games=2, **SMALL)
    shutil.rmtree(model)
    assert compare_players(*arguments, games=2, **SMALL) == first
    with pytest.raises(GoformerError, match="mine"):
        compare_players(*arguments, games=4, **SMALL)


@pytest.mark.parametrize(
    ("players", "size", "cause"),
    [
        (["random", "random"], 5, "only once"),
        (["random", "goformer-19"], 5, "does not play on 5×5"),
        (["random"], 9, "no 9×9 game"),
    ],
)
def test_a_bad_comparison_writes_nothing(dataset, tmp_path, players, size, cause):
    with pytest.raises(GoformerError, match=cause):
        compare_players(players, dataset, tmp_path / "table", size=size)
    assert not (tmp_path / "table").exists()
