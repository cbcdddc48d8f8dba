"""Reading ladders, on a stack of copies of the position."""

import numpy as np

from goformer._support.jit import helper
from goformer.rules.kernel import (
    EMPTY,
    LEGAL,
    PASS,
    SIDES,
    Position,
    beside,
    in_atari,
    opponent,
    play_once,
    verdict,
)

STACK_DEPTH = 64
_MAX_STEPS = 200  # a longer ladder counts as an escape


@helper
def first_liberties(position: Position, stone: int) -> tuple[int, int, int]:
    """The number of a chain's liberties, counted up to three, and the first two."""
    first = second = PASS
    for _ in range(position.length[position.head[stone]]):
        for step in SIDES:
            cell = beside(stone, step)
            if position.color[cell] == EMPTY and cell not in (first, second):
                if second != PASS:
                    return 3, first, second
                first, second = (cell, PASS) if first == PASS else (first, cell)
        stone = beside(position.next[stone], 0)
    return (first != PASS) + (second != PASS), first, second


@helper
def _can_capture(position: Position, stone: int) -> bool:
    enemy = opponent(position.color[stone])
    for _ in range(position.length[position.head[stone]]):
        for step in SIDES:
            if position.color[beside(stone, step)] == enemy and in_atari(
                position, beside(stone, step)
            ):
                return True
        stone = beside(position.next[stone], 0)
    return False


@helper
def is_caught(stack: np.ndarray, stone: int) -> bool:
    """Whether the chain in atari in `stack[0]` dies although it moves first. Spoils the stack."""
    color, depth = int(stack[0].color[stone]), 1
    for _ in range(_MAX_STEPS):
        if depth == 0 or depth == len(stack):
            break
        depth -= 1
        position = stack[depth]
        if _can_capture(position, stone):
            continue
        escape = first_liberties(position, stone)[1]
        if verdict(position, escape, color) != LEGAL:
            return True
        play_once(position, escape, color)
        count, first, second = first_liberties(position, stone)
        if count == 1:
            return True
        if count == 2:
            stack[depth + 1] = position
            for atari in first, second:
                if verdict(stack[depth], atari, opponent(color)) == LEGAL:
                    play_once(stack[depth], atari, opponent(color))
                    depth += 1
    return False
