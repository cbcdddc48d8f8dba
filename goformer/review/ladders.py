"""Finding ladders, and moves that run in one that works, or chase in one that does not."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from goformer.features.capture_race import MAX_PLIES, PLY, is_caught
from goformer.rules import Board, Color, Move
from goformer.rules.board import played_on
from goformer.rules.scoring import label_regions, touching

_LEAST_STEPS, _CONFIRMED = 3, 0.25  # ataris in a row; mean ownership


class Ladder(NamedTuple):
    works: bool
    stones: list[int]  # the runner's
    line: list[int]  # how it goes on

    def is_confirmed(self, mover: Color, ownership: Sequence[float] | None) -> bool:
        """Whether the judge too gives the stones to the opponent. They might yet die in a net."""
        return (
            ownership is None or -mover.sign * np.take(ownership, self.stones).mean() > _CONFIRMED
        )


def failing_ladder(board: Board, move: Move) -> Ladder | None:
    """`board` is the position before `move`, which is the runner's if the ladder works."""
    stones, sign, spot = board.stones, move.color.sign, np.zeros((board.size,) * 2, bool)
    if move.point == spot.size:
        return None
    spot.flat[move.point], after = True, played_on(board, move)
    for stone in np.flatnonzero(touching(spot) & (stones != 0)).tolist():
        runs = bool(stones.flat[stone] == sign)
        liberties = len(_liberties(board, stone)), len(_liberties(after, stone))
        in_atari = board if runs else after
        if liberties == ((1, 2) if runs else (2, 1)) and _is_caught(in_atari, stone) == runs:
            line = _chase(in_atari, stone, runs)
            steps = len(line) // 2
            if line[runs:] and steps and steps + _steps_behind(board, stone) >= _LEAST_STEPS:
                return Ladder(runs, after.chain(stone), line[runs:])
    return None


def ladders_on(board: Board) -> Iterator[Ladder]:
    """The ladders that the side to move can start. Each line begins with the first atari."""
    stones, chaser = board.stones, board.turn
    for stone in np.unique(label_regions(stones)[stones == -chaser.sign]).tolist():
        liberties = _liberties(board, stone)
        if len(liberties) != 2:
            continue
        for atari in filter(board.is_legal, liberties):
            after = played_on(board, Move(chaser, atari))
            if not _keeps_short(after, stone, atari):
                continue
            works = _is_caught(after, stone)
            if len(line := _chase(after, stone, works)) // 2 > _LEAST_STEPS:
                yield Ladder(works, after.chain(stone), [atari, *line])


def _steps_behind(board: Board, stone: int) -> int:
    """How many of the runner's last moves in a row were in this chain."""
    chain, sign = board.chain(stone), board.stones.flat[stone]
    own = [move.point for move in board.moves[::-1] if Color(move.color).sign == sign]
    return len(list(takewhile(chain.__contains__, own)))


def _chase(board: Board, stone: int, works: bool) -> list[int]:
    """The runner's moves and the ataris between, from a position with the runner in atari."""
    line: list[int] = []
    runner = Color.BLACK if board.stones.flat[stone] > 0 else Color.WHITE
    while len(way := _liberties(board, stone)) == 1 and board.is_legal(way[0], runner):
        board = played_on(board, Move(runner, way[0]))
        line.append(way[0])
        if len(liberties := _liberties(board, stone)) != 2:
            return line + liberties * (len(liberties) == 1)
        legal = (point for point in liberties if board.is_legal(point, runner.opponent))
        tries = {point: played_on(board, Move(runner.opponent, point)) for point in legal}
        holding = (
            point
            for point, then in tries.items()
            if (_is_caught(then, stone) if works else _keeps_short(then, stone, point))
        )
        if (atari := next(holding, None)) is None:
            break
        board = tries[atari]
        line.append(atari)
    return line


def _keeps_short(board: Board, stone: int, atari: int) -> bool:
    """Whether running from `atari` still leaves two liberties at most."""
    way = _liberties(board, stone)
    if len(way) != 1 or len(_liberties(board, atari)) < 2 or not board.is_legal(way[0]):
        return False
    return len(_liberties(played_on(board, Move(board.turn, way[0])), stone)) <= 2


def liberties_of(stones: np.ndarray, chain: list[int]) -> list[int]:
    points = np.zeros(stones.shape, bool)
    points.flat[chain] = True
    return np.flatnonzero(touching(points) & (stones == 0)).tolist()


def _liberties(board: Board, stone: int) -> list[int]:
    return liberties_of(board.stones, board.chain(stone))


def _is_caught(board: Board, stone: int) -> bool:
    plies = np.empty(MAX_PLIES, PLY)
    plies["position"][:1] = board._position
    return bool(is_caught(plies, stone))
