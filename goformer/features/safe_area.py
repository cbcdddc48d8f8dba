"""The area that each side holds without another move, from Benson's unconditional life (1976).

For one side, a *region* is a connected set of the points that are not its stones. A region is an
*eye* of a chain if all its empty points are that chain's liberties. Chains with fewer than two eyes
are struck off, and the regions beside them with them, until what is left can never be captured.
"""

from typing import Any

import numpy as np

from goformer._support.jit import helper, inlined
from goformer.rules.kernel import (
    BLACK,
    CELLS,
    EDGE,
    EMPTY,
    PASS,
    SIDES,
    WHITE,
    Position,
    beside,
    head_of,
    is_first_contact,
)

Survey = Any
SURVEY = np.dtype(
    [
        ("owner", np.int64, CELLS),  # the result: BLACK, WHITE or EMPTY
        ("region", np.int64, CELLS),  # the first empty cell of each cell's region, or PASS
        ("queue", np.int64, CELLS),
        ("eyes", np.int64, CELLS),  # at a chain's head
        # At a region's first cell:
        ("eye_of", np.int64, (CELLS, 4)),  # heads of chains, or PASS
        ("inner", np.int64, CELLS),  # points that touch none of the side's stones
        ("is_invaded", np.uint8, CELLS),
        ("is_struck", np.uint8, CELLS),
    ],
    align=True,
)


@inlined
def _touches(position: Position, cell: int, head: int) -> bool:
    found = False
    for step in SIDES:
        found |= head_of(position, beside(cell, step)) == head
    return found


@helper
def _trace_region(
    position: Position, first: int, color: int, suicide: bool, survey: Survey
) -> None:
    eye_of = survey.eye_of[first]
    for side in range(4):
        stone = beside(first, SIDES[side])
        is_new_chain = position.color[stone] == color and is_first_contact(position, first, side)
        eye_of[side] = head_of(position, stone) if is_new_chain else PASS
    survey.inner[first], survey.is_invaded[first], survey.is_struck[first] = 0, False, False
    survey.region[first] = survey.queue[0] = first
    waiting = 1
    while waiting:
        waiting -= 1
        cell, is_inner = survey.queue[waiting], True
        survey.is_invaded[first] |= position.color[cell] != EMPTY
        if suicide or position.color[cell] == EMPTY:  # by suicide, an invader can empty its point
            for side in range(4):
                if eye_of[side] != PASS and not _touches(position, cell, eye_of[side]):
                    eye_of[side] = PASS
        for step in SIDES:
            other = beside(cell, step)
            if position.color[other] == color:
                is_inner = False
            elif position.color[other] != EDGE and survey.region[other] == PASS:
                survey.region[other], survey.queue[waiting] = first, other
                waiting += 1
        survey.inner[first] += is_inner


@helper
def _strike_off(position: Position, color: int, survey: Survey) -> bool:
    """Count each chain's eyes, and say whether that struck off any more regions."""
    for cell in range(CELLS):
        survey.eyes[cell] = 0
    for cell in range(1, CELLS):
        if survey.region[cell] == cell and not survey.is_struck[cell]:
            for side in range(4):
                survey.eyes[survey.eye_of[cell, side]] += 1
    changed = False
    for cell in range(CELLS):
        if position.color[cell] == color and survey.eyes[position.head[cell]] < 2:
            for step in SIDES:
                region = survey.region[beside(cell, step)]
                changed |= region != PASS and not survey.is_struck[region]
                survey.is_struck[region] = True
    return changed


@helper
def claim_area(position: Position, color: int, suicide: bool, survey: Survey) -> None:
    has_stones = False
    for cell in range(CELLS):
        survey.region[cell] = PASS
        has_stones |= position.color[cell] == color
    if not has_stones:
        return
    for cell in range(CELLS):
        if position.color[cell] == EMPTY and survey.region[cell] == PASS:
            _trace_region(position, cell, color, suicide, survey)
    while _strike_off(position, color, survey):
        pass
    for cell in range(CELLS):
        region = survey.region[cell]
        if region != PASS:
            is_clear = not survey.is_invaded[region]
            # With one inner point at most, an invader cannot make two eyes.
            is_safe = not survey.is_struck[region] and (is_clear or survey.inner[region] < 2)
            if is_safe or (is_clear and survey.owner[cell] == EMPTY):
                survey.owner[cell] = color
        elif position.color[cell] == color and survey.eyes[position.head[cell]] >= 2:
            survey.owner[cell] = color


@helper
def survey_area(position: Position, suicide: bool, survey: Survey) -> None:
    """Fill `survey.owner` as area counting does, but with stones in safe regions taken as dead."""
    for cell in range(CELLS):
        survey.owner[cell] = EMPTY
    for color in BLACK, WHITE:
        claim_area(position, color, suicide, survey)
    for cell in range(CELLS):
        if survey.owner[cell] == EMPTY and position.color[cell] != EDGE:
            survey.owner[cell] = position.color[cell]
