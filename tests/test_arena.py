import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from helpers import GOFORMER, ROOT, position, wait_until

from goformer import GoformerError, Player, load_player, play_game, read_games, run_match
from goformer.evaluation import load_results
from goformer.evaluation.ratings import elo_ratings, wilson_interval

SMALL = {"size": 5, "workers": 1, "progress": False}


def faulty(*arguments):
    script = ROOT / "tests/support/faulty_engine.py"
    return "gtp:" + shlex.join(map(str, [sys.executable, script, *arguments]))


def test_intervals_and_ratings():
    assert wilson_interval(25, 30) == pytest.approx((0.664, 0.927), abs=1e-3)
    truth = np.array([0, 200, -100])
    expected = 1 / (1 + 10 ** ((truth[None] - truth[:, None]) / 400)) * (1 - np.eye(3))
    ratings, margins = elo_ratings(10_000 * expected)
    assert ratings == pytest.approx(truth, abs=0.5) and margins[0] == 0
    # Two even players: the standard error of the log-odds is 2 / sqrt(games).
    assert elo_ratings(np.array([[0, 49.5], [49.5, 0]]))[1][1] == pytest.approx(68.1, abs=0.1)
    assert np.isfinite(elo_ratings(np.array([[0, 200], [0, 0]]))).all()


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


class Stubborn(Player):
    def suggest(self, game):
        raise NotImplementedError

    def choose(self, game, **_):
        return "pass"

    def dead_stones(self, game):
        return []


def test_a_dispute_is_settled_by_capturing():
    start = position("..XO... ..XO... XXXO.OO ..XOOO. .OXO... ..XO... ..XO...", "W")
    game = play_game(load_player("patterns,seed=0"), Stubborn(), start)
    assert (game.result, game.board().captures["B"]) == ("W+7.5", 1)
