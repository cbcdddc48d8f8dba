"""Darkforest's feature planes, compiled. *Own* is the side to move."""

import numpy as np

from goformer._support.jit import compiled, helper
from goformer.features.context import FORBIDDEN, SELF_ATARI, SELF_ATARI_GROUP, finish_bits
from goformer.features.darkforest.chains import CHAIN_PLANES, MAX_LISTED, fill_chain_planes
from goformer.features.darkforest.ladders import first_liberties, is_caught
from goformer.rules.kernel import (
    CELLS,
    EMPTY,
    LEGAL,
    PASS,
    Position,
    cell_of,
    index_of,
    opponent,
    play_once,
    verdict,
)

# The first plane of each group.
LIBERTIES, KO, STONES, HISTORY, RANK = 0, 6, 7, 10, 12
BORDER, CENTRE, NEARER = 21, 22, 23
LAST_MOVES, SELF_ATARIS, LADDERED, LADDER_MOVES, CHAINS = 25, 28, 29, 31, 33
PLANE_COUNTS = {
    "standard": BORDER,
    "extended": LAST_MOVES,
    "tactical": CHAINS,
    "chains": CHAINS + CHAIN_PLANES,
}
_FAR = 99


@helper
def _standard(position: Position, ages: np.ndarray, rank: int, planes: np.ndarray) -> None:
    size = position.size
    for index in range(size * size):
        cell = cell_of(index, size)
        if position.color[cell] == EMPTY:
            planes[STONES + 2, index] = 1
            continue
        side = int(position.color[cell] != position.turn)
        planes[LIBERTIES + 3 * side + first_liberties(position, cell)[0] - 1, index] = 1
        planes[STONES + side, index] = 1
        planes[HISTORY + side, index] = np.exp(-0.1 * ages[cell])
    if position.ko != PASS:
        planes[KO, index_of(position.ko, size)] = 1
    for plane in range(RANK, RANK + rank):
        for index in range(size * size):
            planes[plane, index] = 1


@helper
def _extended(size: int, distances: np.ndarray, planes: np.ndarray) -> None:
    for side in range(2):  # Manhattan distance to the nearest stone, in two sweeps
        near = distances[side]
        for row in range(1, size + 1):
            for column in range(1, size + 1):
                here = 0 if planes[STONES + side, (row - 1) * size + column - 1] else _FAR
                near[row, column] = min(here, near[row - 1, column] + 1, near[row, column - 1] + 1)
        for row in range(size, 0, -1):
            for column in range(size, 0, -1):
                onward = min(near[row + 1, column], near[row, column + 1]) + 1
                near[row, column] = min(near[row, column], onward)
    for row in range(size):
        for column in range(size):
            index = row * size + column
            own, other = distances[0, row + 1, column + 1], distances[1, row + 1, column + 1]
            planes[BORDER, index] = row in (0, size - 1) or column in (0, size - 1)
            squared = (row - (size - 1) / 2) ** 2 + (column - (size - 1) / 2) ** 2
            planes[CENTRE, index] = np.exp(-0.5 * squared) if squared < 100 else 0  # no denormals
            planes[NEARER, index], planes[NEARER + 1, index] = own < other, other < own


@helper
def _tactical(position: Position, ages: np.ndarray, stack: np.ndarray, planes: np.ndarray) -> None:
    size = position.size
    for index in range(size * size):
        cell = cell_of(index, size)
        if position.color[cell] == EMPTY:
            if verdict(position, cell, position.turn) == LEGAL:
                risky = finish_bits(position, cell, 0) & (SELF_ATARI | SELF_ATARI_GROUP | FORBIDDEN)
                planes[SELF_ATARIS, index] = risky != 0
            continue
        if ages[cell] < 3:
            planes[LAST_MOVES + ages[cell], index] = 1
        if position.head[cell] == cell:
            _ladder(position, cell, stack, planes)


@helper
def _ladder(position: Position, head: int, stack: np.ndarray, planes: np.ndarray) -> None:
    """Mark a chain that a ladder catches, and the ataris that start one."""
    count, first, second = first_liberties(position, head)
    side, attacker = int(position.color[head] != position.turn), opponent(position.color[head])
    caught = False
    if count == 1:
        stack[0] = position
        caught = is_caught(stack, head)
    elif count == 2:
        for atari in first, second:
            if verdict(position, atari, attacker) == LEGAL:
                stack[0] = position
                play_once(stack[0], atari, attacker)
                if is_caught(stack, head):
                    caught = True
                    planes[LADDER_MOVES + side, index_of(atari, position.size)] = 1
    for _ in range(position.length[head] * caught):
        planes[LADDERED + side, index_of(head, position.size)] = 1
        head = np.int64(position.next[head])  # type: ignore[assignment]


@compiled
def fill_planes(
    positions: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    counts: np.ndarray,
    ranks: np.ndarray,
    stack: np.ndarray,
    planes: np.ndarray,
) -> None:
    """Replay legal moves on `positions[0]`, filling the zeroed `planes[n]` after `counts[n]` moves.

    `colors` has one more entry than `indices`, for the side to move at the end.
    """
    position = positions[0]
    placed, played = np.full(CELLS, -1), 0  # setup stones count as placed before the first move
    distances = np.full((2, position.size + 2, position.size + 2), _FAR)
    lists, cell = np.zeros((CELLS, 1 + MAX_LISTED), np.int64), PASS
    for number, count in enumerate(counts):
        while played < count:
            cell = cell_of(indices[played], position.size)
            play_once(position, cell, colors[played])
            placed[cell] = played
            played += 1
        if position.turn != colors[played]:
            position.turn, position.ko = colors[played], PASS
        ages = played - 1 - placed
        _standard(position, ages, ranks[number], planes[number])
        if planes.shape[1] > BORDER:
            _extended(position.size, distances, planes[number])
        if planes.shape[1] > LAST_MOVES:
            _tactical(position, ages, stack, planes[number])
        if planes.shape[1] > CHAINS:
            fill_chain_planes(position, ages, cell, lists, planes[number, CHAINS:])
