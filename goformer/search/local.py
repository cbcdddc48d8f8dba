"""PUCT within one fight. Moves stay in its region, and what counts is who will own its stones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goformer.records import Game
from goformer.rules import Move
from goformer.search.fight import Fight, around
from goformer.search.judgement import Evaluation, Evaluator, Judgement
from goformer.search.puct import Leaf, PuctSearch
from goformer.search.puct_node import Node

_PASS_PRIOR, _OTHER_STONES = 0.01, 0.5  # the weight of those is beside 1 for the group's
_FLATTENING = 0.7  # a power of the priors: the move that solves a problem is often unlikely
_SMALLEST_BOARD, _MARGIN, _MOST_KOMI = 9, 2, 80


class LocalSearch(PuctSearch):
    """A win rate is the share of the fight that a side will own, and a lead is that in points."""

    def __init__(self, evaluator: Evaluator, fight: Fight, stones: np.ndarray) -> None:
        super().__init__(self._evaluate)
        self._look, self._allowed = evaluator, np.append(fight.region, True)
        others = (stones != 0) & fight.region & ~fight.group
        self._weights = fight.group + _OTHER_STONES * others

    def _evaluate(self, games: Sequence[Game]) -> Evaluation:
        seen = self._look(games)
        priors = (seen.probabilities * self._allowed + 1e-9) ** _FLATTENING * self._allowed
        priors[:, -1] = _PASS_PRIOR * priors[:, :-1].sum(axis=1)
        if seen.ownership is None:
            return replace(seen, probabilities=priors)
        leads = (seen.ownership * self._weights).sum(axis=(1, 2))
        return Evaluation(priors, (1 + leads / self._weights.sum()) / 2, leads, seen.ownership)

    def _node(self, leaf: Leaf, priors: np.ndarray, seen: Judgement) -> Node:
        path, game, board = leaf
        self._note(seen)
        is_over = bool(path) and game.passes >= 2
        return Node(
            game.turn, priors * board.legal_mask(suicide=False) * (not is_over), seen, not path
        )


def cropped(evaluator: Evaluator, fight: Fight) -> Evaluator:
    """For a fight on an otherwise empty board: a smaller board is quicker, and distracts less."""
    size, spans = len(fight.region), np.nonzero(around(fight.region, _MARGIN))
    side = min(size, max(_SMALLEST_BOARD, *(int(np.ptp(span)) + 1 for span in spans)))
    top, left = (min(span.min(), size - side) for span in spans)
    window = np.arange(size * size).reshape(size, size)[top : top + side, left : left + side]
    outer, near = [*window.ravel().tolist(), size * size], np.append(around(fight.region), False)
    inner = {point: number for number, point in enumerate(outer) if near[point]}
    # A network that is far ahead or behind attends to nothing, and the attacker owns the outside.
    komi = 0.5 - fight.defender.sign * min(side * side - int(fight.region.sum()), _MOST_KOMI)

    def smaller(game: Game) -> Game:
        black, white = (
            tuple(inner[point] for point in stones if point in inner)
            for stones in (game.setup_black, game.setup_white)
        )
        moves = tuple(Move(color, inner.get(point, side * side)) for color, point in game.moves)
        start = Game(size=side, setup_black=black, setup_white=white, komi=komi)
        return replace(start, moves=moves, to_play=game.turn)

    def evaluate(games: Sequence[Game]) -> Evaluation:
        seen = evaluator(list(map(smaller, games)))
        chances, owners = np.zeros((2, len(games), size * size + 1))
        chances[:, outer] = seen.probabilities
        if seen.ownership is None:
            return replace(seen, probabilities=chances)
        owners[:, outer[:-1]] = seen.ownership.reshape(len(games), -1)
        return replace(
            seen, probabilities=chances, ownership=owners[:, :-1].reshape(-1, size, size)
        )

    return evaluate
