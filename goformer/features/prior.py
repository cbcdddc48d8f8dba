"""What the tree's prior sees of a move: patterns wider than 3×3, and the fights that it joins.

Each feature is a few small numbers, hashed to one of `PRIOR_SIZE` weights. Checkpoints store the
weights by that hash, so any change here needs a new format version.
"""

from typing import Any

import numpy as np

from goformer._support.jit import helper, inlined
from goformer.features.capture_race import color_at, is_chased_down, list_liberties
from goformer.rules.kernel import (
    CELLS,
    EMPTY,
    LEGAL,
    MAX_SIZE,
    PASS,
    SIDES,
    STRIDE,
    Position,
    beside,
    cell_of,
    head_of,
    in_atari,
    is_first_contact,
    opponent,
    play_once,
    verdict,
)

Survey = Any

_BITS = 18
PRIOR_SIZE, MAX_FEATURES = 2**_BITS, 80
_MARGIN, _WIDTH = 3, 32  # of the grids, in which no pattern needs a bounds check
_GRID = _WIDTH * (MAX_SIZE + 2 * _MARGIN)
_OFF, _OWN, _ENEMY = 1, 2, 3
_MANY, _FAR = 5, 5  # more liberties, or a greater distance to a stone, count as this


def _turned(*patterns: tuple[tuple[int, int], ...]) -> np.ndarray:
    """`[patterns, 8, points]`: steps in the grids, under each symmetry."""
    rows, columns = np.moveaxis(np.array(patterns), 2, 0)
    signs = (1, 1), (1, -1), (-1, 1), (-1, -1)
    pairs = (rows, columns), (columns, rows)
    return np.stack([a * y * _WIDTH + b * x for y, x in pairs for a, b in signs], axis=1)


# Overlapping windows of eight points can be learned from few games. One wide pattern cannot.
_WINDOWS = _turned(
    ((0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2)),
    ((0, -1), (0, 1), (0, 2), (1, -1), (1, 0), (1, 1), (1, 2), (-1, 0)),
    ((0, -1), (0, 1), (1, -1), (1, 0), (1, 1), (2, -1), (2, 0), (2, 1)),
    ((0, 1), (0, 2), (0, 3), (1, 1), (1, 2), (1, 3), (-1, 1), (-1, 2)),
)
_WINDOWS_WITH_LIBERTIES = _turned(
    ((0, 1), (1, 1), (1, 0), (0, 2), (1, 2)), ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1))
)
_AROUND = _turned(((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)))[0]
_AXES = _turned(((1, 0), (0, 1)))[0]

SURVEY = np.dtype(
    [
        ("stage", np.int64),
        ("count", np.int64),
        ("found", np.int32, MAX_FEATURES),  # the last described move's features; never 0
        ("color", np.uint8, _GRID),
        ("state", np.uint8, _GRID),  # colour and liberties
        ("distance", np.uint8, (2, _GRID)),  # to the nearest own stone, and enemy stone
        ("liberties", np.uint8, CELLS),  # at a chain's head
        ("weakest_foe", np.uint8, CELLS),  # the fewest liberties of the chains that it touches
        ("is_doomed", np.uint8, CELLS),  # an own chain that ataris would chase down
    ],
    align=True,
)


