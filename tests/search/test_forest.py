import numpy as np
import pytest
from helpers import games, position
from hypothesis import given

from goformer import Evaluation, Game
from goformer.features.katago import katago_batch, katago_inputs
from goformer.features.lines import Lines
from goformer.records.komi import area_komi
from goformer.rules import to_index
from goformer.search.forest import search_together
from goformer.search.remembering import Remembering


def by_stones(lines):
    """No priors, and a lead that is the difference in stones."""
    leads = np.array([game.board().stones.sum() for game in lines.positions()], float)
    chances = np.ones((len(leads), lines.size**2 + 1))
    return Evaluation(chances / chances.shape[1], 1 / (1 + np.exp(-leads / 2)), leads)


def search(positions, visits=32, seeds=None, **options):
    legal = np.array([game.board().legal_mask() for game in positions])
    rngs = [np.random.default_rng(seed) for seed in seeds or range(len(positions))]
    budgets = np.full(len(positions), visits)
    return search_together(
        by_stones, positions, legal, lambda _: budgets, rngs, most_visits=visits, **options
    )


@pytest.mark.parametrize("root", ["gumbel", "noise"])
def test_each_side_finds_its_capture(root):
    black, white = position("OOX. OOX. X.O. .OO.", "B"), position("XXO. XXO. O.X. .XX.", "W")
    found = search([black, white], visits=64, seeds=[1, 2], root=root)
    assert found.moves.tolist() == [to_index("B2", 4)] * 2
    assert found.improved.probabilities.argmax(1).tolist() == found.moves.tolist()
    assert found.improved.probabilities.sum(1) == pytest.approx(1)
    assert found.improved.black_leads[0] > -4 and found.improved.black_leads[1] < 4


def test_a_game_does_not_depend_on_the_others_of_its_batch():
    one, other = Game(size=5).play("C3"), Game(size=5).play("A1", "B2", "C3", "A2")
    alone, beside = search([one], seeds=[7]), search([other, one], seeds=[1, 7])
    assert np.array_equal(alone.improved.probabilities[0], beside.improved.probabilities[1])


def test_played_to_the_end_nobody_fills_an_eye_or_passes_early():
    settled, early = position(".X.XO XXXXO OOOOO O.O.O OOOOO"), Game(size=5)
    found = search([settled, early], to_the_end=True)
    assert found.moves[0] == 25 and found.improved.probabilities[0, 25] == 1
    assert found.improved.probabilities[1, 25] == 0


def test_two_passes_are_counted_where_no_stones_are_removed():
    game = position("..XO. ..XO. ..XO. ..XO. ..XO.", "W").under("tromp-taylor").play("pass")
    found = search([game], visits=64)
    assert found.moves[0] == 25  # the evaluator sees an even game, and the count a win


@given(games(sizes=(3, 5, 9)))
def test_a_batch_has_the_inputs_of_its_positions(game):
    positions = [game.under(rules).upto(len(game.moves) // n) for n, rules in enumerate(RULES, 1)]
    lines = Lines.of(positions)
    assert lines.positions() == positions
    together = katago_batch(lines)
    for number, each in enumerate(positions):
        for name, alone in katago_inputs(each, [len(each.moves)]).items():
            assert np.array_equal(together[name][number], alone[0])
        bound = each.size**2 + 20
        komi = np.clip(-each.turn.sign * area_komi(each), -bound, bound)
        assert 20 * together["settings"][number, 5] == pytest.approx(komi)


RULES = "japanese", "aga-button", "nz"


def test_remembered_evaluations_change_nothing_and_are_not_asked_again():
    asked = []

    def by_stones_and_komi(lines):
        asked.extend(lines.positions())
        seen, komis = by_stones(lines), lines.terms["komi"][lines.rows]
        return Evaluation(seen.probabilities, seen.black_win_rates, seen.black_leads - komis)

    def policies(evaluate, next_search):
        positions, found = [Game(size=3, komi=komi) for komi in (0, 2)], []
        for turn in range(4):
            next_search()
            legal = np.array([game.board().legal_mask() for game in positions])
            rngs = [np.random.default_rng(turn) for _ in positions]
            seen = search_together(
                evaluate, positions, legal, lambda _: np.full(2, 32), rngs, most_visits=32
            )
            positions = [
                game.play(int(move)) for game, move in zip(positions, seen.moves, strict=True)
            ]
            found.append((seen.improved.probabilities.tolist(), seen.improved.black_leads.tolist()))
        return found

    plain, count = policies(by_stones_and_komi, lambda: None), len(asked)
    memory = Remembering(by_stones_and_komi)
    assert policies(memory, memory.next_search) == plain and len(asked) - count < count - 6
