import numpy as np
import pytest
from helpers import random_game

from goformer import Suggestion
from goformer.review.findings import PositionReview, Review
from goformer.review.steadying import steadied
from goformer.rules import to_vertex

GAME, SLIP = random_game(19, 40, 0), 20  # Black's move 21


def loss_shown(first_fall, searched_fall):
    """The lead falls for good by 30 points around the slip, and wavers a little elsewhere."""
    first = np.where(np.arange(41) > SLIP, -30.0, 0) + np.resize([0, 1], 41)
    first[SLIP : SLIP + 2] = -15 + first_fall / 2, -15 - first_fall / 2
    leads = first.copy()
    leads[SLIP : SLIP + 2] = -15 + searched_fall / 2, -15 - searched_fall / 2
    best = [to_vertex(move.point, 19) for move in GAME.moves] + ["pass"]
    best[SLIP] = "pass"
    positions = [
        PositionReview(
            0.5,
            (move,),
            {},
            black_lead=lead,
            choices=(Suggestion(move, 0.9),),
            searched=n in (SLIP, SLIP + 1),
        )
        for n, (move, lead) in enumerate(zip(best, leads.tolist(), strict=True))
    ]
    review = Review(GAME, steadied(GAME, positions, first.tolist()))
    before, after = review.positions[SLIP : SLIP + 2]
    assert review.losses[SLIP] == pytest.approx(before.black_lead - after.black_lead)
    assert sum(review.losses) == review.losses[SLIP]
    return review.losses[SLIP]


@pytest.mark.parametrize(
    ("first", "searched", "shown"),
    [(30, 30, 30), (30, 4, 4), (30, 0, 0), (20, 30, 20), (0, 30, 15)],
)
def test_a_loss_is_no_larger_than_both_looks_bear_out(first, searched, shown):
    assert loss_shown(first, searched) == pytest.approx(shown, abs=1)
