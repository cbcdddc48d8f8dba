"""A record and its review as plain data, from which the page draws without knowing any rules."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

import numpy as np

from goformer._support.naming import shared_name
from goformer.errors import GoformerError, RecordError
from goformer.records import Game, GameTree, Node
from goformer.records.formats.sgf import read_points
from goformer.review.annotation import working_copy
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Proceed
from goformer.review.mistakes import BANDS
from goformer.rules import Board, Color, Edit, to_vertex
from goformer.rules.handicap import star_points
from goformer.search.fight import is_problem

_EDITS = ("AB", "AW", "AE")  # in the order of an `Edit`
_TURNS = {"B": Color.BLACK, "1": Color.BLACK, "W": Color.WHITE, "2": Color.WHITE}


class Study:
    """A record, and the moves that were tried in it.

    Attributes:
        nodes: the record's in the order of the file, and then the tried ones. A node's place
            here is its id.

    Args:
        tried: for each move, the id of the node that it follows, and its vertex.
    """

    def __init__(self, record: Game | GameTree, tried: Sequence[tuple[int, str]] = ()) -> None:
        self.tree = working_copy(record)
        self.game, self.nodes = self.tree.game(), list(self.tree.nodes())
        self._main, self._recorded = self.tree.main_line(), len(self.nodes)
        for parent, vertex in tried:
            node = self.node(parent)
            if node is self._main[-1] and not node.children:
                Node(self.tree, node)  # or the tried move would become part of the game
            self.nodes += node.add_variation(vertex)

    @property
    def tried(self) -> dict[int, Node]:
        return dict(enumerate(self.nodes[self._recorded :], self._recorded))

    def node(self, number: int) -> Node:
        if not 0 <= number < len(self.nodes):
            raise GoformerError(f"the record has no node {number}")
        return self.nodes[number]

    def outline(self, proceed: Proceed = lambda: None) -> dict[str, Any]:
        """Each node has the `changes` that it makes to its parent's stones."""
        game, ids = self.game, {node: number for number, node in enumerate(self.nodes)}
        entries: dict[Node, dict[str, Any]] = {}
        handicap = set(self._main) - set(self.tree.move_nodes())  # some records play those stones
        waiting: list[tuple[Node, Board | None, int]] = [
            (self.tree.root, Board(game.size, rules=game.scoring_rules), 0)
        ]
        movers = self._next_movers()
        while waiting:
            proceed()
            node, board, number = waiting.pop()
            entry = {"parent": node.parent and ids[node.parent], "comment": node.comment}
            try:
                number += bool(node not in handicap and node.move)
                board = _step(node, board, entry, movers.get(node)) if board else None
            except GoformerError as error:
                board, entry["error"] = None, str(error)
            entries[node] = entry | {"number": number}
            children = [child for child in node.children if child in ids]
            for child in children:
                waiting.append((child, board.copy() if board and children[1:] else board, number))
        self._tie_to_positions(entries)
        return {
            "game": game.to_dict() | {"komi": game.scoring_komi},
            "terms": terms_of(game),
            "is_problem": is_problem(game),
            "event": self.tree.root.get("EV"),
            "named_rules": self.tree.root.get("RU"),
            **geometry(game.size),
            "nodes": [entries[node] for node in self.nodes],
            "recorded": self._recorded,
        }

    def _next_movers(self) -> dict[Node, str]:
        """For each node that a move follows in its line, the side that makes it."""
        movers: dict[Node, str] = {}
        for node in reversed(self.nodes):
            for child in node.children[:1]:
                if side := next((c for c in "BW" if c in child.properties), movers.get(child)):
                    movers[node] = side
        return movers

    def _tie_to_positions(self, entries: dict[Node, dict[str, Any]]) -> None:
        """A review has one position for each number of moves: that just before the next move."""
        later = None
        for entry in (entries[node] for node in reversed(self._main)):
            is_last = later is None or later["number"] != entry["number"]
            if is_last or (later and "position" in later and not later["changes"]):
                entry["position"] = entry["number"]
            entry["main"], later = True, entry


def terms_of(game: Game) -> dict[str, Any]:
    return game.terms._asdict() | {"rules": game.terms.rules.name}


def geometry(size: int) -> dict[str, Any]:
    vertices = [to_vertex(point, size) for point in range(size * size)]
    return {"vertices": vertices, "stars": star_points(size)}


def figures_of(position: PositionReview) -> dict[str, Any]:
    owners = position.ownership
    return {
        "black_lead": position.black_lead,
        "black_win_rate": position.black_win_rate,
        "best_line": position.best_line,
        "choices": [{"move": c.move, "probability": c.probability} for c in position.choices],
        "searched": position.searched,
        "status": position.status,
        "ending": position.ending and asdict(position.ending),
        "ownership": owners and [round(10 * owner) for owner in owners],  # in tenths, to be short
    }


def findings_of(review: Review) -> dict[str, Any]:
    return {
        "judge": shared_name(review.judge),
        "positions": list(map(figures_of, review.positions)),
        "mistakes": list(map(asdict, review.mistakes)),
        "summary": list(map(asdict, review.summary)),
        "bands": BANDS,
    }


def _step(node: Node, board: Board, entry: dict[str, Any], follows: str | None) -> Board:
    """Play `node`, and describe it in `entry`."""
    before, move = board.stones.ravel().copy(), node.move
    for is_move, names in groupby(_acts(node), lambda name: name not in _EDITS):
        if is_move and move:
            board.push(move.point, move.color)
        else:
            _edit(board, node, names)
    board.turn = _TURNS.get((node.get("PL") or "").strip().upper(), board.turn)
    after = board.stones.ravel()
    entry |= {
        "move": move and (move.color, to_vertex(move.point, board.size)),
        "changes": [(at, int(after[at])) for at in np.flatnonzero(after != before).tolist()],
        "captures": board.captures,
        "turn": follows or board.turn,
    }
    try:
        entry |= {"marks": node.marks, "labels": node.labels}
    except RecordError as error:
        entry["comment"] = f"{node.comment}\n\n(Marks are not shown: {error}.)".strip()
    return board


def _acts(node: Node) -> list[str]:
    return [name for name in node.properties if name in (*_EDITS, "B", "W")]


def _edit(board: Board, node: Node, names: Iterable[str]) -> None:
    last = {
        point: name
        for name in names
        for value in node.properties[name]
        for point in read_points(name, value.strip(), board.size)
    }
    groups = (tuple(point for point in last if last[point] == name) for name in _EDITS)
    board.replay((), [Edit(0, *groups)])
    if not board.moves:  # White starts against a handicap
        board.turn = Color.WHITE if board.stones.min() == 0 < board.stones.max() else Color.BLACK
