"""Playouts: each move is drawn by a softmax over shape and context weights.

Every empty cell's `exp(weight)` for its shape is kept up to date as an integer, with sums by block,
and Black's and White's share one word so that one addition updates both. The few moves that have
context are *lifted* out of these sums for one draw and weighed one by one. Legality and self-atari
are checked only on the move that is drawn; rejecting it then leaves the distribution exact,
because both can only lower a weight.
"""

from typing import Any

import numpy as np

from goformer._support.jit import compiled, helper, inlined
from goformer.features.context import (
    CONTEXT,
    FORBIDDEN,
    finish_bits,
    mark_moves,
    note_atari,
)
from goformer.features.prior import PRIOR_SIZE, SURVEY
from goformer.rules.kernel import (
    BLACK,
    CELLS,
    EMPTY,
    LEGAL,
    PASS,
    POSITION,
    RING,
    SIDES,
    STRIDE,
    WHITE,
    beside,
    cell_of,
    play,
    verdict,
)

Playout = Any
Tables = Any  # a `TABLES` record: the weights of a `PlayoutPolicy`, laid out for look-up
Worker = Any

MAX_WEIGHT = 2**22  # so that a whole board's sum fits in half a word
_BLOCK_BITS = 4
MAX_PLAYOUT_MOVES = 3 * 19 * 19

TABLES = np.dtype(
    [
        ("uses_context", np.int64),
        ("reads_fights", np.int64),
        ("has_prior", np.int64),
        ("weight", np.int64, 2**16),  # by pattern: Black's in the low half, White's in the high
        ("low_factor", np.float64, 256),  # product of exp(weight) over the low byte of context bits
        ("high_factor", np.float64, 256),
        ("shape", np.int16, (2, 2**16)),  # `shape_classes()`
        ("prior", np.float32, PRIOR_SIZE),
    ],
    align=True,
)
PLAYOUT = np.dtype(
    [
        ("position", POSITION),
        ("context", CONTEXT),
        ("total", np.int64),
        ("block", np.int64, CELLS >> _BLOCK_BITS),
        ("weight", np.int64, CELLS),
    ],
    align=True,
)
# What one thread needs besides the board.
WORKER = np.dtype(
    [
        ("playout", PLAYOUT),
        ("survey", SURVEY),
        ("random", np.uint64),
        ("lifted_count", np.int64),
        ("lifted_total", np.float64),
        ("move_count", np.int64),
        ("finished", np.int64),  # playouts counted in `owned`
        ("lifted_weight", np.float64, CELLS),
        ("chance", np.float64, CELLS),  # see `weigh_all`
        ("owned", np.int64, CELLS),  # sum of final owners, +1 Black and -1 White
        ("lifted", np.uint16, CELLS),
        ("moves", np.uint16, 2 * MAX_PLAYOUT_MOVES),  # the cells played since `restart`
        ("first_mover", np.uint8, CELLS),
    ],
    align=True,
)


@inlined
def uniform(worker: Worker) -> float:
    """In [0, 1), from the high bits of Knuth's 64-bit congruential generator."""
    worker.random = worker.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(worker.random >> np.uint64(24)) * 2.0**-40


@inlined
def share(packed: int, color: int) -> int:
    return (packed >> 32 * (color >> 1 & 1)) & 0x7FFFFFFF


@inlined
def _set_weight(playout: Playout, cell: int, weight: int) -> int:
    change = weight - playout.weight[cell]
    playout.weight[cell] = weight
    playout.block[cell >> _BLOCK_BITS] += change
    return change


@inlined
def _refresh(playout: Playout, tables: Tables, cell: int) -> int:
    # Without a branch: all but empty cells look up the pattern 0xFFFF, whose weight is zero.
    position = playout.position
    pattern = (position.pattern[cell] | -np.int64(position.color[cell] != EMPTY)) & 0xFFFF
    return _set_weight(playout, cell, tables.weight[pattern])


@inlined
def _refresh_around(playout: Playout, tables: Tables, cell: int) -> None:
    change = _refresh(playout, tables, cell)
    for direction in range(8):
        change += _refresh(playout, tables, beside(cell, RING[direction]))
    playout.total += change


@helper
def advance(worker: Worker, tables: Tables, cell: int) -> None:
    """Play a legal move, or PASS, for the side to move."""
    playout, position = worker.playout, worker.playout.position
    cell = beside(cell, 0)
    play(position, cell, position.turn)
    worker.moves[worker.move_count & 0xFFFF] = cell
    worker.move_count += 1
    if cell == PASS:
        return
    _refresh_around(playout, tables, cell)
    for number in range(position.taken_count):
        _refresh_around(playout, tables, beside(position.taken[number], 0))
    if tables.uses_context:
        note_atari(playout.context, position, cell)
        for step in SIDES:
            note_atari(playout.context, position, beside(cell, step))


@inlined
def context_bits(playout: Playout, tables: Tables, cell: int) -> int:
    position = playout.position
    if verdict(position, cell, position.turn) != LEGAL:
        return FORBIDDEN
    if not tables.uses_context:
        return 0
    return finish_bits(position, cell, playout.context.bits[cell] & 0xFFFF)


