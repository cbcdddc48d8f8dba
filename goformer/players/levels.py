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
    Level(0.05, 0.98, rank="30 kyu"),
    Level(0.10, 0.93, rank="24 kyu"),
    Level(0.16, 0.87, rank="16 kyu"),
    Level(0.24, 0.80, rank="12 kyu"),
    Level(0.34, 0.72, rank="8 kyu"),
    Level(0.47, 0.62, rank="5 kyu"),
    Level(0.66, 0.50, rank="3 kyu"),
    Level(rank="1 kyu"),
    Level(visits=24, rank="2 dan"),
    Level(visits=160, rank="3 dan"),
)
