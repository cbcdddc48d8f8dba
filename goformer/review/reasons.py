"""Why a move lost points, from the judge's lines and ownership before it and after it.

The ownership before a move is that of the better line, and the ownership after it that of its
punishment. Each test below gives a reason only if it can say something that is true.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from goformer.errors import IllegalMoveError
from goformer.review.ladders import Ladder, failing_ladder, liberties_of
from goformer.rules import Board, Color, Move, pass_index, to_index, to_vertex
from goformer.rules.board import played_on
from goformer.rules.scoring import chain_means, touching
from goformer.search.fight import around, parts
from goformer.search.proof import STATUSES

if TYPE_CHECKING:
    from goformer.review.findings import PositionReview

TITLES = {
    "dies": "A group dies",
    "lives": "A group is let live",
    "ladder": "A ladder fails",
    "captured": "Stones are captured",
    "cut": "Stones are cut",
    "atari": "An atari is missed",
    "ko": "A ko is lost",
    "sente": "Sente is given up",
    "elsewhere": "The points were elsewhere",
    None: "No clear reason",
}
ABOUT_LIFE = ("dies", "lives", "captured", "cut")
# Of a chain's mean ownership: how far it was held, how far it is lost, and the least fall between.
_HELD, _LOST, _FALL = 0.1, -0.55, 0.85
_LEAST_GROUP, _NEAR, _FAR = 4, 2, 5  # stones; lines; lines
_SHOWN = 8  # moves of a line
_FATES = {"alive": "lives", "dead": "dies", "ko": "depends on a ko", "seki": "is in seki"}


@dataclass(frozen=True)
class Reason:
    """`stones` are those that `sentence` is about, and `punishment` follows the move."""

    key: str | None
    sentence: str
    stones: tuple[str, ...] = ()
    punishment: tuple[str, ...] = ()


def reason_for(
    board: Board,
    move: Move,
    before: "PositionReview",
    after: "PositionReview",
    in_ladder: bool = False,
) -> Reason:
    """`board` is the position before `move`. With `in_ladder`, another move has confirmed one."""
    case, ladder = _Case(board, move, before, after), failing_ladder(board, move)
    tests: list[Callable[[], Reason | None]] = [case.problem]
    if ladder and (in_ladder or ladder.is_confirmed(move.color, after.ownership)):
        tests.append(partial(case.ladder, ladder))
    if before.ownership and after.ownership:
        tests += [
            case.atari,
            case.ko,
            case.lost_stones,
            case.saved_stones,
            case.sente,
            case.elsewhere,
        ]
    return next(filter(None, (test() for test in tests)), None) or case.unclear()


class _Case:
    def __init__(
        self, board: Board, move: Move, before: "PositionReview", after: "PositionReview"
    ) -> None:
        self._before, self._move, self._size = board, move, board.size
        self._after = played_on(board, move)
        self._statuses, self._sign = (before.status, after.status), move.color.sign
        self._we, self._they = move.color.name.title(), move.color.opponent.name.title()
        self._better, self._answer = (
            [to_index(vertex, board.size) for vertex in seen.best_line] for seen in (before, after)
        )
        # For the side that moved.
        self._was, self._now = (
            self._sign * np.reshape(seen.ownership or [0] * board.size**2, (board.size, -1))
            for seen in (before, after)
        )

    def problem(self) -> Reason | None:
        was, now = self._statuses
        if was not in _FATES or now not in _FATES:
            return None
        stones, stake = self._before.stones, (self._was != 0) | (self._now != 0)
        is_ours = STATUSES.index(now) < STATUSES.index(was)
        group = stake & (stones == (self._sign if is_ours else -self._sign))
        key = "ko" if "ko" in (was, now) else "dies" if is_ours else "lives"
        outcome = f"the group {_FATES[now]}; after {self._name(self._better[0])} it {_FATES[was]}"
        return self._reason(key, f"After {self._name(self._move.point)} {outcome}.", group)

    def ladder(self, ladder: Ladder) -> Reason:
        stones = np.zeros((self._size,) * 2, bool)
        stones.flat[ladder.stones] = True
        end = self._name(ladder.line[-1])
        if ladder.works:
            words = f"{self._we} runs in a ladder that works: the stones are caught at {end}."
        else:
            words = f"{self._we} chases in a ladder that fails: the stones get away at {end}."
        return self._reason("ladder", words, stones, ladder.line)

    def atari(self) -> Reason | None:
        stones = self._before.stones
        for chain in parts(self._fallen(self._sign) | self._fallen(-self._sign)):
            chain &= stones == stones[chain][0]
            if len(last := liberties_of(stones, np.flatnonzero(chain).tolist())) != 1:
                continue
            named, point = self._named(chain), self._name(last[0])
            if stones[chain][0] == self._sign and self._answer[:1] == last != [self._move.point]:
                return self._reason(
                    "atari", f"It leaves {named} in atari, to be taken at {point}.", chain
                )
            if stones[chain][0] != self._sign and self._better[:1] == last:
                return self._reason(
                    "atari", f"It misses the capture of {named}, at {point}.", chain
                )
        return None

    def ko(self) -> Reason | None:
        point, ours, theirs = self._answer[0], self._move.color, self._move.color.opponent
        is_ended = _takes_ko(self._after, point, ours) and _takes_ko(self._before, point, ours)
        is_taken = _takes_ko(self._after, point, theirs) and self._better[0] == point
        if point == pass_index(self._size) or not (is_ended or is_taken):
            return None
        if (self._was - self._now)[self._around(point, _NEAR)].sum() < 1:
            return None
        verb = "end" if is_ended else "take"
        return self._reason("ko", f"It lets {self._they} {verb} the ko at {self._name(point)}.")

    def lost_stones(self) -> Reason | None:
        if not (lost := self._largest(self._fallen(self._sign))).any():
            return None
        named, point = self._named(lost), self._answer[0]
        if lost.sum() >= _LEAST_GROUP:
            return self._reason("dies", f"It lets {named} die.", lost)
        if self._cuts(point, lost):
            return self._reason(
                "cut", f"{self._they} cuts off {named} at {self._name(point)}.", lost
            )
        return self._reason("captured", f"It lets {self._they} capture {named}.", lost)

    def saved_stones(self) -> Reason | None:
        if not (saved := self._largest(self._fallen(-self._sign))).any():
            return None
        verb = "kills" if saved.sum() >= _LEAST_GROUP else "captures"
        words = f"It lets {self._named(saved)} live, where {self._name(self._better[0])} {verb}."
        return self._reason("lives", words, saved)

    def sente(self) -> Reason | None:
        if len(self._better) < 3 or self._apart(self._move.point, self._answer[0]) < _FAR:
            return None
        first, reply, then = self._better[:3]
        if self._apart(first, reply) > _NEAR or self._apart(reply, then) < _FAR:
            return None
        if self._apart(then, self._answer[0]) > _NEAR:
            return None
        played, taken, forcing = map(self._name, (self._move.point, self._answer[0], first))
        words = f"{played} gives {self._they} time for {taken}, where {forcing} needs an answer."
        return self._reason("sente", words)

    def elsewhere(self) -> Reason | None:
        best, fall = self._better[0], self._was - self._now
        if best == pass_index(self._size) or self._apart(best, self._move.point) < _FAR:
            return None
        if self._apart(best, self._richest()) >= _FAR or fall[self._around(best, 3)].sum() < 1.5:
            return None
        where = f"{area_of(best, self._size)}, around {self._name(best)}"
        return self._reason("elsewhere", f"The points were elsewhere: {where}.")

    def unclear(self) -> Reason:
        if (self._was - self._now).max() <= 0:
            return self._reason(None, f"The judge prefers {self._name(self._better[0])}.")
        return self._reason(None, f"The points went mostly {area_of(self._richest(), self._size)}.")

    def _reason(
        self,
        key: str | None,
        words: str,
        stones: np.ndarray | None = None,
        line: list[int] | None = None,
    ) -> Reason:
        marked = [] if stones is None else np.flatnonzero(stones).tolist()
        moves = (self._answer if line is None else line)[:_SHOWN]
        moves = [] if moves[0] == pass_index(self._size) else moves
        return Reason(key, words, tuple(map(self._name, marked)), tuple(map(self._name, moves)))

    def _fallen(self, sign: int) -> np.ndarray:
        """The stones of one side whose points the move turns over to its opponent."""
        stones = self._before.stones * self._sign
        was, now = (chain_means(stones, owners) * stones for owners in (self._was, self._now))
        held, lost = (_HELD, _LOST) if sign == self._sign else (-_LOST, -_HELD)
        return (self._before.stones == sign) & (was > held) & (now < lost) & (was - now > _FALL)

    def _largest(self, stones: np.ndarray) -> np.ndarray:
        return max((part & stones for part in parts(around(stones))), key=np.sum, default=stones)

    def _cuts(self, point: int, stones: np.ndarray) -> bool:
        if point == pass_index(self._size):
            return False
        beside = touching(self._around(point, 0)) & (self._after.stones == self._sign)
        return bool((beside & stones).any() and (beside & ~stones).any())

    def _richest(self) -> int:
        """The middle of the square of five lines in which most was lost."""
        fall = np.pad(self._was - self._now, _NEAR)
        return int(np.lib.stride_tricks.sliding_window_view(fall, (5, 5)).sum((2, 3)).argmax())

    def _around(self, point: int, steps: int) -> np.ndarray:
        return around(np.arange(self._size**2).reshape(self._size, -1) == point, steps)

    def _apart(self, one: int, other: int) -> int:
        if pass_index(self._size) in (one, other):
            return self._size
        return int(np.abs(np.subtract(divmod(one, self._size), divmod(other, self._size))).max())

    def _named(self, stones: np.ndarray) -> str:
        points = np.flatnonzero(stones).tolist()
        side = "Black" if self._before.stones.flat[points[0]] > 0 else "White"
        count = f"{len(points)} stones" if points[1:] else "stone"
        count = f"group of {count}" if len(points) >= _LEAST_GROUP else count
        return f"{side}'s {count} at {self._name(points[len(points) // 2])}"

    def _name(self, point: int) -> str:
        return to_vertex(point, self._size)


def area_of(point: int, size: int) -> str:
    """Such as `in the upper left` or `on the right side`."""
    row, column = (min(2, 3 * (2 * line + 1) // (2 * size)) for line in divmod(point, size))
    height, side = ("upper", "", "lower")[row], ("left", "", "right")[column]
    if height and side:
        return f"in the {height} {side}"
    return f"on the {height or side} side" if height or side else "in the centre"


def _takes_ko(board: Board, point: int, color: Color) -> bool:
    """Whether the move takes a ko, or would but for the ban."""
    board = board.copy()
    board.turn = color.opponent
    try:
        board.replay([Move(color, point)])
    except IllegalMoveError:
        return False
    return bool(board._position["ko"][0])
