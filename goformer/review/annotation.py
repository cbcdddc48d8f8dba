"""Writing a review into its record. Only an earlier review of ours is changed or removed."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goformer._support.naming import shared_name
from goformer.errors import RecordError
from goformer.records import Game, GameTree, Node
from goformer.records.formats.sgf import point_name, read_points
from goformer.review.earlier_review import ADDED, MARKS, remove_review
from goformer.rules import Color, Move, to_index
from goformer.rules.rule_sets import result_of

if TYPE_CHECKING:
    from goformer.review.findings import PositionReview, Review
    from goformer.review.mistakes import Mistake

_VERDICTS = {"BM", "DO", "IT", "TE"}  # SGF allows a move one of these
_SHAPES = {"CR", "MA", "SQ", "TR"}  # and a point one of these
_TERRITORY = {"TB": Color.BLACK, "TW": Color.WHITE}


def working_copy(record: Game | GameTree) -> GameTree:
    """A copy with no earlier review, and a node before every move for variations to branch off."""
    tree = GameTree.from_sgf(record.to_sgf())
    tree.source, root = record.source and shared_name(Path(record.source)), tree.root
    remove_review(tree)
    if move := root.move:
        later, root.children = root.children, []
        first = Node(tree, root)
        first.properties[move.color.value] = root.properties.pop(move.color.value)
        first.children = later
        for node in later:
            node.parent = first
    return tree


def marked_dead(tree: GameTree) -> list[int] | None:
    """The stones in the other side's territory, if the end of the record marks territory."""
    end = next((node for node in tree.main_line()[::-1] if node.move or _has_territory(node)), None)
    if not end or not _has_territory(end):
        return None
    stones = tree.game().board().stones.ravel()
    try:
        return sorted(
            point
            for name, owner in _TERRITORY.items()
            for value in end.properties.get(name, ())
            for point in read_points(name, value.strip(), tree.size)
            if stones[point] == -owner.sign
        )
    except RecordError:  # marks off the board say nothing about the stones on it
        return None


def mark_territory(node: Node, game: Game, ownership: Sequence[float], dead: Sequence[int]) -> None:
    """SGF shows a dead stone as the other side's territory, even if its point counts for nobody."""
    stones, owners = game.board().stones.ravel(), np.array(ownership)
    owners[list(dead)] = -stones[list(dead)]
    for name, owner in _TERRITORY.items():
        points = np.flatnonzero((owners == owner.sign) & (stones != owner.sign)).tolist()
        node.set(name, *([point_name(point, game.size) for point in points] or [""]))


def annotate(tree: GameTree, review: "Review") -> None:
    game, nodes = review.game, [tree.root, *tree.move_nodes()]
    mistakes, shared = {m.move: m for m in review.mistakes}, cache(shared_name)
    judge, punishments = shared(review.judge), []
    for number, (node, position) in enumerate(zip(nodes, review.positions, strict=True)):
        lines, marks = [describe(position, judge)], dict[str, list[str]]()
        if mistake := mistakes.get(number):
            lines += _verdict(mistake)
            _branch(node, mistake.line, f"{judge} prefers {mistake.better}.")
            if not _VERDICTS & node.properties.keys():
                marks[MARKS[mistake.band][0]] = [MARKS[mistake.band][1]]
            if mistake.stones and not _SHAPES & node.properties.keys():
                points = (to_index(vertex, game.size) for vertex in mistake.stones)
                marks["TR"] = [point_name(point, game.size) for point in points]
            if mistake.punishment and node.children and node.children[0].move:
                answer = f"{judge} prefers {mistake.punishment[0]}."
                punishments.append((node.children[0], mistake.punishment, answer))
        node.add_comment("\n".join([*lines, *_advice(position, review.judge, shared)]))
        marks["SBKV"] = [f"{100 * position.black_win_rate:.2f}"]  # for Sabaki's graph
        added = {name: values for name, values in marks.items() if name not in node.properties}
        node.properties |= added | {ADDED: list(added) or [""]}
        for name, moves in review.positions[number - 1].suggestions.items() if number else ():
            if name != review.judge:
                _branch(node, [moves[0].move], f"{shared(name)} prefers {moves[0].move}.")
    for answered, line, comment in punishments:
        if answered.move and answered.parent and answered.move.color != answered.parent.move.color:  # type: ignore[union-attr]
            _branch(answered, line, comment)
    if lines := [*terms_in_words(review), *_summary(review)]:
        tree.root.add_comment("\n".join(lines))
    last, end = review.positions[-1], tree.main_line()[-1]
    if last.ending and last.ownership and not any(map(_has_territory, tree.main_line())):
        mark_territory(
            end, game, last.ownership, [to_index(v, game.size) for v in last.ending.dead]
        )
        end.properties[ADDED] = [*filter(None, end.properties.get(ADDED, [])), *_TERRITORY]


