"""Problems with known answers, from SGF as problem apps mark it, or from JSON lines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from goformer._support.files import StrPath
from goformer.errors import GoformerError, RecordError
from goformer.records.encoding import decode
from goformer.records.game import Game
from goformer.records.positions import position_of
from goformer.records.reading import read_trees
from goformer.records.tree import GameTree, Node
from goformer.rules import Color, to_index

_WRONG = re.compile(r"(?i)\bwrong\b|\bincorrect\b|\bnot (?:correct|right)\b|不正解|失[败敗]")
_RIGHT = re.compile(r"\bRIGHT\b|(?i:\bcorrect\b|^\s*right\s*(?:[!.:,]|$))|正解")
_JSON_KEYS = {"moves", "answers", "size", "komi", "rules", "id"}


@dataclass(frozen=True)
class Problem:
    """`answers` are the indices of the accepted moves in the final position of `game`."""

    game: Game
    answers: frozenset[int]


def read_problems(*paths: StrPath) -> Iterator[Problem]:
    """Those in records, folders and archives, and in `.jsonl` files."""
    for path in paths:
        if Path(path).suffix.lower() in (".jsonl", ".json", ".ndjson"):
            yield from _json_problems(Path(path))
        else:
            for tree in read_trees(path):
                yield from problems_in(tree)


def problems_in(tree: GameTree) -> list[Problem]:
    """One for each node at which the moves begin. A record may set up several side by side."""
    found, waiting = [], [tree.root]
    while waiting:
        node = waiting.pop()
        waiting += [child for child in reversed(node.children) if not child.move]
        if any(child.move for child in node.children):
            if not (right := right_moves(node)):
                raise RecordError(f"{tree.source}: every answer is marked as wrong")
            moves = [child.move for child in right if child.move]
            game = replace(node.game(), to_play=moves[0].color)
            found.append(Problem(game, frozenset(move.point for move in moves)))
    if not found:
        raise RecordError(f"{tree.source}: the problem has no answer")
    return found


def right_moves(node: Node) -> list[Node]:
    """The moves after `node` that are marked right; or else the first that is not marked wrong."""
    moves = [child for child in node.children if child.move]
    verdicts = [_verdict(child) for child in moves]
    right = [child for child, verdict in zip(moves, verdicts, strict=True) if verdict]
    return right or [c for c, verdict in zip(moves, verdicts, strict=True) if verdict is None][:1]


def with_right_line(game: Game, trees: Iterator[GameTree]) -> Game:
    """`game`; but of a problem, a line that is not marked wrong, as far as there is one.

    Only for a problem are `trees` read on, up to its own.
    """
    may_be_problem = game.setup_black and game.setup_white and game.moves and not game.result
    if not may_be_problem:
        return game
    tree = next((each for each in trees if each.source == game.source), None)
    if not tree:
        return game
    node = tree.move_nodes()[0].parent or tree.root
    while node.children:
        is_solver = any(c.move and c.move.color == game.moves[0].color for c in node.children)
        if not (right := right_moves(node) or ([] if is_solver else node.children)):
            break
        node = right[0]
    return node.game()


def _verdict(first: Node) -> bool | None:
    """A line is right if it can reach a mark that says so, and wrong if all of it reaches one."""
    assert first.move
    verdicts: dict[Node, bool | None] = {}
    below, waiting = [], [first]
    while waiting:
        below.append(node := waiting.pop())
        waiting += node.children
    for node in reversed(below):
        is_solvers, later = (
            first.move.color in node.properties,
            [verdicts[c] for c in node.children],
        )
        if _WRONG.search(node.comment) or (is_solvers and "BM" in node.properties):
            verdicts[node] = False
        elif _RIGHT.search(node.comment) or (is_solvers and "TE" in node.properties) or any(later):
            verdicts[node] = True
        else:
            verdicts[node] = False if later and None not in later else None
    return verdicts[first]


def _json_problems(path: Path) -> Iterator[Problem]:
    for number, line in enumerate(decode(path.read_bytes()).lstrip("\ufeff").splitlines(), 1):
        try:
            if line.strip():
                yield _json_problem(json.loads(line), f"{path}:{number}")
        except (GoformerError, ValueError, TypeError, AttributeError) as error:
            raise RecordError(f"{path}: line {number}: {error}") from None


def _json_problem(fields: object, source: str) -> Problem:
    if not isinstance(fields, dict) or "moves" not in fields or not fields.get("answers"):
        raise GoformerError('a problem is such as {"moves": ["Q16"], "answers": ["D4"]}')
    if unknown := fields.keys() - _JSON_KEYS - {"to_play"}:
        raise GoformerError(
            f"{min(unknown)} is not one of {', '.join(sorted(_JSON_KEYS))}, to_play"
        )
    lists = fields["moves"], fields["answers"]
    moves, answers = (each.split() if isinstance(each, str) else each for each in lists)
    game = position_of(moves, fields.get("size", 19)).under(fields.get("rules"), fields.get("komi"))
    turn = Color(fields["to_play"]) if "to_play" in fields else None
    points = frozenset(to_index(answer, game.size) for answer in answers)
    return Problem(replace(game, source=source, to_play=turn), points)
