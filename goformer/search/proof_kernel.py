"""Proving the fate of an enclosed group, by depth-first proof-number search (Nagai, 2002).

Moves are played only in a zone, and the attacker's stones around it cannot be captured. The
defender wins once it has a chain that Benson's test calls alive, and loses once it has no room for
two eyes. One side must make progress: it may pass only in a ko, and loses by a repetition.

A position has two numbers: how many leaves must yet be settled to show that the side to move
`wins`, and how many to show that it `loses`. Zero is a proof.
"""

from typing import Any

import numpy as np

from goformer._support.jit import compiled, helper, inlined
from goformer.features.safe_area import SURVEY, claim_area
from goformer.rules.kernel import (
    CELLS,
    EDGE,
    EMPTY,
    KO,
    LEGAL,
    PASS,
    POSITION,
    RING,
    SIDES,
    STRIDE,
    Position,
    beside,
    head_of,
    key_after,
    liberties_of,
    opponent,
    play_once,
    pseudo_count,
    verdict,
)

MAX_ZONE, MAX_WALLS, MAX_PLIES = 64, 8, 120
UNDECIDED = EMPTY
_NEVER, _MOST = 1 << 30, 1 << 29
_LARGEST_SACRIFICE = 6
_SALTS = np.random.default_rng(32).integers(1, 2**63, size=(3, CELLS))

Question = Any
Ply = Any
QUESTION = np.dtype(
    [
        ("defender", np.int64),
        ("hurried", np.int64),  # the side that must make progress
        ("ko_winner", np.int64),  # the side that has ko threats
        ("zone_count", np.int64),
        ("wall_count", np.int64),
        ("zone", np.int64, MAX_ZONE),
        ("walls", np.int64, MAX_WALLS),  # a stone of each safe chain
        # Room to work in:
        ("is_safe", np.uint8, CELLS),
        ("may_be_eye", np.uint8, CELLS),
        ("survey", SURVEY),
    ],
    align=True,
)
PLY = np.dtype(
    [
        ("position", POSITION),
        ("threats", np.int64),
        ("key", np.int64),
        ("most_wins", np.int64),  # the search returns from here once a number reaches its limit
        ("most_loses", np.int64),
        ("count", np.int64),
        ("chosen", np.int64),
        ("moves", np.int64, MAX_ZONE + 1),
        ("wins", np.int64, MAX_ZONE + 1),  # for the side that answers each move
        ("loses", np.int64, MAX_ZONE + 1),
        ("keys", np.int64, MAX_ZONE + 1),
    ],
    align=True,
)
ENTRY = np.dtype([("key", np.int64), ("wins", np.int32), ("loses", np.int32)])


@helper
def _mark_safe(position: Position, question: Question) -> None:
    for number in range(question.zone_count):
        cell = question.zone[number]
        question.is_safe[cell] = False
        for wall in range(question.wall_count):
            question.is_safe[cell] |= position.head[cell] == position.head[question.walls[wall]]


@inlined
def _may_be_eye(position: Position, cell: int, question: Question) -> bool:
    if question.is_safe[cell]:
        return False
    if position.color[cell] == question.defender:  # it may yet be given up, and played under
        is_short = pseudo_count(liberties_of(position, cell)) <= 2
        if not is_short or position.length[position.head[cell]] > _LARGEST_SACRIFICE:
            return False
    corners, is_on_edge = 0, False
    for direction in range(8):
        other = beside(cell, RING[direction])
        if question.is_safe[other] and direction % 2 == 0:
            return False
        corners += question.is_safe[other]
        is_on_edge |= position.color[other] == EDGE
    return corners + is_on_edge < 2


@helper
def _has_room(position: Position, question: Question) -> bool:
    """Whether two points that are not neighbours may become eyes."""
    count = first = last = 0
    for number in range(question.zone_count):
        cell = question.zone[number]
        question.may_be_eye[cell] = _may_be_eye(position, cell, question)
        if question.may_be_eye[cell]:
            count, first, last = count + 1, first or cell, cell
    return count > 2 or (count == 2 and last - first not in (1, STRIDE))


@helper
def _is_alive(position: Position, question: Question) -> bool:
    narrow = 0  # Benson's test is slow, and seldom passed without two such points
    for number in range(question.zone_count):
        cell, others = question.zone[number], 0
        if question.may_be_eye[cell] and position.color[cell] != question.defender:
            for step in SIDES:
                color = position.color[beside(cell, step)]
                others += color != question.defender and color != EDGE
            narrow += 2 if others == 0 else others == 1
    if narrow < 4:
        return False
    claim_area(position, question.defender, False, question.survey)
    for number in range(question.zone_count):
        cell = question.zone[number]
        is_own = position.color[cell] == question.defender
        if is_own and question.survey.eyes[position.head[cell]] >= 2:
            return True
    return False


@helper
def _winner(position: Position, question: Question) -> int:
    _mark_safe(position, question)
    if not _has_room(position, question):
        return opponent(question.defender)
    if position.turn != question.defender and _is_alive(position, question):
        return question.defender
    return UNDECIDED