def terms_in_words(review: "Review") -> list[str]:
    """A sentence on the terms that the record leaves out, and one on those given in its place."""
    game, own = review.game, review.tree.game() if review.tree else review.game
    told = tuple(name for name in ("rules", "komi") if getattr(game, name) != getattr(own, name))
    terms = {"assumes": game.terms, "was told": game.terms._replace(assumed=told)}
    return [f"This review {verb} {t.assumptions()}." for verb, t in terms.items() if t.assumed]


def describe(position: "PositionReview", judge: str) -> str:
    if ending := position.ending:
        dead = " ".join(ending.dead) or "none"
        return f"Counted by {ending.rules} rules: {ending.result}. Dead stones: {dead}"
    lead = result_of(position.black_lead) if position.black_lead else "even"
    if position.status:
        return f"{judge}: {lead} in this fight. The group's status: {position.status}"
    return f"{judge}: {lead}. Black's win rate: {position.black_win_rate:.0%}"


def _has_territory(node: Node) -> bool:
    return bool(_TERRITORY.keys() & node.properties.keys())


def _verdict(mistake: "Mistake") -> list[str]:
    doubt = "" if mistake.checked else " at first sight"
    lost = f"{mistake.played} lost {mistake.points_lost:.1f} points{doubt}"
    lines = [f"{mistake.band.capitalize()}: {lost}. Better: {' '.join(mistake.line)}"]
    lines.append(f"Reason: {mistake.explanation}")
    return lines + [f"Punishment: {' '.join(mistake.punishment)}"] * bool(mistake.punishment)


def _advice(position: "PositionReview", judge: str, shared: Callable[[str], str]) -> list[str]:
    lines = []
    if position.territory is not None:
        lines.append(f"Ising territory: {result_of(round(position.territory, 1))}")
    advisers = {judge: list(position.choices[:3])} | position.suggestions
    for name, moves in advisers.items() if not position.ending else ():
        if listed := ", ".join(f"{m.move} {m.probability:.0%}" for m in moves):
            lines.append(f"Next, by {shared(name)}: {listed}")
    return lines


def _summary(review: "Review") -> list[str]:
    rows, lines = review.summary, []
    for color in Color:
        if means := [f"{r.phase} {r.mean_points_lost:.1f}" for r in rows if r.color == color]:
            lines.append(f"{color.name.title()}'s points lost a move: {', '.join(means)}")
    return lines


def _branch(played: Node, line: Sequence[str], comment: str) -> None:
    """Add `line` beside the move of `played`, unless the record already has its first move."""
    assert played.parent and played.move
    tree, node, turn = played.tree, played.parent, played.move.color
    first = Move(turn, to_index(line[0], tree.size))
    if any(_move_of(child) == first for child in node.children):
        return
    for vertex in line:
        node = Node(tree, node)
        node.set(turn.value, point_name(to_index(vertex, tree.size), tree.size))
        turn = turn.opponent
    played.parent.children[-1].comment = comment


def _move_of(node: Node) -> Move | None:
    try:
        return node.move
    except RecordError:  # a variation's move may be off the board
        return None
