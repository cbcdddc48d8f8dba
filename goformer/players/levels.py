"""A ladder of opponents from one policy.

A weak level overlooks moves, as a beginner does: it notices a random share of the board and plays
the best move there. It still finds a move that is obvious. The top levels search.
"""

from typing import NamedTuple

import numpy as np

_LEAST_NOTICED = 3


class Level(NamedTuple):
    noticed: float = 1.0  # the share of the moves that it considers
    obvious: float = 0.0  # it never overlooks a move of this probability
    visits: int | None = None
    rank: str = ""  # roughly that of `darkforest-plus` on 19×19

    def overlooking(
        self, chances: np.ndarray, allowed: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """`allowed`, less the moves that are overlooked this time."""
        points = rng.permutation(np.flatnonzero(allowed))
        kept = allowed & (chances >= self.obvious)
        kept[points[: max(round(self.noticed * len(points)), _LEAST_NOTICED)]] = True
        return kept


LEVELS = (
    Level(0.05, 0.98),
    Level(0.10, 0.93),
    Level(0.16, 0.87),
    Level(0.24, 0.80),
    Level(0.34, 0.72, rank="x"),
    Level(0.47, 0.62),
    Level(0.66, 0.50),
    Level(),
    Level(visits=24),
    Level(visits=160),
)