@inlined
def _spot(cell: int) -> int:
    return ((cell // STRIDE + _MARGIN - 1) * _WIDTH + cell % STRIDE + _MARGIN - 1) & 1023


@inlined
def _note(survey: Survey, family: int, value: int) -> None:
    mixed = np.uint64(value * 64 + family) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    survey.found[survey.count & 127] = max(np.int64(mixed >> np.uint64(64 - _BITS)), np.int64(1))
    survey.count += 1


@inlined
def _read(grid: np.ndarray, spot: int, steps: np.ndarray) -> int:
    code = 0
    for step in steps:
        code = code * 16 + grid[(spot + step) & 1023]
    return code


@helper
def _can_be_chased(position: Position, stone: int, plies: np.ndarray) -> bool:
    """Whether either atari on a chain of two liberties captures it."""
    list_liberties(position, stone, 2, plies[0])
    attacker = opponent(color_at(position, stone))
    for cell in (plies[0].options[0], plies[0].options[1]):
        if verdict(position, cell, attacker) == LEGAL:
            plies[0].position = position
            play_once(plies[0].position, cell, attacker)
            if is_chased_down(plies, stone):
                return True
    return False


@helper
def survey_board(survey: Survey, position: Position, plies: np.ndarray) -> None:
    """Work out what all moves of the side to move share."""
    size, stones = position.size, 0
    for spot in range(_GRID):
        survey.color[spot] = survey.state[spot] = _OFF
        survey.distance[0, spot] = survey.distance[1, spot] = _FAR
    for index in range(size * size):
        cell = cell_of(index, size)
        if position.color[cell] != EMPTY and head_of(position, cell) == cell:
            survey.liberties[cell] = list_liberties(position, cell, _MANY, plies[0])
            survey.weakest_foe[cell] = _MANY
            is_short = position.color[cell] == position.turn and survey.liberties[cell] == 2
            survey.is_doomed[cell] = is_short and _can_be_chased(position, cell, plies)
    for index in range(size * size):
        cell = cell_of(index, size)
        spot, color, head = _spot(cell), position.color[cell], head_of(position, cell)
        survey.color[spot] = survey.state[spot] = 0
        if color != EMPTY:
            stones += 1
            side = np.int64(color != position.turn)
            survey.color[spot], survey.distance[side, spot] = _OWN + side, 0
            survey.state[spot] = 2 * min(survey.liberties[head], 4) + side
            for step in SIDES:
                if position.color[beside(cell, step)] == opponent(color):
                    foe = survey.liberties[head_of(position, beside(cell, step))]
                    survey.weakest_foe[head] = min(survey.weakest_foe[head], foe)
    for way in (1, -1):
        for index in range(size * size):
            spot = _spot(cell_of(index if way > 0 else size * size - 1 - index, size))
            for steps in (survey.distance[0], survey.distance[1]):
                steps[spot] = min(
                    steps[spot], steps[spot - way] + 1, steps[spot - way * _WIDTH] + 1
                )
    survey.stage = min(int(7 * np.sqrt(stones / size**2)), 5) * 3 + (size > 10) + (size > 14)


@inlined
def _gap(cell: int, other: int) -> int:
    """The longer and the shorter side of the box between two cells, in one number."""
    if other == PASS:
        return 0
    rows, columns = abs(cell // STRIDE - other // STRIDE), abs(cell % STRIDE - other % STRIDE)
    return 8 * min(max(rows, columns), 7) + min(rows, columns, 4)


@helper
def _describe_fight(survey: Survey, position: Position, cell: int, plies: np.ndarray) -> int:
    """Note what the move does to each chain that it touches. Returns its outcome, in brief."""
    color, trial, is_tight = position.turn, plies[len(plies) - 1], position.liberties[cell] == 0
    sides = 0
    for step in SIDES:
        is_tight |= position.color[beside(cell, step)] % 3 != 0
        sides += position.color[beside(cell, step)] == EMPTY
    if not is_tight:
        return sides
    after = trial.position
    trial.position = position
    play_once(after, cell, color)
    liberties = list_liberties(after, cell, _MANY, trial)
    is_doomed = liberties == 2 and _can_be_chased(after, cell, plies)
    outcome = (liberties * 2 + is_doomed) * 4 + min(after.taken_count, 3)
    worst, joined, cut = _MANY, 0, 0
    for side in range(4):
        stone = beside(cell, SIDES[side])
        if position.color[stone] % 3 == 0 or not is_first_contact(position, cell, side):
            continue
        head, is_own = head_of(position, stone), position.color[stone] == color
        before, fate = survey.liberties[head], survey.is_doomed[head] > 0
        if is_own:
            worst, joined = min(worst, before), joined + 1
        else:
            cut += 1
            if before == 2 and in_atari(after, stone):
                plies[0].position = after
                fate = is_chased_down(plies, stone)
        chain = (before * 2 + is_own) * 2 + fate
        is_last = head == head_of(position, position.last)
        _note(survey, 20, (chain * 8 + min(position.length[head], 6)) * 64 + outcome)
        _note(survey, 21, ((chain * 8 + survey.weakest_foe[head]) * 2 + is_last) * 64 + outcome)
    length = min(after.length[head_of(after, cell)], 7)
    _note(survey, 22, ((outcome * 8 + length) * 2 + (after.ko != PASS)) * 2 + (position.ko != PASS))
    _note(survey, 23, ((outcome * 8 + worst) * 8 + joined) * 8 + cut)
    return 8 + outcome


@helper
def describe_move(
    survey: Survey, position: Position, cell: int, before_last: int, plies: np.ndarray
) -> None:
    """Put the features of a legal move in `survey.found`, after `survey_board`."""
    survey.count, spot, last = 0, _spot(cell), position.last
    for turn in range(8):
        for family in range(len(_WINDOWS)):
            _note(survey, family, _read(survey.color, spot, _WINDOWS[family, turn]))
        for family in range(len(_WINDOWS_WITH_LIBERTIES)):
            code = _read(survey.state, spot, _WINDOWS_WITH_LIBERTIES[family, turn])
            _note(survey, 8 + family, code)

    gap, earlier_gap, shape, answer = _gap(cell, last), _gap(cell, before_last), 2**62, 2**62
    for turn in range(8):
        code = _read(survey.color, spot, _AROUND[turn])
        shape = min(shape, code)
        shorter, longer = _AXES[turn]
        if 0 < gap < 32 and spot + gap // 8 * longer + gap % 8 * shorter == _spot(last):
            answer = min(answer, code)
    if answer < 2**62:
        _note(survey, 10, answer * 64 + gap)
    row, column, size = cell // STRIDE, cell % STRIDE, position.size
    row, column = min(row, size + 1 - row, 7), min(column, size + 1 - column, 7)
    line, stage = min(row, column), survey.stage
    nearness = survey.distance[0, spot] * 8 + survey.distance[1, spot]
    outcome = _describe_fight(survey, position, cell, plies)
    _note(survey, 11, shape * 4 + min(line, 3))
    _note(survey, 12, ((line * 8 + max(row, column)) * 32 + stage) * 2 + (nearness == 9 * _FAR))
    _note(survey, 13, (nearness * 8 + min(line, 5)) * 32 + stage)
    _note(survey, 14, (nearness * 8 + line) * 8 + max(row, column))
    _note(survey, 15, gap * 32 + stage)
    _note(survey, 16, gap * 64 + earlier_gap)
    _note(survey, 17, (gap * 8 + min(line, 5)) * 64 + nearness)
    _note(survey, 18, gap * 64 + outcome)
    _note(survey, 19, outcome * 32 + stage)
