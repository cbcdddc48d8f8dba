"""A position in PUCT's tree, with the totals of its moves. All are for the side to move there."""

import math
from typing import Any

import numpy as np

from goformer._support.jit import compiled, formula
from goformer.rules import Color
from goformer.search.judgement import Judgement

_MOST_MOVES = 48  # below the root; the rest would not be reached
_UNTRIED_PENALTY = 0.2  # times the root of the priors already tried
_LEAD_WEIGHT = 0.25  # beside a win rate from -1 to 1
_SPREAD = 0.75  # times the board's size: the points over which a lead's worth levels off
_LEAST_SHARE = 0.2  # of the most visits; a move with fewer is not chosen by its bound

Path = list[tuple["Node", int]]


class Node:
    __slots__ = (
        *("turn", "first_look", "points", "priors", "children"),
        *("total", "visits", "awaited", "wins", "leads", "win_squares", "lead_squares"),
    )

    def __init__(
        self, turn: Color, priors: np.ndarray, seen: Judgement, keeps_all: bool = False
    ) -> None:
        """Only moves with a positive prior are kept. With none, the game is over."""
        self.turn, self.first_look = turn, Judgement(seen.black_win_rate, seen.black_lead)
        count = np.count_nonzero(priors)
        best = np.argsort(-priors, kind="stable")[: count if keeps_all else min(count, _MOST_MOVES)]
        self.points, self.priors = best.copy(), priors[best] / (priors.sum() or 1)
        self.children: dict[int, Node] = {}
        self.total = 1
        self.visits, self.awaited, self.wins, self.leads, *squares = np.zeros((6, len(best)))
        self.win_squares, self.lead_squares = squares

    def after(self, point: int) -> "Node | None":
        return next((node for n, node in self.children.items() if self.points[n] == point), None)

    def is_awaited(self, choice: int) -> bool:
        return bool(self.awaited[choice])

    def descend(self, exploration: float, size: int) -> tuple[Path, "Node | None"]:
        """The way to a move not yet tried, or to a finished game and its node."""
        path: Path = []
        node: Node | None = self
        par = self.turn.sign * self.mean_lead()  # leads are told apart best around this one
        while node and len(node.points):
            path.append((node, node._choose(exploration, node.turn.sign * par, _SPREAD * size)))
            node = node.children.get(path[-1][1])
        return path, node

    def _choose(self, exploration: float, par: float, spread: float) -> int:
        totals = self.visits, self.awaited, self.wins, self.leads
        weight = exploration * (1 + 0.45 * math.log1p(self.total / 500)) * math.sqrt(self.total)
        return _most_urgent(self.priors, *totals, *self._own(self.first_look), weight, par, spread)

    @staticmethod
    def reserve(path: Path, visits: int) -> None:
        for node, choice in path:
            node.awaited[choice] += visits

    @staticmethod
    def record(path: Path, seen: Judgement) -> None:
        for node, choice in path:
            win_rate, lead = node._own(seen)
            node.total += 1
            node.visits[choice] += 1
            node.wins[choice] += win_rate
            node.leads[choice] += lead
            node.win_squares[choice] += win_rate**2
            node.lead_squares[choice] += lead**2

    def _own(self, seen: Judgement) -> tuple[float, float]:
        if self.turn is Color.BLACK:
            return seen.black_win_rate, seen.black_lead
        return 1 - seen.black_win_rate, -seen.black_lead

    def mean_lead(self) -> float:
        return float(self._own(self.first_look)[1] + self.leads.sum()) / self.total

    def outcome(self, choice: int) -> tuple[float, float]:
        """A move's win rate and lead; those of the position itself if it was never tried."""
        if visits := self.visits[choice]:
            return float(self.wins[choice] / visits), float(self.leads[choice] / visits)
        return self._own(self.first_look)

    def ranking(self) -> list[int]:
        """By visits, then by wins, then by prior."""
        return np.lexsort((-self.wins, -self.visits)).tolist()

    def safest(self, caution: float, size: int) -> int:
        """The well-tried move whose worth, less `caution` standard errors, is highest."""
        tried = np.flatnonzero(self.visits >= max(_LEAST_SHARE * self.visits.max(), 2))
        if not caution or len(tried) < 2:
            return self.ranking()[0]
        visits, spread = self.visits[tried], _SPREAD * size
        sums = self.wins, self.leads, self.win_squares, self.lead_squares
        wins, leads, win_squares, lead_squares = (each[tried] / visits for each in sums)
        worth = _worth(wins, leads - self.mean_lead(), spread)
        deviation = 2 * np.sqrt(abs(win_squares - wins**2))
        deviation += _LEAD_WEIGHT / spread * np.sqrt(abs(lead_squares - leads**2))
        # A few visits may agree by chance, so they count as if one had been far off.
        errors = np.sqrt((deviation**2 + visits**-3.0) / visits)
        return int(tried[(worth - caution * errors).argmax()])

    def margin(self) -> float:
        """How many visits the second move lacks to the first."""
        return float(np.ptp(np.sort(self.visits)[-2:])) if len(self.visits) > 1 else math.inf

    def variation(self, choice: int) -> tuple[int, ...]:
        line, node = [int(self.points[choice])], self.children.get(choice)
        while node and node.children:
            choice = node.ranking()[0]
            line.append(int(node.points[choice]))
            node = node.children.get(choice)
        return tuple(line)


@formula
def _worth(win_rate: Any, gain: Any, spread: float) -> Any:
    return 2 * win_rate - 1 + _LEAD_WEIGHT * np.arctan(gain / spread)


@compiled
def _most_urgent(
    priors: np.ndarray,
    visits: np.ndarray,
    awaited: np.ndarray,
    wins: np.ndarray,
    leads: np.ndarray,
    first_win_rate: float,
    first_lead: float,
    weight: float,
    par: float,
    spread: float,
) -> int:
    summed, total, tried = _worth(first_win_rate, first_lead - par, spread), 1.0, 0.0
    worths = np.empty(len(priors))
    for n in range(len(priors)):
        if visits[n]:
            worths[n] = _worth(wins[n] / visits[n], leads[n] / visits[n] - par, spread)
            summed += visits[n] * worths[n]
            total, tried = total + visits[n], tried + priors[n]
    untried = summed / total - _UNTRIED_PENALTY * math.sqrt(tried)
    best, highest = 0, -math.inf
    for n in range(len(priors)):
        worth = worths[n] if visits[n] else untried
        begun = visits[n] + awaited[n]
        worth -= (worth + 1) * awaited[n] / (begun + 1)  # for now, a visit in flight is a loss
        urgency = worth + weight * priors[n] / (1 + begun)
        if urgency > highest:
            best, highest = n, urgency
        if not begun:  # moves are tried in the order of their priors
            break
    return best
