"""Reading out small enclosed fights, where estimates confuse seki with a killing shape.

A *wall* is a chain that the estimate holds alive, and that has room enough not to be in doubt. A
*fight* is what walls enclose, if it has few empty points. In it, each chain is attacked by every
sequence of moves, and the estimate is overruled only where it does not matter who starts.
"""

from collections.abc import Iterable

import numpy as np

from goformer.rules import Board, Color, Move, pass_index
from goformer.rules.board import played_on
from goformer.rules.scoring import label_regions, touching
from goformer.search.fight import parts

_MOST_EMPTY = 7  # points in a fight
_WALL_LIBERTIES, _SAFE_LIBERTIES = 5, 7
_LEAST_STONES = 3  # the capture of fewer proves nothing, as in a snapback or a ko
_MOST_POSITIONS, _LONGEST_LINE = 400, 30  # for one question


class _TooDeep(Exception):
    pass


def corrected(board: Board, dead: Iterable[int]) -> list[int]:
    """The indices of the dead stones, given an estimate of them."""
    stones = board.stones
    is_dead = np.zeros(stones.shape, dtype=bool)
    is_dead.flat[list(dead)] = True
    regions = label_regions(stones)
    walls = _walls(stones, regions, is_dead)
    for fight in parts(~walls):
        if 0 < (fight & (stones == 0)).sum() <= _MOST_EMPTY:
            chains = [regions == head for head in np.unique(regions[fight & (stones != 0)])]
            _settle(board, sorted(chains, key=lambda chain: -chain.sum()), fight, is_dead)
    return np.flatnonzero(is_dead).tolist()


def _walls(stones: np.ndarray, regions: np.ndarray, is_dead: np.ndarray) -> np.ndarray:
    walls, empty = np.zeros_like(is_dead), stones == 0
    for sign in 1, -1:
        shared = np.isin(regions, regions[touching(stones == -sign) & empty])
        for chain in parts((stones == sign) & ~is_dead):
            liberties = touching(chain) & empty
            eyes = np.unique(regions[liberties & ~shared])
            room = np.isin(regions, regions[liberties]).sum()
            if len(eyes) > 1 or liberties.sum() >= _WALL_LIBERTIES or room > _MOST_EMPTY:
                walls |= chain
    return walls


def _settle(board: Board, chains: list[np.ndarray], fight: np.ndarray, is_dead: np.ndarray) -> None:
    """Largest first: the stones that kill a chain live, even if they are captured on the way."""
    stones, killers = board.stones, np.zeros_like(fight)
    for chain in chains:
        if (chain & killers).any():
            is_dead[chain] = False
        elif chain.sum() >= _LEAST_STONES:
            verdict = _Attack(board, chain, fight).verdict()
            if verdict is not None:
                is_dead[chain] = verdict
            if verdict:
                killers |= touching(chain) & (stones == -stones[chain][0])


class _Attack:
    def __init__(self, board: Board, chain: np.ndarray, fight: np.ndarray) -> None:
        self._target, self._points = int(chain.argmax()), np.flatnonzero(fight)
        self._owner = Color.BLACK if board.stones.flat[self._target] > 0 else Color.WHITE
        stones, sign = board.stones, self._owner.sign
        self._friends = (stones == sign) & ~fight
        # Capturing one of these chains breaks through to friends.
        self._barriers = [
            int(enemy.argmax())
            for enemy in parts((stones == -sign) & fight)
            if enemy.sum() >= _LEAST_STONES and (touching(enemy) & self._friends).any()
        ]
        black, white = (np.flatnonzero(stones == side).tolist() for side in (1, -1))
        self._start = Board(board.size, black, white)
        self._known: dict[tuple[bytes, Color], bool] = {}

    def verdict(self) -> bool | None:
        """Whether the chain is dead; `None` if that depends on who starts, or takes too long."""
        try:
            if not self._captures(self._start, self._owner.opponent):
                return False
            return self._captures(self._start, self._owner) or None
        except _TooDeep:
            return None

    def _captures(self, board: Board, turn: Color) -> bool:
        stones = board.stones
        if not stones.flat[self._target]:
            return True
        key = stones.tobytes(), turn
        if key not in self._known:
            if len(self._known) >= _MOST_POSITIONS or len(board.moves) >= _LONGEST_LINE:
                raise _TooDeep
            self._known[key] = False  # a line that comes round again captures nothing
            self._known[key] = self._read(board, stones, turn)
        return self._known[key]

    def _read(self, board: Board, stones: np.ndarray, turn: Color) -> bool:
        regions = label_regions(stones)
        chain = regions == regions.flat[self._target]
        liberties = touching(chain) & (stones == 0)
        is_out = (chain & self._friends).any() or not stones.flat[self._barriers].all()
        if is_out or liberties.sum() >= _SAFE_LIBERTIES:
            return False
        legal = self._points[board.legal_mask(turn)[self._points]]
        moves = sorted(legal.tolist(), key=lambda point: not liberties.flat[point])
        if turn == self._owner:
            moves.insert(0, pass_index(board.size))
        outcomes = (self._after(board, Move(turn, point)) for point in moves)
        return all(outcomes) if turn == self._owner else any(outcomes)

    def _after(self, board: Board, move: Move) -> bool:
        return self._captures(played_on(board, move), move.color.opponent)
