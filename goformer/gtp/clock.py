"""One side's clock, and how long its next move may take."""

import math
from dataclasses import dataclass, field

_LAG = 0.15  # seconds that a move may cost beyond its search
_RESERVE = 2.0  # seconds of absolute time that are never planned
_AT_ONCE = 0.001  # seconds; players may read 0 as no limit


@dataclass
class Clock:
    """Main time, then `periods` of `period` seconds for `stones` moves each.

    Canadian overtime has one period, which must not run out. Japanese byo-yomi has one stone, and
    loses a period each time that it does. Fischer time has no periods: each move adds `increment`
    to the main time, up to `cap`.
    """

    main: float = 0.0
    period: float = 0.0
    stones: int = 0
    periods: int | None = None  # only in byo-yomi
    increment: float = 0.0
    cap: float = math.inf
    longest_move: float = math.inf
    _left: float = field(init=False)
    _stones_left: int = field(init=False)  # 0 in main time

    def __post_init__(self) -> None:
        self._left, self._stones_left = self.main, 0
        self.spend(0.0, moves=0)

    def set(self, seconds: float, count: int) -> None:
        """What `time_left` reports. `count` is 0 in main time, and else stones or periods."""
        self._left = seconds
        self._stones_left = count if self.periods is None else min(count, 1)
        self.spend(0.0, moves=0)

    def spend(self, seconds: float, moves: int = 1) -> None:
        """Keep time for a controller that sends no `time_left`."""
        self._left -= seconds
        if not self.stones:
            self._left = min(self._left + moves * self.increment, self.cap)
            return
        if not self._stones_left:
            if self._left > 0:
                return
            self._left, self._stones_left = self._left + self.period, self.stones
        self._stones_left -= moves
        if self._stones_left <= 0:
            self._left, self._stones_left = self.period, self.stones

    def allowance(self, empty_points: int) -> float:
        if self._stones_left:
            return _safely(self._left / self._stones_left)
        # Games go on after the board is full, so the last moves must still find time.
        moves = empty_points / 2 + 20
        if not self.stones:
            planned = max(self._left - _RESERVE, 0) / moves + self.increment
            # The increment comes only after the move.
            return _safely(min(planned, self._left / 2, self.longest_move))
        return _safely(self._left / moves + self.period / self.stones)


def _safely(seconds: float) -> float:
    return max(0.85 * seconds - _LAG, 0.3 * seconds, _AT_ONCE)
