"""What a search found."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from goformer.rules import Color, pass_index
from goformer.search.judgement import Judgement


@dataclass(frozen=True)
class Candidate:
    point: int
    visits: int
    win_rate: float  # for the side to move
    prior: float
    variation: tuple[int, ...]  # the principal variation, starting with `point`
    lead: float | None = None  # for the side to move, if the search keeps one for each move


@dataclass(frozen=True)
class SearchResult:
    candidates: list[Candidate]  # the best, and then the others by their visits
    playouts: int  # run by this search; `visits` also counts those of the reused tree
    visits: int
    win_rate: float  # for the side to move, after the best move
    ownership: np.ndarray  # [size, size], from +1 (Black) to -1 (White); zeros if it is unknown
    lead: float = 0.0  # for the side to move, in points

    def shares(self, size: int) -> np.ndarray:
        """`[size * size + 1]`, by index: each move's share of the visits, with ties in order.

        The best move counts as the most visited.
        """
        shares = np.zeros(pass_index(size) + 1)
        is_tried = any(move.visits for move in self.candidates)
        for rank, move in enumerate(self.candidates, 1):
            shares[move.point] = (move.visits if is_tried else move.prior) + 1e-6 / rank
        best = self.candidates[0].point
        if shares[best] < shares.max():
            shares[best] = shares.max() + 1e-6
        return shares / shares.sum()

    def judgement(self, turn: Color) -> Judgement:
        """By the mean of all visits: the best move's own rate is the luckiest of many."""
        rates, visits = zip(*((c.win_rate, c.visits) for c in self.candidates), strict=True)
        rate = float(np.average(rates, weights=visits)) if any(visits) else self.win_rate
        owners = self.ownership if self.ownership.any() else None
        return Judgement(0.5 + turn.sign * (rate - 0.5), turn.sign * self.lead, owners)


Watcher = Callable[[SearchResult], None]
