import itertools
import json
from dataclasses import replace
from functools import cache

import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st
from scripted_judge import FLAWED
from sgfmill import boards

from goformer import Color, Game, GameTree, GoformerError, load_player, review_game, solve
from goformer.rules import to_index
from goformer.search.fight import fight_at, find_fight, is_problem
from goformer.search.proof import Prover

LIVE = "(;AB[ap:dp][dq][eq:es]AW[aq:cq][cr][dr][ds]PL[W])"
# The lower left corner, with White's status when White starts and when Black does.
SHAPES = {
    "straight three": ("XXXXXX/OOOOOX/O...OX", "alive", "dead"),
    "bent three": ("XXXXX./OOOOX./O.OOX./O..OX.", "alive", "dead"),
    "straight four": ("XXXXXXX/OOOOOOX/O....OX", "alive", "alive"),
    "bent four": ("XXXXXX/OOOOOX/O.OOOX/O...OX", "alive", "alive"),
    "bent four in the corner": ("XXXXX/OOOOX/.OOOX/...OX", "alive", "ko"),
    "square four": ("XXXXX/OOOOX/O..OX/O..OX", "dead", "dead"),
    "pyramid four": ("XXXXXX/OOOOOX/OO.OOX/O...OX", "alive", "dead"),
    "bulky five": ("XXXXXX/OOOOOX/O..OOX/O...OX", "alive", "dead"),
    "rabbity six": ("XXXXXX/OOOOOX/O..OOX/O...OX/OO.OOX", "alive", "dead"),
    "six in the corner": ("XXXXX/OOOOX/...OX/...OX", "alive", "dead"),
    "six with a liberty": ("XXXXXX/OOOOXX/...OXX/...O.X", "alive", "ko"),
    "six with two": ("XXXXXX/OOOOXX/...O.X/...O.X", "alive", "alive"),
    "six on the side": ("XXXXXX/OOOOOX/O...OX/O...OX", "alive", "alive"),
    "the L group": (".X..../.XXXX./.OOOX./...OXX/......", "dead", "dead"),
    "seki": ("XXXXXXX/OOOOOOX/.XXX.OX", "seki", "seki"),
}


def corner(rows, turn="B", size=19):
    stones = {"X": [], "O": [], ".": []}
    for up, row in enumerate(reversed(rows.split("/"))):
        for column, stone in enumerate(row):
            stones[stone].append((size - 1 - up) * size + column)
    black, white = (tuple(sorted(stones[side])) for side in "XO")
    return Game(size=size, setup_black=black, setup_white=white, to_play=Color(turn))


def swapped(game):
    sides = {"setup_black": game.setup_white, "setup_white": game.setup_black}
    return replace(game, **sides, to_play=game.turn.opponent)


def status_of(game, fight=None):
    prover = Prover(fight or find_fight(game.board().stones))
    return prover.status(prover.walled(game.board()))


@pytest.fixture(scope="module")
def judge():
    return load_player("darkforest-plus")


@pytest.mark.parametrize("name", SHAPES)
def test_the_classic_shapes_in_every_corner_and_colour(name, judge):
    rows, *statuses = SHAPES[name]
    for turn, status in zip("WB", statuses, strict=True):
        game = corner(rows, turn)
        assert is_problem(game)
        for symmetry in range(8):
            turned = game.transformed(symmetry)
            assert status_of(swapped(turned) if symmetry % 3 else turned) == status, (
                turn,
                symmetry,
            )
        found = solve(game, judge=judge, seconds=60)
        assert (found.status, found.exact, found.defender) == (status, True, "W")
        if statuses[0] != statuses[1]:
            assert status_of(game.play(found.move)) == status and not found.is_settled
        elif name != "the L group":
            assert found.move is None
        for wrong in found.refutations:
            assert status_of(game.play(wrong.move)) == wrong.status != status
            game.play(*wrong.line)


EYE = (1, 1), (1, 2), (0, 1), (0, 2), (0, 3)
WALLS = "XXXXXX/OOOOOX/O{}{}OOX/O{}{}{}OX"