@inlined
def _key(stones: int, turn: int, ko: int, threats: int, question: Question) -> int:
    asked = 9 * turn + 3 * question.hurried + question.ko_winner
    return stones ^ _SALTS[0, asked] ^ _SALTS[1, ko] ^ _SALTS[2, threats]


@inlined
def _is_pointless(position: Position, cell: int, question: Question) -> bool:
    """The defender never fills an eye that one chain surrounds."""
    head = PASS
    for step in SIDES:
        other = beside(cell, step)
        if position.color[other] != EDGE:
            head = head or head_of(position, other)
            if position.color[other] != question.defender or head_of(position, other) != head:
                return False
    return position.turn == question.defender


@inlined
def _offer(ply: Ply, cell: int, key: int, doubt: int) -> None:
    ply.moves[ply.count], ply.keys[ply.count] = cell, key
    ply.wins[ply.count], ply.loses[ply.count] = 1, doubt
    ply.count += 1


@helper
def _list_moves(ply: Ply, spare: Ply, question: Question) -> None:
    position, turn = ply.position, ply.position.turn
    for number in range(question.zone_count):
        cell = question.zone[number]
        fault = verdict(position, cell, turn)
        retakes = fault == KO and turn == question.ko_winner and ply.threats > 0
        if retakes or (fault == LEGAL and not _is_pointless(position, cell, question)):
            ko = PASS
            if position.liberties[cell] == 0:  # only such a move can take a ko
                spare.position = position
                play_once(spare.position, cell, turn)
                ko = spare.position.ko
            stones = key_after(position, cell, turn)
            key = _key(stones, opponent(turn), ko, ply.threats - retakes, question)
            eyes = 2 * question.may_be_eye[cell]
            for step in SIDES:
                eyes += question.may_be_eye[beside(cell, step)]
            _offer(ply, cell, key, 2 if eyes >= 4 else 3 if eyes else 6)
    if turn != question.hurried or position.ko != PASS:
        _offer(ply, PASS, _key(position.key, opponent(turn), PASS, ply.threats, question), 4)


@helper
def _enter(plies: np.ndarray, depth: int, question: Question, table: np.ndarray) -> None:
    """List a position's moves, with what is known of them. Without moves, its side has lost."""
    ply = plies[depth]
    turn, ply.count = ply.position.turn, 0
    winner = _winner(ply.position, question)
    for earlier in range(depth % 2, depth, 2):
        if plies[earlier].key == ply.key:
            winner = opponent(question.hurried)
    if depth == MAX_PLIES - 2:
        winner = opponent(question.hurried)
    if winner == turn:
        _offer(ply, PASS, 0, 0)
        ply.wins[0] = _NEVER
    elif winner == UNDECIDED:
        _list_moves(ply, plies[depth + 1], question)
        for move in range(ply.count):
            entry = table[ply.keys[move] & (len(table) - 1)]
            if entry.key == ply.keys[move]:
                ply.wins[move], ply.loses[move] = entry.wins, entry.loses


@inlined
def _weigh(ply: Ply) -> tuple[int, int, int]:
    """Choose the most promising move. Returns the position's numbers, and the runner-up's."""
    wins = second = _NEVER
    loses = 0
    for move in range(ply.count):
        loses = min(loses + ply.wins[move], _MOST)
        if ply.loses[move] < wins:
            wins, second, ply.chosen = ply.loses[move], wins, move
        else:
            second = min(second, ply.loses[move])
    return wins, _NEVER if wins == 0 else loses, second


@compiled
def prove(plies: np.ndarray, questions: np.ndarray, table: np.ndarray, most_positions: int) -> int:
    """The winner from `plies[0]`, or UNDECIDED. `table` keeps the work for the next call."""
    question, root, depth = questions[0], plies[0], 0
    start = root.position
    root.key = _key(start.key, start.turn, start.ko, root.threats, question)
    root.most_wins = root.most_loses = _NEVER
    _enter(plies, 0, question, table)
    while True:
        ply = plies[depth]
        wins, loses, second = _weigh(ply)
        if wins >= ply.most_wins or loses >= ply.most_loses or most_positions <= 0:
            if depth == 0:
                return (
                    start.turn if wins == 0 else opponent(start.turn) if loses == 0 else UNDECIDED
                )
            entry = table[ply.key & (len(table) - 1)]
            entry.key, entry.wins, entry.loses = ply.key, wins, loses
            depth -= 1
            parent = plies[depth]
            parent.wins[parent.chosen], parent.loses[parent.chosen] = wins, loses
            continue
        after, cell = plies[depth + 1], ply.moves[ply.chosen]
        after.most_wins = ply.most_loses - loses + ply.wins[ply.chosen]
        after.most_loses = min(ply.most_wins, second + second // 2 + 2)  # slack saves coming back
        after.position, after.key = ply.position, ply.keys[ply.chosen]
        after.threats = ply.threats - (cell != PASS and cell == ply.position.ko)
        play_once(after.position, cell, ply.position.turn)
        depth, most_positions = depth + 1, most_positions - 1
        _enter(plies, depth, question, table)
