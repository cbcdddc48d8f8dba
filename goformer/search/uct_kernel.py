"""UCT with RAVE and priors, compiled. Threads share one array of nodes and take no locks.

A visit is counted on the way down and its win on the way up, so a playout in flight reads as a
loss and steers other threads elsewhere. Visits, wins and the claim to expand a node are atomic;
a lost RAVE update does no harm.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from goformer._support.jit import compiled, helper, inlined
from goformer.rules.kernel import BLACK, CELLS, PASS, beside, opponent
from goformer.search.playout_kernel import Worker, advance, finish, restart
from goformer.search.prior_kernel import weigh_moves

Node = Any
Tree = Any

NODE = np.dtype(
    [
        ("visits", np.int32),
        ("half_wins", np.int32),  # of the side that moved into this node; a draw is one half
        ("rave_visits", np.float32),
        ("rave_wins", np.float32),
        ("prior", np.float32),
        ("parent", np.int32),
        ("children", np.int32),  # index of the first; 0 until all are written
        ("claims", np.int32),  # the thread that raises this from 0 expands the node
        ("child_count", np.uint16),
        ("cell", np.uint16),
    ],
    align=True,
)
MAX_REQUESTS = 64
TREE = np.dtype(
    [
        ("used", np.int32),  # nodes handed out; node 0 is the root
        ("komi", np.float64),
        ("exploration", np.float64),
        ("expand_after", np.int64),  # visits that a leaf needs before it gets children
        ("max_requests", np.int64),  # leaves that one call may leave to outside priors, or 0
        ("waits", np.int64),  # whether a call returns as soon as it has a request
    ],
    align=True,
)

_RAVE_EQUIVALENCE = 2500.0  # visits at which RAVE and the node's own mean count the same
_PRIOR_VISITS = 16.0  # RAVE starts from this many imagined visits, won in line with the prior
_MAX_DEPTH = 200


def _atomic_adder(field: str) -> Any:
    """A compiled `record.field += amount` for an int32, which returns the value before."""

    @intrinsic
    def add(_: Any, record: Any, amount: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            offset = context.get_constant(types.intp, record.offset(field))
            start = builder.bitcast(arguments[0], context.get_value_type(types.voidptr))
            value = context.cast(builder, arguments[1], signature.args[1], types.int32)
            address = builder.bitcast(builder.gep(start, [offset]), value.type.as_pointer())
            return builder.atomic_rmw("add", address, value, "acq_rel")

        return types.int32(record, amount), generate

    return add


_add_visits, _add_half_wins = _atomic_adder("visits"), _atomic_adder("half_wins")
_add_claims, _add_children = _atomic_adder("claims"), _atomic_adder("children")
_add_used = _atomic_adder("used")


@helper
def _select(nodes: np.ndarray, parent: Node, first: int, exploration: float) -> int:
    bonus = np.float32(exploration * np.sqrt(parent.visits))
    best, best_score = first, np.float32(-1)
    for index in range(first, first + parent.child_count):
        child = nodes[np.uint32(index)]
        visits, rave = np.float32(child.visits), child.rave_visits
        # Silver's schedule, as a weighted mean in which RAVE's visits saturate.
        discount = np.float32(1) / (np.float32(1) + rave * np.float32(1 / _RAVE_EQUIVALENCE))
        wins = np.float32(0.5) * np.float32(child.half_wins) + child.rave_wins * discount
        score = wins / (visits + rave * discount) + bonus * child.prior / (visits + np.float32(1))
        if score > best_score:
            best, best_score = index, score
    return best


@helper
def _add_moves(tree: Tree, nodes: np.ndarray, parent: int, priors: np.ndarray) -> None:
    """Give `parent` a child for each cell with a positive prior, if there is room."""
    count, total = 0, 0.0
    for cell in range(CELLS):
        count += priors[cell] > 0
        total += priors[cell]
    if tree.used + count > len(nodes):
        return
    index = first = _add_used(tree, count)
    if first + count > len(nodes):  # another thread took the room
        return
    for cell in range(CELLS):
        if priors[cell] > 0:
            child, prior = nodes[index], priors[cell] / total
            hope = min(max(0.5 + 0.12 * np.log(prior * count), 0.05), 0.95)
            child.visits = child.half_wins = child.children = child.claims = child.child_count = 0
            child.rave_visits, child.rave_wins = _PRIOR_VISITS, _PRIOR_VISITS * hope
            child.prior, child.parent, child.cell = prior, parent, cell
            index += 1
    nodes[parent].child_count = count
    _add_children(nodes[parent], first)


@inlined
def _learn(nodes: np.ndarray, worker: Worker, leaf: int, depth: int, mover: int, won: int) -> None:
    """Pass a result up from `leaf`, into which `mover` moved and for whom it is `won` halves."""
    for cell in range(CELLS):
        worker.first_mover[cell] = 0
    for ply in range(worker.move_count - 1, depth - 1, -1):
        worker.first_mover[worker.moves[ply]] = mover if (ply - depth) % 2 else opponent(mover)
    while True:
        node = nodes[leaf]
        _add_half_wins(node, won)
        if leaf == 0:
            return
        worker.first_mover[node.cell] = mover
        worker.first_mover[PASS] = mover if node.cell == PASS else 0
        leaf = node.parent
        first, reward = nodes[leaf].children, np.float32(0.5 * won)
        for index in range(first, first + nodes[leaf].child_count):
            sibling = nodes[np.uint32(index)]
            played = np.float32(worker.first_mover[sibling.cell] == mover)
            sibling.rave_visits += played
            sibling.rave_wins += played * reward
        mover, won = opponent(mover), 2 - won


@compiled
def simulate(
    trees: np.ndarray,
    nodes: np.ndarray,
    workers: np.ndarray,
    starts: np.ndarray,
    policies: np.ndarray,
    plies: np.ndarray,
    playouts: int,
    requests: np.ndarray,
) -> tuple[int, int]:
    """Run up to `playouts`. Returns how many, and how many leaves in `requests` want priors."""
    tree, worker, tables = trees[0], workers[0], policies[0]
    position = worker.playout.position
    asked = 0
    for done in range(playouts):
        if asked and tree.waits:
            return done, asked
        restart(worker, starts[0])
        index = depth = 0
        while True:
            node = nodes[index]
            visits = _add_visits(node, 1)
            if node.children == 0:
                is_open = position.passes < 2 and depth < min(_MAX_DEPTH, 2 * position.size**2)
                has_room = tree.max_requests == 0 or asked < tree.max_requests
                if visits < tree.expand_after or not is_open or not has_room:
                    break
                if _add_claims(node, 1) > 0:
                    break
                if tree.max_requests:
                    requests[asked] = index
                    asked += 1
                    break
                weigh_moves(worker, tables, plies, starts[0].position.last)
                _add_moves(tree, nodes, index, worker.chance)
                if node.children == 0:
                    break
            index = _select(nodes, node, _add_children(node, 0), tree.exploration)
            advance(worker, tables, beside(nodes[index].cell, 0))
            depth += 1
        mover = opponent(position.turn)
        lead = finish(worker, tables) - tree.komi
        for_black = 2 if lead > 0 else 0 if lead < 0 else 1
        _learn(nodes, worker, index, depth, mover, for_black if mover == BLACK else 2 - for_black)
    return playouts, asked


@compiled
def expand(trees: np.ndarray, nodes: np.ndarray, parent: int, priors: np.ndarray) -> None:
    """Give `parent` its children, from `priors` by cell."""
    _add_moves(trees[0], nodes, parent, priors)


@compiled
def copy_subtree(nodes: np.ndarray, root: int, target: np.ndarray) -> int:
    """Copy the nodes under `root` to the start of `target`, breadth first. Returns their number."""
    target[0] = nodes[root]
    index, used = 0, 1
    while index < used:
        node = target[index]
        first, node.claims = node.children, 0
        if first:
            node.children, node.claims = used, 1
            for child in range(first, first + node.child_count):
                target[used] = nodes[child]
                target[used].parent = index
                used += 1
        index += 1
    return used
