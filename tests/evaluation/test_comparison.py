import json
import shutil

import pytest
from helpers import (
    RELEASE,
    contents,
    plant,
)
from katago_files import write_network

from goformer import (
    GoformerError,
    checkpoint,
    compare_players,
    evaluate,
    load_player,
    run_match,
)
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


@pytest.fixture
def table(tmp_path):
    return shutil.copytree(RELEASE / "comparison", tmp_path / "table")


def test_overwriting_keeps_a_users_files_and_matches(table):
    shutil.copytree(RELEASE / "match", table / "matches/long")
    (own,) = table.glob("matches/????????")
    plant(table, "notes.txt", f"matches/{own.name}/notes.txt")
    mine = contents(table).items() - contents(RELEASE / "comparison").items()
    players, data = ["random", "patterns"], RELEASE / "dataset"
    rows = compare_players(players, data, table, games=0, overwrite=True, **SMALL).rows
    assert rows[0].games == 4 and mine <= contents(table).items()


def test_games_that_are_scored_on_are_not_replaced(table):
    before = contents(table)
    with pytest.raises(GoformerError, match="is an input"):
        compare_players(["random"], table / "matches", table, overwrite=True, **SMALL)
    assert before.items() <= contents(table).items()


def test_a_newer_comparison_is_not_replaced(table, dataset):
    job = table / "job.json"
    job.write_text(json.dumps(json.loads(job.read_text()) | {"format_version": 99}))
    with pytest.raises(GoformerError, match="format 99; upgrade"):
        compare_players(["random"], dataset, table, overwrite=True, **SMALL)


def test_a_retrained_model_or_other_games_do_not_take_over_a_table(dataset, tmp_path):
    model, data = str(write_network(tmp_path / "net.bin", seed=1)), tmp_path / "data"
    shutil.copytree(dataset, data)

    def compare(**options):
        players = [model, load_player("random")]
        settings = {"names": ["mine", "random"], "games": 1, "max_games": 1} | SMALL | options
        return compare_players(players, data, tmp_path / "table", **settings).rows[0]

    first = compare()
    write_network(tmp_path / "net.bin", seed=2)
    with pytest.raises(GoformerError, match=r"^mine changed after the run"):
        compare()
    again = compare(overwrite=True)
    assert again.metrics != first.metrics and again.games == 1 and compare() == again
    shutil.copyfile(data / "data/validation-00000.parquet", data / "data/test-00001.parquet")
    with pytest.raises(GoformerError, match="the held-out games changed"):
        compare()
    next(tmp_path.glob("table/matches/*")).rename(tmp_path / "table/matches/long")
    write_network(tmp_path / "net.bin", seed=3)
    with pytest.raises(GoformerError, match=r"mine changed after .*long was played"):
        compare(overwrite=True)
