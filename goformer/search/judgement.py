"""The one question that a network answers: which moves, and who is winning."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from goformer.drawing.heat_map import HeatMap
from goformer.records import Game
from goformer.rules import Color, Count


@dataclass(frozen=True)
class Judgement:
    """Who is winning a position."""

    black_win_rate: float  # a draw is half a win
    black_lead: float  # in points, komi included
    # [size, size]: each point's expected owner, from +1 (Black) to -1 (White), if that is known
    ownership: np.ndarray | None = field(default=None, compare=False, repr=False)
    # [size, size]: the position, for a notebook's picture
    stones: np.ndarray | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of_count(cls, count: Count, stones: np.ndarray | None = None) -> "Judgement":
        lead = count.black_lead
        return cls((1 + float(np.sign(lead))) / 2, lead, count.ownership.astype(float), stones)

    def __str__(self) -> str:
        leader = "Black" if self.black_lead >= 0 else "White"
        chance = f"Black wins {self.black_win_rate:.0%} of the time"
        return f"{leader} leads by {abs(self.black_lead):.1f} points; {chance}"

    def _repr_svg_(self) -> str | None:
        if self.ownership is None:
            return None
        stones = np.zeros(self.ownership.shape, np.int8) if self.stones is None else self.stones
        return HeatMap.of_ownership(stones, self.ownership, str(self)).to_svg()

    def win_rate(self, color: Color | str) -> float:
        return 0.5 + Color(color).sign * (self.black_win_rate - 0.5)

    def lead(self, color: Color | str) -> float:
        return Color(color).sign * self.black_lead


@dataclass(frozen=True)
class Evaluation:
    """Move probabilities and a judgement for each of some positions of one size."""

    probabilities: np.ndarray  # [positions, size * size + 1], by index; illegal moves may have some
    black_win_rates: np.ndarray  # [positions]
    black_leads: np.ndarray  # [positions]
    ownership: np.ndarray | None = None  # [positions, size, size]

    @classmethod
    def of(cls, probabilities: Sequence[np.ndarray], judged: Sequence[Judgement]) -> "Evaluation":
        owners = [each.ownership for each in judged if each.ownership is not None]
        return cls(
            np.array(probabilities),
            np.array([each.black_win_rate for each in judged]),
            np.array([each.black_lead for each in judged]),
            np.array(owners) if len(owners) == len(judged) else None,
        )

    def judgement(self, number: int = 0) -> Judgement:
        owners = None if self.ownership is None else self.ownership[number]
        return Judgement(
            float(self.black_win_rates[number]), float(self.black_leads[number]), owners
        )


Evaluator = Callable[[Sequence[Game]], Evaluation]