def by_sgfmill(inside):
    game, board = corner(WALLS.format(*inside), size=9), boards.Board(9)
    points = ([(8 - p // 9, p % 9) for p in side] for side in (game.setup_black, game.setup_white))
    return board if board.apply_setup(*points, []) else None


@cache
def captured_positions():
    """By brute force, each filling of `EYE` and side to move from which White is captured."""
    after = {}
    for inside, turn in itertools.product(itertools.product(".XO", repeat=5), "bw"):
        after[inside, turn] = [(inside, "b")] * (turn == "w")  # a pass
        for point in (p for p, stone in zip(EYE, inside, strict=True) if stone == "."):
            if not (board := by_sgfmill(inside)):
                continue
            board.play(*point, turn)
            if board.get(*point):
                left = tuple({"b": "X", "w": "O", None: "."}[board.get(*p)] for p in EYE)
                after[inside, turn].append(
                    (left, "bw"[turn == "b"]) if board.get(2, 0) else "taken"
                )
    lost = {"taken"}
    while more := {
        state
        for state, nexts in after.items()
        if state not in lost and (any if state[1] == "b" else all)(each in lost for each in nexts)
    }:
        lost |= more
    return lost


@given(st.lists(st.sampled_from("..XO"), min_size=5, max_size=5), st.sampled_from("BW"))
def test_a_small_eye_dies_if_brute_force_captures_it(inside, turn):
    if by_sgfmill(inside):
        game = corner(WALLS.format(*inside), turn, size=9)
        status = status_of(game, fight_at(game.board().stones, to_index("A3", 9)))
        assert (status == "dead") == ((tuple(inside), turn.lower()) in captured_positions())


def test_the_command_reads_a_problem_from_its_start(cli, tmp_path):
    (tmp_path / "p.sgf").write_text(LIVE.replace(")", ";W[br];B[bs])"))
    found = json.loads(cli("solve", tmp_path / "p.sgf", "--json")[1])
    assert (found["move"], found["line"][0], found["status"]) == ("B1", "B1", "alive")
    wrong = {each["move"]: (each["line"][1], each["status"]) for each in found["refutations"]}
    assert wrong["A2"] == ("B1", "dead")
    assert (
        "Black plays B1, and White's group at A3 is in a ko"
        in cli("solve", tmp_path / "p.sgf", "--move", 1)[1]
    )
    assert "no stone on K10" in cli("solve", tmp_path / "p.sgf", "--at", "K10")[2]


@pytest.mark.parametrize("player", ["patterns", "goformer-19"])
def test_any_judge_will_do(player):
    assert solve(Game.from_sgf(LIVE), judge=player, seconds=60).move == "B1"


def test_the_rest_of_a_game_does_not_matter(judge, demo_games):
    game = corner(SHAPES["bulky five"][0], "B")
    others = [to_index(vertex, 19) for vertex in ("Q16", "D16", "Q4", "K10", "K16", "Q10", "K4")]
    game = replace(game, setup_white=(*game.setup_white, *others), komi=-40)
    with pytest.raises(GoformerError, match="--at"):
        solve(demo_games[0].upto(120), judge=judge)
    found = solve(game, at="A2", judge=judge)
    assert not is_problem(game) and (found.move, found.status, found.exact) == ("C1", "dead", True)
    lone = solve(game, at="K10", judge=judge, seconds=0.2)
    assert not lone.exact and lone.status != "dead"


def test_a_review_judges_a_problem_locally(judge):
    problem = Game.from_sgf(LIVE)
    right = review_game(problem.play("B1", "A2", "B2"), judge=judge, progress=False)
    assert not right.mistakes and right.positions[0].best_line[0] == "B1"
    review = review_game(problem.play("Q16", "B1"), judge=judge, progress=False)
    (mistake,) = review.mistakes
    assert (mistake.move, mistake.better, mistake.reason) == (1, "B1", "dies")
    assert mistake.explanation == "After Q16 the group dies; after B1 it lives."
    again = review_game(GameTree.from_sgf(review.to_sgf()), judge=judge, progress=False)
    assert again.to_sgf() == review.to_sgf()


def test_a_game_or_a_scattered_position_is_no_problem(demo_games):
    ladder = Game.from_sgf((ROOT / "tests/records/reports/ladder_works.sgf").read_bytes())
    stones = demo_games[0].upto(80).board().stones
    black, white = (tuple((stones == sign).ravel().nonzero()[0].tolist()) for sign in (1, -1))
    diagram = Game(size=len(stones), setup_black=black, setup_white=white)
    assert not any(map(is_problem, [FLAWED, ladder, diagram]))


def test_a_group_that_crawls_out_of_its_zone_is_not_called_dead(judge):
    game = corner("..O..../.O...../.XOO.../X..O.../.X.....")
    assert status_of(game) == "dead"
    assert solve(game, judge=judge, seconds=60).status in ("ko", "alive")


def test_a_dead_shape_beside_friends_or_behind_a_weak_wall_is_not_read_out(judge):
    rows = SHAPES["the L group"][0]
    for loose in (
        rows.replace("...OXX", "...OXX.O"),
        rows.replace(".X..../.XXXX.", "..XX../.X.XX."),
    ):
        assert status_of(corner(loose, "W")) == "dead"
        found = solve(corner(loose, "W"), judge=judge, seconds=2)
        assert (found.status, found.exact) != ("dead", True) and found.move
