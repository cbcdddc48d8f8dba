"""Whether a chain can be chased down by ataris alone, as KataGo's ladder planes define it.

Unlike Darkforest's plain ladders, the defender's counter-captures are read out, and a ko counts as
an escape. The networks were trained on these answers, so every limit here is part of their input.
"""

from typing import Any

import numpy as np

from goformer._support.jit import compiled, helper, inlined
from goformer.rules.kernel import (
    EDGE,
    EMPTY,
    LEGAL,
    MAX_SIZE,
    PASS,
    POSITION,
    SIDES,
    STRIDE,
    Position,
    beside,
    cell_of,
    in_atari,
    liberties_of,
    only_liberty,
    opponent,
    play_once,
    verdict,
)

Ply = Any
_MAX_OPTIONS = 24
PLY = np.dtype(
    [
        ("position", POSITION),
        ("count", np.int64),
        ("tried", np.int64),
        ("options", np.int64, _MAX_OPTIONS),
    ],
    align=True,
)
MAX_PLIES = 3 * MAX_SIZE**2 // 2 + 2
_MAX_MOVES_READ = 25_000  # after which the chain counts as safe
_ESCAPES, _CAUGHT, _UNDECIDED = 0, 1, 2


@inlined
def color_at(position: Position, cell: int) -> int:
    """As a wide integer, so that functions which take it are compiled once."""
    return np.int64(position.color[cell])  # type: ignore[return-value]


@inlined
def _offer(ply: Ply, cell: int) -> None:
    for number in range(ply.count):
        if ply.options[number] == cell:
            return
    if ply.count < _MAX_OPTIONS:
        ply.options[ply.count] = cell
        ply.count += 1


@helper
def list_liberties(position: Position, stone: int, most: int, ply: Ply) -> int:
    """Put the first `most` liberties of a chain in `ply.options`, and return their number."""
    ply.count = 0
    for _ in range(position.length[position.head[stone]]):
        for step in SIDES:
            if position.color[beside(stone, step)] == EMPTY:
                _offer(ply, beside(stone, step))
                if ply.count == most:
                    return most
        stone = beside(position.next[stone], 0)
    return ply.count


@helper
def _offer_captures(position: Position, stone: int, ply: Ply) -> None:
    enemy = opponent(position.color[stone])
    for _ in range(position.length[position.head[stone]]):
        for step in SIDES:
            other = beside(stone, step)
            if position.color[other] == enemy and in_atari(position, other):
                _offer(ply, only_liberty(liberties_of(position, other)))
        stone = beside(position.next[stone], 0)


@inlined
def _empty_sides(position: Position, cell: int) -> int:
    count = 0
    for step in SIDES:
        count += position.color[beside(cell, step)] == EMPTY
    return count


@helper
def _is_hopeless_ko(position: Position, mouth: int, defender: int, spare: Ply) -> bool:
    """Whether the attacker takes a ko at `mouth`, and filling it gains the defender nothing."""
    loose = 0
    for step in SIDES:
        other = beside(mouth, step)
        if position.color[other] == defender and in_atari(position, other):
            loose += position.length[position.head[other]]
        elif position.color[other] != defender and position.color[other] != EDGE:
            return False
    if loose != 1:
        return False
    spare.position = position
    play_once(spare.position, mouth, defender)
    return list_liberties(spare.position, mouth, 3, spare) < 3


@helper
def _defend(ply: Ply, stone: int) -> int:
    position = ply.position
    if position.ko != PASS or list_liberties(position, stone, 2, ply) > 1:
        return _ESCAPES
    if _empty_sides(position, ply.options[0]) == 3:
        return _ESCAPES
    extension, ply.count = ply.options[0], 0
    _offer_captures(position, stone, ply)
    _offer(ply, extension)
    return _UNDECIDED


@helper
def _attack(ply: Ply, stone: int, spare: Ply) -> int:
    position = ply.position
    liberties = list_liberties(position, stone, 3, ply)
    if liberties != 2:
        return _CAUGHT if liberties < 2 else _ESCAPES
    wider, narrower, defender = ply.options[0], ply.options[1], color_at(position, stone)
    if _is_hopeless_ko(position, wider, defender, spare) and _is_hopeless_ko(
        position, narrower, defender, spare
    ):
        spare.count = 0
        _offer_captures(position, stone, spare)
        if spare.count == 0:  # a double ko never saves the chain
            return _CAUGHT
    if _empty_sides(position, narrower) > _empty_sides(position, wider):
        wider, narrower = narrower, wider
    ply.options[0], ply.options[1] = wider, narrower
    # A way out with three liberties must be blocked at once.
    if abs(wider - narrower) not in (1, STRIDE) and _empty_sides(position, wider) == 3:
        ply.count = 1 if _empty_sides(position, narrower) < 3 else 0
    return _UNDECIDED


@helper
def is_chased_down(plies: np.ndarray, stone: int) -> bool:
    """Whether the chain at `stone` in `plies[0].position` dies although it moves first."""
    defender, deepest = color_at(plies[0].position, stone), 3 * plies[0].position.size ** 2 // 2
    plies[0].position.ko, plies[0].tried = PASS, 0
    depth, moves_read, outcome = 0, 0, _defend(plies[0], stone)
    while moves_read < _MAX_MOVES_READ:
        if outcome != _UNDECIDED:
            if depth == 0:
                return outcome == _CAUGHT
            depth -= 1
            # The defender moves at even depths. A side that is not content tries its next move.
            if outcome != (_CAUGHT if depth % 2 else _ESCAPES):
                outcome = _UNDECIDED
            continue
        ply, color = plies[depth], opponent(defender) if depth % 2 else defender
        if ply.tried == ply.count:
            outcome = _ESCAPES if depth % 2 else _CAUGHT
            continue
        move = ply.options[ply.tried]
        ply.tried += 1
        if verdict(ply.position, move, color) == LEGAL:
            depth, moves_read = depth + 1, moves_read + 1
            after = plies[depth]
            after.position, after.tried = ply.position, 0
            play_once(after.position, move, color)
            if depth >= deepest:
                outcome = _CAUGHT
            elif depth % 2:
                outcome = _attack(after, stone, plies[depth + 1])
            else:
                outcome = _defend(after, stone)
    return False


@compiled
def is_caught(plies: np.ndarray, index: int) -> bool:
    """`is_chased_down` from Python, for the stone at an index."""
    return is_chased_down(plies, cell_of(index, plies[0].position.size))
