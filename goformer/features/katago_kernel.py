"""Version 7 of KataGo's inputs, compiled. *Own* is the side to move."""

from typing import Any

import numpy as np

from goformer._support.jit import compiled, helper
from goformer.features.capture_race import MAX_PLIES, PLY, is_chased_down, list_liberties
from goformer.features.lines import GROUP_TAX, NO_TAX, POSITIONAL, SIMPLE_KO, Terms
from goformer.features.safe_area import SURVEY, survey_area
from goformer.rules.kernel import (
    BLACK,
    CELLS,
    EMPTY,
    LEGAL,
    PASS,
    POSITION,
    SUICIDE,
    Position,
    cell_of,
    index_of,
    key_after,
    opponent,
    play_once,
    verdict,
)

# The first plane of each group. Planes 7, 8, 20 and 21 serve KataGo's own cleanup phases.
ON_BOARD, STONES, LIBERTIES, KO, LAST_MOVES, CHASED, CHASING_MOVES, AREA = 0, 1, 3, 6, 9, 14, 17, 18
NUM_PLANES, HISTORY = 22, 5
# The settings.
KOMI, SUPERKO, KO_KIND, ALLOWS_SUICIDE, TERRITORY, SEKI_TAXED, GROUPS_TAXED = 5, 6, 7, 8, 9, 10, 11
PASS_ENDS, BUTTON, KOMI_PARITY, NUM_SETTINGS = 14, 17, 18, 19
KOMI_UNIT = 20.0

Desk = Any
DESK = np.dtype(
    [
        ("was_taken", np.uint8, CELLS),
        ("survey", SURVEY),
    ],
    align=True,
)


def new_desk() -> tuple[np.ndarray, np.ndarray]:
    """Scratch space for one thread: 5 MB, of which only long ladders touch much."""
    return np.zeros(1, DESK), np.empty(MAX_PLIES, PLY)


@helper
def _stones(position: Position, plies: np.ndarray, planes: np.ndarray) -> None:
    for index in range(position.size**2):
        planes[ON_BOARD, index] = 1
        stone = cell_of(index, position.size)
        if position.color[stone] != EMPTY and position.head[stone] == stone:
            liberties = list_liberties(position, stone, 4, plies[0])
            _mark_chain(position, stone, planes[STONES + (position.color[stone] != position.turn)])
            if liberties < 4:
                _mark_chain(position, stone, planes[LIBERTIES + liberties - 1])


@helper
def _mark_chain(position: Position, head: int, plane: np.ndarray) -> None:
    stone = head
    for _ in range(position.length[head]):
        plane[index_of(stone, position.size)] = 1
        stone = np.int64(position.next[stone])  # type: ignore[assignment]


@helper
def _ladders(position: Position, age: int, plies: np.ndarray, planes: np.ndarray) -> None:
    """Mark the chains that can be chased down, and on the present board the ataris that do it."""
    start = plies[0]
    for index in range(position.size**2):
        stone = cell_of(index, position.size)
        if position.color[stone] == EMPTY or position.head[stone] != stone:
            continue
        liberties, caught = list_liberties(position, stone, 3, start), False
        attacker = opponent(position.color[stone])
        if liberties == 1:
            start.position = position
            caught = is_chased_down(plies, stone)
        elif liberties == 2:
            for atari in start.options[0], start.options[1]:
                if verdict(position, atari, attacker) == LEGAL:
                    start.position = position
                    play_once(start.position, atari, attacker)
                    if is_chased_down(plies, stone):
                        caught = True
                        if age == 0 and attacker == position.turn:
                            planes[CHASING_MOVES, index_of(atari, position.size)] = 1
        if caught:
            _mark_chain(position, stone, planes[CHASED + age])


@helper
def _superko(
    position: Position,
    terms: Terms,
    desk: Desk,
    keys: np.ndarray,
    turns: np.ndarray,
    plies: np.ndarray,
    plane: np.ndarray,
) -> None:
    """`keys` and `turns` describe each position so far."""
    for index in range(position.size**2):
        cell = cell_of(index, position.size)
        fault = verdict(position, cell, position.turn)
        if fault == LEGAL and desk.was_taken[cell]:
            key = key_after(position, cell, position.turn)
        elif fault == SUICIDE and terms.suicide:
            plies[0].position = position
            play_once(plies[0].position, cell, position.turn)
            key = plies[0].position.key
            if key == position.key:  # a single stone's suicide is illegal, but no ko
                continue
        else:
            continue
        for earlier in range(len(keys)):
            if keys[earlier] == key and (
                terms.ko_rule == POSITIONAL or turns[earlier] != position.turn
            ):
                plane[index] = 1


