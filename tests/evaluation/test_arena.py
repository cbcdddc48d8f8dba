import json
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import (
    GOFORMER,
    RELEASE,
    ROOT,
    contents,
    plant,
    wait_until,
)
from katago_files import write_network

from goformer import (
    GoformerError,
    load_player,
    read_games,
    run_match,
)
from goformer.evaluation import load_results

SMALL = {"size": 5, "workers": 1, "progress": False}


def faulty(*arguments):
    script = ROOT / "tests/support/faulty_engine.py"
    return "gtp:" + shlex.join(map(str, [sys.executable, script, *arguments]))


def test_a_tournament_alternates_colours_and_saves_each_game(cli, tmp_path):
    players = "random", "random", "patterns,playouts=100"
    status, output, _ = cli(
        "tournament", *players, "--size", 7, "--games", 4, "-o", tmp_path, "--json"
    )
    result, games = json.loads(output), list(read_games(tmp_path))
    assert (status, result["games"], len(games)) == (0, 12, 12)
    assert result["standings"][2]["elo"] > 200
    for standing in result["standings"]:
        name = standing["score"]["player"]
        assert sum(game.black == name for game in games) == 4
        assert standing["score"]["wins"] == sum(
            game.color_of(name) == game.winner for game in games
        )
    assert len({game.moves[:2] for game in games}) == 6


def test_an_illegal_move_loses(tmp_path):
    result = run_match(faulty("illegal"), "random", tmp_path, games=2, **SMALL)
    assert (result.standings[0].illegal_moves, result.pairings[0].losses) == (2, 2)


@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_a_failed_game_is_played_again_and_counted_apart(tmp_path, fault):
    engine = faulty(fault, tmp_path / "once")
    result = run_match("random", engine, tmp_path / "m", games=2, timeout=3, **SMALL)
    assert (result.games, [s.failures for s in result.standings]) == (2, [0, 1])


def test_an_engine_that_always_crashes_gives_no_wins(tmp_path):
    with pytest.raises(GoformerError, match=r"fails every game.*out of stones"):
        run_match("random", faulty("crash"), tmp_path, games=10, **SMALL)
    result = load_results(tmp_path)
    assert (result.games, result.abandoned, result.pairings[0].wins) == (0, 3, 0)


def test_a_killed_match_resumes_to_the_same_games(tmp_path):
    journal = tmp_path / "killed/results.jsonl"
    flags = ["--size", "5", "--games", "40", "--workers", "1", "-o", tmp_path / "killed"]
    with subprocess.Popen([*GOFORMER, "match", "random", "patterns", *flags]) as process:
        wait_until(lambda: journal.exists() and journal.read_text().count("\n") >= 2, process)
        process.kill()
    kept = journal.read_text().splitlines()[:2]
    results = [
        run_match("random", "patterns", tmp_path / n, games=40, **SMALL)
        for n in ("killed", "whole")
    ]
    assert results[0] == results[1] and journal.read_text().splitlines()[:2] == kept
    assert list(read_games(tmp_path / "killed")) == list(read_games(tmp_path / "whole"))
    with pytest.raises(GoformerError, match=r"other settings \(komi"):
        run_match("random", "patterns", tmp_path / "whole", komi=0.5, **SMALL)


def test_a_match_is_played_and_kept_under_its_rules(cli, tmp_path):
    command = "match", "random", "random", "--size", 5, "--games", 1, "-o", tmp_path
    assert cli(*command, "--rules", "NZ")[0] == 0
    assert [game.rules.name for game in read_games(tmp_path)] == ["new-zealand"]
    with pytest.raises(GoformerError, match=r"other settings \(rules\)"):
        run_match(*map(load_player, ["random"] * 2), tmp_path, names=["random"] * 2, **SMALL)


@pytest.mark.parametrize(
    "flags",
    ["--komi nan", "--komi inf", "--timeout nan", "--timeout 0", "--timeout inf", "--seed -1"],
)
def test_an_odd_number_is_refused(cli, tmp_path, flags):
    status, _, errors = cli("match", "random", "random", "-o", tmp_path / "m", *flags.split())
    assert status == 1 and flags.split()[0][2:] in errors and not any(tmp_path.iterdir())


@pytest.fixture
def players():
    return load_player("random"), load_player("patterns")


def test_overwriting_replaces_only_the_earlier_match(players, tmp_path):
    folder = shutil.copytree(RELEASE / "match", tmp_path / "m")
    mine = plant(folder, "notes.txt", "games/0-1-0003 reviewed.sgf", "more/results.jsonl")
    assert run_match(*players, folder, games=1, overwrite=True, **SMALL).games == 1
    assert mine.items() <= contents(folder).items()
    assert len(list(folder.glob("games/*"))) == 2


def test_a_folder_with_another_programs_job_is_left_alone(players, tmp_path):
    mine = plant(tmp_path, "job.json", "results.jsonl", "thesis.tex")
    with pytest.raises(GoformerError, match="holds no match"):
        run_match(*players, tmp_path, overwrite=True, **SMALL)
    assert contents(tmp_path) == mine


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_newer_match_is_neither_resumed_nor_replaced(players, tmp_path, overwrite):
    job = shutil.copytree(RELEASE / "match", tmp_path / "m") / "job.json"
    job.write_text(json.dumps(json.loads(job.read_text()) | {"format_version": 99}))
    before = contents(tmp_path)
    with pytest.raises(GoformerError, match=r"format 99; upgrade goformer to open it$"):
        run_match(*players, job.parent, overwrite=overwrite, **SMALL)
    assert contents(tmp_path) == before


def test_a_retrained_model_does_not_take_over_its_match(tmp_path):
    model, folder = str(write_network(tmp_path / "net.bin", seed=1)), tmp_path / "m"
    settings = {"size": 5, "progress": False}
    run_match(model, load_player("random"), folder, games=2, **settings)
    first = contents(folder / "games")
    assert tmp_path.name not in str(first) and "PB[net.bin]" in str(first)
    write_network(tmp_path / "net.bin", seed=2)
    with pytest.raises(GoformerError, match=r"net\.bin changed after"):
        run_match(model, load_player("random"), folder, games=4, **settings)
    run_match(model, load_player("random"), folder, games=2, overwrite=True, **settings)
    assert contents(folder / "games") != first


def test_openings_come_from_even_games_and_none_is_played_again_turned(tmp_path):
    source = tmp_path / "openings.sgf"
    source.write_text(
        "(;SZ[5];B[bb];W[dc];B[cc])(;SZ[5];B[dd];W[bc])(;SZ[7];B[aa];W[bb])(;SZ[5];B[cb])"
        "(;SZ[5]AB[aa];B[cb];W[cd])(;SZ[5];W[cb];B[cd])(;SZ[5];B[cb];W[])(;SZ[5];B[cc];W[cb])"
    )
    options = SMALL | {"openings": source, "komi": 3.5}
    for games in 1, 4:
        run_match("random", "random", tmp_path / "match", games=games, **options)
    played = list(read_games(tmp_path / "match/games"))
    starts = [(game.komi, *(move.point for move in game.moves[:2])) for game in played]
    assert starts == [(3.5, 6, 13)] * 2 + [(3.5, 12, 7)] * 2
    with pytest.raises(GoformerError, match=r"has 2 different openings.* 3 are needed"):
        run_match("random", "random", games=5, **options)
    source.write_text("(;SZ[5];B[aa];W[ee])")
    with pytest.raises(GoformerError, match="openings"):
        run_match("random", "random", tmp_path / "match", games=2, **options)
