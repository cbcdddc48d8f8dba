"""One search tree for each of many games, compiled. Every simulation adds one leaf to each tree.

Node 0 of a tree is its root. A node's totals are from Black's side, and count its own first look.
"""

from typing import Any

import numpy as np

from goformer._support.jit import compiled, helper, inlined
from goformer.features.katago_kernel import komi_after
from goformer.features.lines import Terms
from goformer.features.safe_area import SURVEY, survey_area
from goformer.rules.kernel import (
    BLACK,
    EDGE,
    EMPTY,
    LEGAL,
    POSITION,
    RING,
    SIDES,
    WHITE,
    Position,
    beside,
    cell_of,
    in_atari,
    opponent,
    play_once,
    pseudo_count,
    verdict,
)

Node = Any
NODE = np.dtype(
    [
        ("visits", np.float64),
        ("wins", np.float64),
        ("leads", np.float64),
        ("first_wins", np.float64),
        ("first_lead", np.float64),
        ("parent", np.int64),
        ("is_over", np.bool_),
    ],
    align=True,
)
Tree = Any
TREE = np.dtype(
    [
        ("root", POSITION),
        ("played", np.int64),  # moves of the line before the root
        ("used", np.int64),  # nodes; the last one is the leaf that awaits the network
        ("depth", np.int64),  # of that leaf
        ("to_the_end", np.bool_),  # see `allowed_moves`
    ],
    align=True,
)
NO_CHILD = 0

LEAD_WEIGHT, LEAD_SPREAD = 0.25, 0.75  # beside a win rate from -1 to 1; in widths of the board
UNTRIED_PENALTY = 0.2  # times the root of the priors already tried
_EXPLORATION = 1.1
_GUMBEL_VISITS, _GUMBEL_SCALE, _LEAST_RANGE = 50.0, 0.1, 0.2


@helper
def _is_own_eye(position: Position, cell: int, color: int) -> bool:
    for step in SIDES:
        there = position.color[beside(cell, step)]
        if there != EDGE and (there != color or in_atari(position, beside(cell, step))):
            return False
    spoiled = at_edge = 0
    for corner in range(1, 8, 2):
        there = position.color[beside(cell, RING[corner])]
        spoiled += there == opponent(color)
        at_edge |= there == EDGE
    return spoiled + at_edge < 2


@helper
def _is_safe(position: Position, cell: int, spare: np.ndarray) -> bool:
    if pseudo_count(position.liberties[cell]) > 1:
        return True
    spare[0] = position
    play_once(spare[0], cell, position.turn)
    return spare[0].taken_count > 0 or not in_atari(spare[0], cell)


@helper
def allowed_moves(
    position: Position, to_the_end: bool, spare: np.ndarray, mask: np.ndarray
) -> None:
    """Zero the entries of `mask` that are no moves to try.

    A game that is played `to_the_end` needs no judge of dead stones: nobody fills an eye, and
    nobody passes while there is a move that is no self-atari.
    """
    area, may_pass = position.size**2, True
    for index in range(area):
        cell = cell_of(index, position.size)
        if verdict(position, cell, position.turn) != LEGAL or (
            to_the_end and _is_own_eye(position, cell, position.turn)
        ):
            mask[index] = 0
        elif to_the_end and may_pass and mask[index] > 0:
            may_pass = not _is_safe(position, cell, spare)
    mask[area] *= may_pass


@inlined
def _worth(node: Node, sign: float, par: float, size: int) -> float:
    lead = (node.leads / node.visits - par) / (LEAD_SPREAD * size)
    return sign * (2 * node.wins / node.visits - 1 + LEAD_WEIGHT * np.arctan(lead))


@helper
def _puct(
    nodes: np.ndarray, at: int, priors: np.ndarray, children: np.ndarray, sign: float, size: int
) -> int:
    par, weight = nodes[0].first_lead, _EXPLORATION * np.sqrt(nodes[at].visits)
    best, best_score, tried, fresh = -1, -np.inf, 0.0, -1
    for move in range(len(priors)):
        if children[move] != NO_CHILD:
            child = nodes[children[move]]
            score = _worth(child, sign, par, size) + weight * priors[move] / (1 + child.visits)
            tried += priors[move]
            if score > best_score:
                best, best_score = move, score
        elif priors[move] > 0 and (fresh < 0 or priors[move] > priors[fresh]):
            fresh = move
    usual = _worth(nodes[at], sign, par, size) - UNTRIED_PENALTY * np.sqrt(tried)
    return fresh if fresh >= 0 and usual + weight * priors[fresh] > best_score else best


@helper
def _bonuses(
    nodes: np.ndarray,
    priors: np.ndarray,
    children: np.ndarray,
    sign: float,
    size: int,
    out: np.ndarray,
) -> None:
    """What the search adds to each root move's logit (Danihelka and others, 2022).

    An untried move gets the root's own worth, mixed with that of the tried ones.
    """
    root, mass, weighted, most = nodes[0], 1e-30, 0.0, 0.0
    own = sign * (2 * root.first_wins - 1)
    for move in range(len(priors)):
        if children[move] != NO_CHILD:
            out[move] = _worth(nodes[children[move]], sign, root.first_lead, size)
            mass += priors[move]
            weighted += priors[move] * out[move]
            most = max(most, nodes[children[move]].visits)
    low = high = mixed = (own + (root.visits - 1) * weighted / mass) / root.visits
    for move in range(len(priors)):
        if children[move] == NO_CHILD:
            out[move] = mixed
        low, high = min(low, out[move]), max(high, out[move])
    scale = (_GUMBEL_VISITS + most) * _GUMBEL_SCALE / max(high - low, _LEAST_RANGE)
    for move in range(len(priors)):
        out[move] = scale * (out[move] - high)


