from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT
from scripted_judge import FLAWED, WALLED, prize_judge

from goformer import Color, Game, GameTree, Move, review_game
from goformer.review.findings import PositionReview, Review
from goformer.review.reasons import reason_for
from goformer.rules import to_index

REPORTS = ROOT / "tests/records/reports"


def reason(setup, played, better, answer, turning=""):
    """Black plays. The points of `turning` were Black's, and are White's after the move."""
    game = Game.from_sgf(f"(;SZ[13]{setup}PL[B])")
    owners = np.zeros(169)
    owners[[to_index(vertex, 13) for vertex in turning.split()]] = 1
    before, after = (
        PositionReview(0.5, tuple(line.split()), {}, ownership=tuple(sign * owners))
        for line, sign in ((better, 1), (answer, -1))
    )
    return reason_for(game.board(), Move(Color.BLACK, to_index(played, 13)), before, after)


@pytest.mark.parametrize(
    ("case", "key", "sentence"),
    [
        (
            ("AB[ba:bd]AW[ca:cd]", "K4", "A10", "A10", "B10 B11 B12 B13"),
            "dies",
            "It lets Black's group of 4 stones at B11 die.",
        ),
        (
            ("AW[ba:bd]AB[ca:cd]", "K4", "A10", "A10", "B10 B11 B12 B13"),
            "lives",
            "It lets White's group of 4 stones at B11 live, where A10 kills.",
        ),
        (
            ("AB[bb]AW[ab][ba][cb]", "K4", "B11", "B11", "B12"),
            "atari",
            "It leaves Black's stone at B12 in atari, to be taken at B11.",
        ),
        (
            ("AW[bb]AB[ab][ba][cb]", "K4", "B11", "B11", "B12"),
            "atari",
            "It misses the capture of White's stone at B12, at B11.",
        ),
        (
            ("AB[bb][bd]AW[cb][cc]", "K4", "B11", "B11", "B12"),
            "cut",
            "White cuts off Black's stone at B12 at B11.",
        ),
        (
            ("AB[bb]AW[cb][cc]", "K4", "B11", "B11", "B12"),
            "captured",
            "It lets White capture Black's stone at B12.",
        ),
        (
            ("AB[ba][ab][bc]AW[bb][ca][db][cc]", "K4", "C12", "C12", "C12"),
            "ko",
            "It lets White end the ko at C12.",
        ),
        (
            ("AB[gg]", "C3", "C4 D4 K10", "K10"),
            "sente",
            "C3 gives White time for K10, where C4 needs an answer.",
        ),
        (
            ("AB[gg]", "C3", "K10", "K10", "K10 L10 K11"),
            "elsewhere",
            "The points were elsewhere: in the upper right, around K10.",
        ),
        (
            ("AB[gg]", "C3", "C4", "D4", "M7 M8 M6 K7"),
            None,
            "The points went mostly on the right side.",
        ),
    ],
)
def test_each_reason(case, key, sentence):
    found = reason(*case)
    assert (found.key, found.sentence, found.punishment) == (key, sentence, (case[3],))
    if key in ("dies", "lives", "atari", "cut", "captured"):
        assert {*found.stones} == {*case[4].split()}


@pytest.mark.parametrize(
    ("name", "moves", "words"),
    [("works", range(2, 13, 2), "White runs"), ("broken", range(1, 12, 2), "Black chases")],
)
def test_a_ladder_is_one_mistake_with_its_total(name, moves, words):
    review = review_game(
        Game.from_sgf((REPORTS / f"ladder_{name}.sgf").read_bytes()), progress=False
    )
    mistake, *others = review.mistakes
    # The first atari is not the best move: b28c512 says that it loses a point.
    assert all(other.moves == (1,) and other.points_lost < 2 for other in others)
    assert (mistake.reason, mistake.moves) == ("ladder", tuple(moves))
    assert mistake.explanation.startswith(words) and "total of 6 moves" in mistake.explanation
    assert mistake.points_lost == pytest.approx(sum(review.losses[n - 1] for n in moves))
    counted = sum(sum(row.bands.values()) for row in review.summary if row.phase == "game")
    assert counted == 1 + len(others)
    review.game.upto(mistake.move).play(*mistake.punishment)


def test_the_record_gets_the_reason_and_the_punishment_once():
    game = replace(FLAWED.upto(2).play("A1", "G7"), komi=0.5)
    text = review_game(game, judge=prize_judge(), progress=False).to_sgf()
    blunder = GameTree.from_sgf(text).move_nodes()[1]
    assert "\nReason: " in blunder.comment and "\nPunishment: G7 C7 G3" in blunder.comment
    assert [child.get("B") for child in blunder.children] == ["ai", "gc"]
    assert (
        review_game(GameTree.from_sgf(text), judge=prize_judge(), progress=False).to_sgf() == text
    )


def test_a_point_that_both_sides_keep_missing_is_lost_once():
    game = Game(size=9, komi=0.5).play("J9", "J7", "G9", "G7", "H8", "H6")
    leads = [10, -10] * 3 + [10]
    owners = np.zeros(81)
    owners[[to_index(vertex, 9) for vertex in ("A1", "B1", "A2", "B2")]] = 1
    positions = [
        PositionReview(0.5, ("B2",), {}, black_lead=lead, ownership=tuple(np.sign(lead) * owners))
        for lead in leads
    ]
    found = [(m.reason, m.moves, m.points_lost) for m in Review(game, positions).mistakes]
    assert found == [("elsewhere", (1, 3, 5), 20), ("elsewhere", (2, 4, 6), 20)]


def test_a_last_pass_is_not_blamed_for_the_judges_error():
    game = WALLED.play("pass", "pass")
    assert review_game(game, judge=prize_judge({21: -30}), progress=False).losses[-1] == 0