@inlined
def _factor(playout: Playout, tables: Tables, cell: int) -> float:
    bits = context_bits(playout, tables, cell)
    return tables.low_factor[bits & 255] * tables.high_factor[bits >> 8 & 255]


@inlined
def _lift(worker: Worker, cell: int, factor: float) -> None:
    playout, number = worker.playout, beside(worker.lifted_count, 0)
    weight = share(playout.weight[cell], playout.position.turn) * factor
    worker.lifted[number], worker.lifted_weight[number] = cell, weight
    worker.lifted_count += 1
    worker.lifted_total += weight
    playout.total += _set_weight(playout, cell, 0)


@inlined
def _find(playout: Playout, color: int, rest: int) -> int:
    """The cell at which the running sum of `color`'s weights passes `rest`."""
    block = 0
    while rest >= share(playout.block[block & 31], color):
        rest -= share(playout.block[block & 31], color)
        block += 1
    cell = first = beside(block << _BLOCK_BITS, 0)
    for offset in range(2**_BLOCK_BITS - 1):  # counting is faster than a branch that mispredicts
        rest -= share(playout.weight[first + offset], color)
        cell += rest >= 0
    return beside(cell, 0)


@inlined
def _find_lifted(worker: Worker, rest: float) -> int:
    found = PASS
    for number in range(worker.lifted_count):
        if worker.lifted_weight[number] > 0 and rest >= 0:
            found = beside(worker.lifted[number], 0)
        rest -= worker.lifted_weight[number]
    return found


@helper
def draw(worker: Worker, tables: Tables) -> int:
    """A move from the softmax, or PASS if there is none. The position does not change."""
    playout, context = worker.playout, worker.playout.context
    color = playout.position.turn
    worker.lifted_count, worker.lifted_total = 0, 0.0
    if tables.uses_context:
        mark_moves(context, playout.position, tables.reads_fights)
        for number in range(context.marked_count):
            cell = beside(context.marked[number], 0)
            _lift(worker, cell, _factor(playout, tables, cell))
    while True:
        total = share(playout.total, color)
        rest = uniform(worker) * (total + worker.lifted_total)
        if rest >= total:
            cell = _find_lifted(worker, rest - total)
            break
        cell = _find(playout, color, int(rest))
        factor = _factor(playout, tables, cell)
        if factor >= 1 or uniform(worker) < factor:
            break
        _lift(worker, cell, factor)
    for number in range(worker.lifted_count):
        playout.total += _refresh(playout, tables, beside(worker.lifted[number], 0))
    return cell


@helper
def weigh_all(worker: Worker, tables: Tables) -> None:
    """Set `chance[cell]` to the probability that `draw` returns each point: the slow way."""
    playout, position = worker.playout, worker.playout.position
    if tables.uses_context:
        mark_moves(playout.context, position, tables.reads_fights)
    total, end = 0.0, (position.size + 1) * STRIDE + 1
    for cell in range(end):
        weight = float(share(playout.weight[cell], position.turn))
        worker.chance[cell] = weight * _factor(playout, tables, cell) if weight else 0.0
        total += worker.chance[cell]
    for cell in range(end):
        worker.chance[cell] /= max(total, 1e-300)


@inlined
def restart(worker: Worker, start: Playout) -> None:
    worker.playout = start
    worker.move_count = 0


@inlined
def is_over(worker: Worker) -> bool:
    # Simple ko alone lets a few games cycle.
    position = worker.playout.position
    return position.passes >= 2 or worker.move_count >= 3 * position.size**2 + 20


@helper
def count_area(worker: Worker) -> int:
    """Black's lead at the end of a playout, which is added to `owned`.

    An empty point then is an eye, or lies between the two sides of a seki.
    """
    position, lead = worker.playout.position, 0
    for cell in range(STRIDE, (position.size + 1) * STRIDE):
        color, pattern = position.color[cell], position.pattern[cell]
        near_black = (pattern & ~(pattern >> 1) & 0x1111) != 0
        near_white = (pattern >> 1 & ~pattern & 0x1111) != 0
        owner = np.int64((color == BLACK) | (color == EMPTY) & near_black)
        owner -= (color == WHITE) | (color == EMPTY) & near_white
        worker.owned[cell] += owner
        lead += owner
    worker.finished += 1
    return lead


@helper
def finish(worker: Worker, tables: Tables) -> int:
    """Play to the end, and return Black's lead before komi."""
    worker.playout.position.passes = 0  # a game that was passed out may still hold dead stones
    while not is_over(worker):
        advance(worker, tables, draw(worker, tables))
    return count_area(worker)


@helper
def prepare(playout: Playout, tables: Tables) -> None:
    """Bring the weights and the list of ataris up to date with `playout.position`."""
    for index in range(playout.position.size**2):
        cell = cell_of(index, playout.position.size)
        playout.total += _refresh(playout, tables, cell)
        note_atari(playout.context, playout.position, cell)


@compiled
def prepare_start(starts: np.ndarray, policies: np.ndarray) -> None:
    prepare(starts[0], policies[0])


@compiled
def run_playouts(
    workers: np.ndarray, starts: np.ndarray, policies: np.ndarray, leads: np.ndarray
) -> None:
    for number in range(len(leads)):
        restart(workers[0], starts[0])
        leads[number] = finish(workers[0], policies[0])