@helper
def _halving(
    nodes: np.ndarray, children: np.ndarray, drawn: np.ndarray, bonuses: np.ndarray, visits: int
) -> int:
    """The best of the moves with this many visits, by their `drawn` logits and their bonuses."""
    best, best_score = -1, -np.inf
    for move in range(len(drawn)):
        seen = 0.0 if children[move] == NO_CHILD else nodes[children[move]].visits
        if seen == visits and drawn[move] + bonuses[move] > best_score:
            best, best_score = move, drawn[move] + bonuses[move]
    return best


@helper
def _record(nodes: np.ndarray, at: int) -> None:
    wins, lead = nodes[at].first_wins, nodes[at].first_lead
    while at >= 0:
        nodes[at].visits += 1
        nodes[at].wins += wins
        nodes[at].leads += lead
        at = nodes[at].parent


@helper
def _area_lead(position: Position, terms: Terms, survey: Any) -> float:
    survey_area(position, terms.suicide, survey)
    lead = 0.0
    for index in range(position.size**2):
        owner = survey.owner[cell_of(index, position.size)]
        lead += 0 if owner == EMPTY else -1 if owner == WHITE else 1
    return lead


@compiled
def plant(
    trees: np.ndarray,
    starts: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    priors: np.ndarray,
) -> None:
    """Set each root's position, and zero the `priors[game]` of the moves that it may not try."""
    spare = np.empty(1, POSITION)
    for game in range(len(trees)):
        tree = trees[game]
        tree.root, tree.used = starts[game], 1
        root = tree.root
        for number in range(tree.played):
            play_once(root, cell_of(indices[game, number], root.size), colors[game, number])
        if root.turn != colors[game, tree.played]:
            root.turn, root.ko = colors[game, tree.played], 0
        root.passes = min(root.passes, 1)  # a game may be resumed after two
        allowed_moves(root, tree.to_the_end, spare, priors[game])


@compiled
def descend(
    trees: np.ndarray,
    nodes: np.ndarray,
    priors: np.ndarray,
    children: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    games: np.ndarray,
    drawn: np.ndarray,
    considered: np.ndarray,
) -> np.ndarray:
    """Walk down each of `games`, writing the moves into its line. Returns those with a new leaf.

    The root takes a move with `considered[game]` visits by its `drawn` logits; or if that is
    negative, chooses by PUCT as the other nodes do.
    """
    waiting, count, bonuses = np.empty(len(games), np.int64), 0, np.empty(priors.shape[2])
    for game in games:
        tree, own, size = trees[game], nodes[game], trees[game].root.size
        at, ply = 0, tree.played
        while not own[at].is_over:
            sign, move = 1.0 if colors[game, ply] == BLACK else -1.0, -1
            if at == 0 and considered[game] >= 0:
                _bonuses(own, priors[game, 0], children[game, 0], sign, size, bonuses)
                move = _halving(own, children[game, 0], drawn[game], bonuses, considered[game])
            if move < 0:
                move = _puct(own, at, priors[game, at], children[game, at], sign, size)
            indices[game, ply], colors[game, ply + 1] = move, opponent(colors[game, ply])
            ply += 1
            if children[game, at, move] == NO_CHILD:
                children[game, at, move], own[tree.used].parent = tree.used, at
                tree.used, tree.depth = tree.used + 1, ply - tree.played
                waiting[count], count = game, count + 1
                break
            at = children[game, at, move]
        else:
            _record(own, at)
    return waiting[:count]


@compiled
def expand(
    trees: np.ndarray,
    nodes: np.ndarray,
    priors: np.ndarray,
    terms: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    games: np.ndarray,
    chances: np.ndarray,
    black_win_rates: np.ndarray,
    black_leads: np.ndarray,
) -> None:
    """Give the new leaf of each of `games` the network's answers, and pass them up the tree."""
    scratch, surveys = np.empty(2, POSITION), np.empty(1, SURVEY)
    for number, game in enumerate(games):
        tree = trees[game]
        at, end = tree.used - 1, tree.played + tree.depth
        scratch[1] = tree.root
        position, leaf, own = scratch[1], nodes[game, at], priors[game, at]
        for ply in range(tree.played, end):
            play_once(position, cell_of(indices[game, ply], position.size), colors[game, ply])
        leaf.first_wins, leaf.first_lead = black_win_rates[number], black_leads[number]
        leaf.is_over = position.passes >= 2
        if leaf.is_over and (tree.to_the_end or not terms[game].removes_dead):
            komi = komi_after(terms[game], position.size, colors[game], indices[game], end)
            leaf.first_lead = _area_lead(position, terms[game], surveys[0]) - komi
            leaf.first_wins = (1 + np.sign(leaf.first_lead)) / 2
        for move in range(len(own)):
            own[move] = chances[number, move] + 1e-12
        allowed_moves(position, tree.to_the_end, scratch, own)
        own *= 1 / own.sum()
        _record(nodes[game], at)


@compiled
def root_bonuses(
    trees: np.ndarray, nodes: np.ndarray, priors: np.ndarray, children: np.ndarray
) -> np.ndarray:
    bonuses = np.empty((len(trees), priors.shape[2]))
    for game in range(len(trees)):
        root = trees[game].root
        sign = 1.0 if root.turn == BLACK else -1.0
        _bonuses(nodes[game], priors[game, 0], children[game, 0], sign, root.size, bonuses[game])
    return bonuses