@helper
def _area(position: Position, suicide: bool, desk: Desk, planes: np.ndarray) -> None:
    survey_area(position, suicide, desk.survey)
    for index in range(position.size**2):
        owner = desk.survey.owner[cell_of(index, position.size)]
        if owner != EMPTY:
            planes[AREA + (owner != position.turn), index] = 1


@helper
def komi_after(
    terms: Terms, size: int, colors: np.ndarray, indices: np.ndarray, count: int
) -> float:
    """`area_komi` after `count` moves."""
    komi, has_button = terms.komi, terms.button
    for number in range(count if has_button or not terms.by_area else 0):
        sign = 1 if colors[number] == BLACK else -1
        if indices[number] < size * size:
            komi += 0 if terms.by_area else sign
        elif has_button:
            komi, has_button = komi - sign / 2, False
    return komi


@helper
def _settings(
    terms: Terms, size: int, colors: np.ndarray, indices: np.ndarray, count: int, row: np.ndarray
) -> int:
    """Returns how many of the last moves are shown."""
    area, history = size * size, 0
    while history < min(count, HISTORY) and colors[count - history] != colors[count - history - 1]:
        history += 1
    has_passed = count > 0 and indices[count - 1] == area
    is_over = has_passed and count > 1 and indices[count - 2] == area
    if has_passed and terms.by_area and (is_over or terms.removes_dead):
        history = 0  # or the network would expect a count with the dead stones left on the board
    else:
        row[PASS_ENDS] = has_passed
        history = min(history, 1) if is_over else history
    for age in range(history):
        row[age] = indices[count - 1 - age] == area

    komi = komi_after(terms, size, colors, indices, count)
    own = min(max(-komi if colors[count] == BLACK else komi, -area - 20), area + 20)
    row[KOMI] = own / KOMI_UNIT
    if terms.ko_rule != SIMPLE_KO:
        row[SUPERKO], row[KO_KIND] = 1, 0.5 if terms.ko_rule == POSITIONAL else -0.5
    row[ALLOWS_SUICIDE], row[TERRITORY] = terms.suicide, not terms.by_area
    row[SEKI_TAXED], row[GROUPS_TAXED] = terms.tax != NO_TAX, terms.tax == GROUP_TAX
    row[BUTTON] = terms.button
    for number in range(count if terms.button else 0):
        row[BUTTON] *= indices[number] < area
    if terms.by_area:  # a triangular wave that rises through zero at each komi that allows a draw
        row[KOMI_PARITY] = 0.5 - abs((own - area + 0.5) % 2 - 1)
    return history


@helper
def _replay(
    colors: np.ndarray,
    indices: np.ndarray,
    count: int,
    desk: Desk,
    recent: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Play on `recent[3]`. The position after n moves is kept as `recent[n % 3]`."""
    position = recent[3]
    for cell in range(CELLS):
        desk.was_taken[cell] = False
    for played in range(count):
        if count - played < 3:
            recent[played % 3] = position
        keys[played] = position.key
        play_once(position, cell_of(indices[played], position.size), colors[played])
        for taken in range(position.taken_count):
            desk.was_taken[position.taken[taken]] = True
    if position.turn != colors[count]:
        position.turn, position.ko = colors[count], PASS
    recent[count % 3], keys[count] = position, position.key


@compiled
def fill_inputs(
    starts: np.ndarray,
    all_terms: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    desks: np.ndarray,
    plies: np.ndarray,
    planes: np.ndarray,
    settings: np.ndarray,
    ladder_ages: int,
    area_with_suicide: bool,
) -> None:
    """Fill the zeroed `planes[n]` and `settings[n]` for each position of `Lines.arrays`."""
    desk, keys, recent = desks[0], np.empty(colors.shape[1], np.int64), np.empty(4, POSITION)
    for number, row in enumerate(rows):
        count, terms, moves, seen = counts[number], all_terms[row], indices[row], planes[number]
        recent[3] = starts[row]
        _replay(colors[row], moves, count, desk, recent, keys)
        position = recent[3]
        history = _settings(terms, position.size, colors[row], moves, count, settings[number])
        _stones(position, plies, seen)
        if position.ko != PASS:
            seen[KO, index_of(position.ko, position.size)] = 1
        if terms.ko_rule != SIMPLE_KO:
            _superko(position, terms, desk, keys[: count + 1], colors[row], plies, seen[KO])
        for age in range(history):
            if moves[count - 1 - age] < position.size**2:
                seen[LAST_MOVES + age, moves[count - 1 - age]] = 1
        for age in range(ladder_ages):
            _ladders(recent[(count - min(age, history)) % 3], age, plies, seen)
        if terms.by_area:
            _area(position, terms.suicide or area_with_suicide, desk, seen)
