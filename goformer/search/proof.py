"""The exact status of an enclosed group.

It is `alive` if it makes two eyes although the attacker has the ko threats, and `seki` if it then
only escapes capture. It is `ko` if it needs the threats itself, and else `dead`.
"""

import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from goformer.errors import IllegalMoveError
from goformer.rules import Board, Color, kernel
from goformer.rules.board import color_codes
from goformer.rules.scoring import touching
from goformer.search import proof_kernel
from goformer.search.fight import Fight, around, parts

STATUSES = DEAD, KO, SEKI, ALIVE = "dead", "ko", "seki", "alive"  # ever better for the defender
UNKNOWN = "unknown"
_MOST_EMPTY = 24
_THREATS = 2  # with any number, a double ko would never end
_POSITIONS_A_CALL, _TABLE = 20_000, 1 << 21


class OutOfTime(Exception):
    pass


class Prover:
    """Reads positions of one fight, whose `zone` it needs. It remembers what it has proved."""

    def __init__(self, fight: Fight, proceed: Callable[[], None] = lambda: None) -> None:
        assert fight.zone is not None
        self._proceed = proceed  # may raise, to stop
        self.deadline = np.inf  # by `time.monotonic`
        self._defender, self.zone = fight.defender, fight.zone
        self._ring = around(fight.zone) & ~fight.zone
        self._plies = np.zeros(proof_kernel.MAX_PLIES, proof_kernel.PLY)
        self._table = np.zeros(_TABLE, proof_kernel.ENTRY)
        self._questions = np.zeros(1, proof_kernel.QUESTION)
        self._cells_inside = self._cells(np.flatnonzero(fight.zone))
        walls = self._cells(np.array([wall.argmax() for wall in parts(self._ring)], int))
        question = self._questions[0]
        question["zone_count"], question["wall_count"] = len(self._cells_inside), len(walls)
        question["zone"][: len(self._cells_inside)] = self._cells_inside
        question["walls"][: len(walls)] = walls
        question["is_safe"][self._cells(np.flatnonzero(self._ring))] = True
        question["defender"] = _code(fight.defender)
        self._plies["position"][:1] = Board(len(self.zone))._position
        proof_kernel.prove(self._plies, self._questions, self._table, 0)  # compile, off the clock

    @staticmethod
    def can_read(fight: Fight, stones: np.ndarray) -> bool:
        if fight.zone is None or fight.zone.sum() > proof_kernel.MAX_ZONE:
            return False
        walls = list(parts(around(fight.zone) & ~fight.zone))
        can_breathe = all((touching(wall) & ~around(fight.zone)).any() for wall in walls)
        is_small = (fight.zone & (stones == 0)).sum() <= _MOST_EMPTY
        return bool(can_breathe and is_small and len(walls) <= proof_kernel.MAX_WALLS)

    def fits(self, start: np.ndarray, board: Board) -> bool:
        """Whether the wall is as it was at the `start`, and would take no chain's last liberty."""
        with suppress(IllegalMoveError):
            return bool(self.walled(board) and (start == board.stones)[self._ring].all())
        return False

    def walled(self, board: Board) -> Board:
        """The zone as it is on `board`, inside a wall of the attacker's, and nothing else."""
        stones = np.where(self._ring, -self._defender.sign, board.stones * self.zone)
        black, white = (np.flatnonzero(stones == sign).tolist() for sign in (1, -1))
        alone = Board(board.size, black, white)
        alone.turn = board.turn
        if board._position["ko"] in self._cells_inside:
            alone._position["ko"] = board._position["ko"]
        return alone

    def status(self, board: Board) -> str:
        """Of a `walled` board, with best play by its side to move. Raises `OutOfTime`."""
        if board.turn == self._defender:
            return next((s for s in STATUSES[:0:-1] if self._reaches(board, s)), DEAD)
        missed = next((n for n in (1, 2, 3) if not self._reaches(board, STATUSES[n])), 4)
        return STATUSES[missed - 1]

    def holds(self, board: Board, side: Color, status: str) -> bool:
        """Whether `side` gets `status`, or one that it likes better."""
        rank = STATUSES.index(status)
        if side == self._defender:
            return status == DEAD or self._reaches(board, status)
        return status == ALIVE or not self._reaches(board, STATUSES[rank + 1])

    def _reaches(self, board: Board, status: str) -> bool:
        defender, attacker = _code(self._defender), _code(self._defender.opponent)
        self._questions["hurried"] = defender if status == ALIVE else attacker
        self._questions["ko_winner"] = defender if status == KO else attacker
        self._plies["position"][:1], self._plies["threats"][0] = board._position, _THREATS
        work = self._plies, self._questions, self._table
        while (winner := proof_kernel.prove(*work, _POSITIONS_A_CALL)) == proof_kernel.UNDECIDED:
            self._proceed()
            if time.monotonic() > self.deadline:
                raise OutOfTime
        return winner == defender

    def _cells(self, points: np.ndarray) -> np.ndarray:
        rows, columns = np.divmod(points, len(self.zone))
        return (rows + 1) * kernel.STRIDE + columns + 1


def _code(color: Color) -> int:
    return int(color_codes(color.value)[0])
