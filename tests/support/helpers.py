import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from goformer import Board, Color, Game, Move

ROOT = Path(__file__).parents[2]
MADE = ROOT / "tests/records/made"
DEMO_GAMES = ROOT / "data_scripts/demo_games.sgf"
GOFORMER = [sys.executable, "-m", "goformer"]


def required(found, name):
    """CI sets GOFORMER_REQUIRE_PROGRAMS, so that a missing program fails and does not skip."""
    if not found:
        missing = pytest.fail if os.environ.get("GOFORMER_REQUIRE_PROGRAMS") else pytest.skip
        missing(f"{name} is not installed")
    return found


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=280, **options
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def wait_until(condition, process):
    deadline = time.monotonic() + 200
    while not condition():
        assert process.poll() is None, "the process ended too soon"
        assert time.monotonic() < deadline
        time.sleep(0.005)


def position(diagram, turn="B", komi=0.5):
    """A game from rows of `X`, `O` and `.`."""
    points = "".join(diagram.split())
    black, white = ([n for n, point in enumerate(points) if point == mark] for mark in "XO")
    size = round(len(points) ** 0.5)
    assert size * size == len(points)
    return Game(
        size=size,
        setup_black=tuple(black),
        setup_white=tuple(white),
        to_play=Color(turn),
        komi=komi,
    )


def random_game(size, moves, seed, handicap=0, irregular=0.0):
    """Random legal moves. With chance `irregular`, a side passes or moves twice."""
    rng = np.random.default_rng(seed)
    setup = tuple(sorted(rng.permutation(size * size)[:handicap].tolist()))
    board = Board(size, setup)
    for _ in range(moves):
        if board.moves and rng.random() < irregular:
            board.turn = board.turn.opponent
        legal = np.flatnonzero(board.legal_mask()[:-1])
        passes = not len(legal) or rng.random() < irregular
        board.push("pass" if passes else int(rng.choice(legal)))
    return Game(size=size, setup_black=setup, moves=board.moves)


@st.composite
def games(draw, sizes=(2, 3, 4, 5, 7, 9, 13, 19), max_moves=120):
    size = draw(st.sampled_from(sizes))
    game = random_game(
        size,
        moves=draw(st.integers(0, max_moves)),
        seed=draw(st.integers(0, 10**6)),
        handicap=draw(st.sampled_from([0, 0, 1, 2, 3])),
        irregular=draw(st.sampled_from([0, 0.1])),
    )
    return replace(game, result=draw(st.sampled_from([None, "B+R", "W+2.5", "0"])))


def with_moves(game, *moves):
    """Append `("B", index)` pairs unchecked."""
    return replace(
        game, moves=game.moves + tuple(Move(Color(c), p) for c, p in moves), to_play=None
    )
