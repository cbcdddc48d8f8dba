from functools import cache

import numpy as np
import pytest
from helpers import position, random_game

from goformer import Color, Game
from goformer.rules import to_index
from goformer.search import Ban, Evaluation, Judgement, PuctSearch
from goformer.search.puct_node import Node
from goformer.search.results import Candidate, SearchResult


class Captures:
    """Equal priors, and whoever has captured more is winning. It remembers what it was asked."""

    def __init__(self, only=slice(-1)):
        self.batches, self.only = [], only

    def __call__(self, games):
        self.batches.append(games)
        leads = np.array([g.board().captures["B"] - g.board().captures["W"] for g in games], float)
        chances = np.full((len(games), games[0].size ** 2 + 1), 1e-9)
        chances[:, self.only] = 1
        return Evaluation(chances, 0.5 + 0.5 * np.tanh(leads), leads)

    @property
    def asked(self):
        return [game for batch in self.batches for game in batch]


@cache
def minimax(game, depth):
    board = game.board()
    if not depth:
        return board.captures["B"] - board.captures["W"]
    moves = np.flatnonzero(board.legal_mask()[:-1]).tolist() or ["pass"]
    return (max if game.turn == "B" else min)(minimax(game.play(m), depth - 1) for m in moves)


DOUBLE_ATARI = ". X . X .  X O . O X  . . . . .  . . . . .  . . . . ."


@pytest.mark.parametrize("swap", [False, True])
def test_it_finds_what_brute_force_finds(swap):
    diagram = DOUBLE_ATARI.translate(str.maketrans("XO", "OX")) if swap else DOUBLE_ATARI
    game = position(diagram, turn="W" if swap else "B")
    result = PuctSearch(Captures(only=[0, 2, 4, 7, 11, 13])).run(game, visits=600)
    best = result.candidates[0]
    assert minimax(game.play(best.point), 2) == game.turn.sign
    assert best.win_rate > 0.6 and best.lead > 0.2
    assert result.judgement(game.turn).lead(game.turn) > 0


def test_leaves_come_in_batches_and_no_position_is_asked_twice():
    evaluator = Captures()
    result = PuctSearch(evaluator, batch=4).run(Game(size=3), visits=700)
    assert result.visits == result.playouts == 700 == 1 + sum(c.visits for c in result.candidates)
    assert max(map(len, evaluator.batches)) == 4
    seen = [
        (str(g.board()), g.turn, g.passes, *g.board().captures.values()) for g in evaluator.asked
    ]
    assert len(set(seen)) > 0.98 * len(seen)  # the rest differ in a ko
    assert len(seen) < 650
    for candidate in result.candidates:
        Game(size=3).play(*candidate.variation)


def test_the_subtree_is_kept_unless_the_game_is_another():
    search, game = PuctSearch(Captures()), random_game(4, 6, seed=0)
    best = search.run(game, visits=300).candidates[0]
    assert search.run(game, visits=50).visits == 350
    after = game.play(best.point)
    assert search.run(after, visits=10).visits >= best.visits + 10
    assert search.run(Game(size=4, moves=after.moves, komi=3), visits=10).visits == 10
    assert search.run(game, visits=10).visits == 10


def test_bans_hold_to_their_depth():
    game, banned = position(DOUBLE_ATARI), frozenset({to_index("A5", 5), to_index("C4", 5)})
    evaluator = Captures()
    search = PuctSearch(evaluator)
    result = search.run(game, visits=900, bans=[Ban(Color.BLACK, banned, 1)])
    assert not banned & {candidate.point for candidate in result.candidates}
    assert any(move in banned for g in evaluator.asked for _, move in g.moves[2::2])
    evaluator.batches.clear()
    PuctSearch(evaluator).run(game, visits=900, bans=[Ban(Color.BLACK, banned, 99)])
    assert not any(move in banned for g in evaluator.asked for _, move in g.moves[::2])
    assert banned <= {candidate.point for candidate in search.run(game, visits=1).candidates}


@pytest.mark.parametrize(("komi", "passes"), [(0.5, True), (9.5, False)])
def test_a_second_pass_is_counted(komi, passes):
    def undecided(games):
        owners = np.array([game.board().stones for game in games], float)
        count = len(games)
        return Evaluation(np.ones((count, 26)), np.full(count, 0.5), np.zeros(count), owners)

    game = position(". . X O .  " * 5, turn="W", komi=komi).play("pass")
    ranked = PuctSearch(undecided).run(game, visits=200).candidates
    (passing,) = (candidate for candidate in ranked if candidate.point == 25)
    assert (passing.win_rate, passing.lead) == (passes, 5 - komi)
    assert (passing is ranked[0]) == passes


def test_limits_and_an_evaluator_that_fails():
    game, evaluator = Game(size=5), Captures()
    assert PuctSearch(evaluator).run(game, seconds=0).visits == 1
    assert PuctSearch(evaluator, max_visits=40).run(game, seconds=100).visits == 40
    search = PuctSearch(
        lambda games: 1 / 0 if len(evaluator.asked) == 50 else evaluator(games), batch=1
    )
    with pytest.raises(ZeroDivisionError):
        search.run(game, visits=100)
    evaluator.batches.clear()
    assert search.run(game, visits=30).visits == 30


def test_the_best_move_has_the_highest_lower_bound():
    root = Node(Color.BLACK, np.array([0.4, 0.3, 0.2, 0.1]), Judgement(0.5, 0))
    outcomes = [0.5] * 30, [0.1, 1.0] * 10, [0.53] * 20, [0.99] * 3
    for choice, rates in enumerate(outcomes):
        for rate in rates:
            Node.record([(root, choice)], Judgement(rate, 0))
    assert [root.safest(caution, 9) for caution in (0, 0.01, 2)] == [0, 1, 2]


def test_the_best_move_has_the_largest_share_though_another_was_visited_more():
    moves = [Candidate(point, visits, 0.5, 0.1, (point,)) for point, visits in ((3, 5), (1, 9))]
    assert SearchResult(moves, 14, 15, 0.5, np.zeros((2, 2))).shares(2).argmax() == 3
