"""When a game is over, and which stones are dead, judged from an estimate of ownership."""

from dataclasses import dataclass

import numpy as np

from goformer.features.context import SELF_ATARI, SELF_ATARI_GROUP
from goformer.rules import Board
from goformer.rules.scoring import dead_stones, label_regions, touching
from goformer.search.life import corrected
from goformer.search.playouts import PlayoutPolicy, flat_policy

_SETTLED = 0.5  # mean ownership above which a point is taken to be decided
_COUNTING_PLAYOUTS = 1000


@dataclass(frozen=True)
class Endgame:
    """What is left to play for the side to move. Masks are by index, without the pass."""

    unsettled: np.ndarray  # moves that close a border, fill a neutral point or decide a group
    cleanup: np.ndarray  # moves toward capturing the opponent's dead stones
    is_invaded: bool  # the opponent's last stone lies dead in this side's area


def playable_moves(board: Board) -> tuple[np.ndarray, np.ndarray]:
    """The legal moves that fill no own eye and break no seki; and those that are no self-atari."""
    seen = flat_policy().features(board)
    sensible = board.legal_mask()[:-1] & (seen.shapes >= 0)
    return sensible, sensible & (seen.contexts & (SELF_ATARI | SELF_ATARI_GROUP) == 0)


def is_wide_open(board: Board) -> bool:
    """Whether one empty region covers over two thirds of the board."""
    stones = board.stones
    if 3 * np.count_nonzero(stones) >= stones.size:
        return False
    return bool(3 * np.bincount(label_regions(stones)[stones == 0]).max() > 2 * stones.size)


def stones_in_seki(board: Board, dead: list[int]) -> list[int]:
    """The living stones next to a neutral point that neither side can safely fill."""
    stones, other = board.stones, board.copy()
    other.turn = board.turn.opponent
    is_safe = (playable_moves(board)[1] | playable_moves(other)[1]).reshape(stones.shape)
    shared = (stones == 0) & (board.ownership(dead) == 0) & ~is_safe
    beside = np.flatnonzero(touching(shared)).tolist()
    return sorted({stone for point in beside for stone in board.chain(point)} - set(dead))


def read_endgame(board: Board, ownership: np.ndarray) -> Endgame:
    stones, sign = board.stones, board.turn.sign
    dead = dead_stones(stones, ownership)
    owners = board.ownership(dead)
    # Counting now would give these points to nobody, or to a side that may not keep them.
    doubtful = owners * ownership < _SETTLED
    victims = (stones == -sign) & (owners == sign)
    sensible, safe = playable_moves(board)
    unsettled = safe & (doubtful | touching(doubtful & (stones != 0))).ravel()
    cleanup = touching(victims).ravel() & sensible
    if (cleanup & safe).any():
        cleanup &= safe
    return Endgame(unsettled, cleanup, bool(board.moves) and board.moves[-1].point in dead)


def find_dead_stones(board: Board, policy: PlayoutPolicy) -> list[int]:
    """The same position always gets the same answer."""
    return dead_by_ownership(board, policy.run(board, _COUNTING_PLAYOUTS, seed=0).ownership)


def dead_by_ownership(board: Board, ownership: np.ndarray) -> list[int]:
    """The chains that an estimate gives to the opponent, but with small fights read out."""
    return corrected(board, dead_stones(board.stones, ownership))
