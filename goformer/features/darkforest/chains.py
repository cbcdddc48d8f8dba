"""Planes about whole chains, which a small network is too shallow to trace for itself."""

import numpy as np

from goformer._support.jit import helper, inlined
from goformer.rules.kernel import BLACK, EMPTY, SIDES, WHITE, Position, beside, cell_of

# Planes, counted from the first of this set.
MORE_LIBERTIES, CHAIN_SIZE, TOUCHED, OLDER_MOVES, LIBERTIES_AFTER, JOINS, LINE = (
    0,
    2,
    3,
    4,
    6,
    12,
    14,
)
CHAIN_PLANES = LINE + 1
MAX_LISTED = 5  # a chain with this many liberties has four or more after any move


@inlined
def _add(items: np.ndarray, item: int) -> None:
    """Add to a set of at most MAX_LISTED items, whose size is `items[0]`."""
    for number in range(1, items[0] + 1):
        if items[number] == item:
            return
    if items[0] < MAX_LISTED:
        items[0] += 1
        items[items[0]] = item


@helper
def _list_liberties(position: Position, liberties: np.ndarray) -> None:
    size = position.size
    for index in range(size * size):
        liberties[cell_of(index, size), 0] = 0
    for index in range(size * size):
        cell = cell_of(index, size)
        if position.color[cell] == EMPTY:
            for step in SIDES:
                if position.color[beside(cell, step)] in (BLACK, WHITE):
                    _add(liberties[position.head[beside(cell, step)]], cell)


@inlined
def _is_open(position: Position, cell: int) -> bool:
    empty = 0
    for step in SIDES:
        empty += position.color[beside(cell, step)] == EMPTY
    return empty == len(SIDES)


@inlined
def _after_move(position: Position, cell: int, color: int, lists: np.ndarray) -> tuple[int, int]:
    """The liberties of a stone at `cell`, and the chains that it joins. Of the stones that it
    captures, only those beside it are counted."""
    found, joined = lists[0], lists[1]  # no chain lies on these border cells
    found[0], found[1], joined[0] = 1, cell, 0
    for step in SIDES:
        other = beside(cell, step)
        head = position.head[other]
        if position.color[other] == color:
            _add(joined, head)
            for number in range(1, lists[head, 0] + 1):
                _add(found, lists[head, number])
        elif position.color[other] == EMPTY or (
            position.color[other] in (BLACK, WHITE) and lists[head, 0] == 1
        ):
            _add(found, other)
    return found[0] - 1, joined[0]


@helper
def fill_chain_planes(
    position: Position, ages: np.ndarray, last: int, lists: np.ndarray, planes: np.ndarray
) -> None:
    """`last` is the last move's cell, and `lists` is `[CELLS, 1 + MAX_LISTED]` of scratch."""
    size, touched = position.size, lists[2]
    _list_liberties(position, lists)
    touched[0] = 0
    if position.color[last] in (BLACK, WHITE):
        _add(touched, position.head[last])
        for step in SIDES:
            if position.color[beside(last, step)] in (BLACK, WHITE):
                _add(touched, position.head[beside(last, step)])
    for row in range(size):
        for column in range(size):
            index = row * size + column
            cell = cell_of(index, size)
            planes[LINE, index] = min(row, column, size - 1 - row, size - 1 - column, 6) / 6
            if position.color[cell] == EMPTY:
                if _is_open(position, cell):  # four liberties and no neighbour: nothing to mark
                    continue
                for side, color in enumerate((position.turn, BLACK + WHITE - position.turn)):
                    liberties, joined = _after_move(position, cell, color, lists)
                    if liberties < 4:
                        planes[LIBERTIES_AFTER + 3 * side + max(liberties, 1) - 1, index] = 1
                    planes[JOINS + side, index] = joined > 1
                continue
            head = position.head[cell]
            if lists[head, 0] in (3, 4):
                planes[MORE_LIBERTIES + lists[head, 0] - 3, index] = 1
            planes[CHAIN_SIZE, index] = 1 - 1 / position.length[head]
            for number in range(1, touched[0] + 1):
                planes[TOUCHED, index] += touched[number] == head
            if ages[cell] in (3, 4):
                planes[OLDER_MOVES + ages[cell] - 3, index] = 1
