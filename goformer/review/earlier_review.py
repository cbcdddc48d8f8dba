"""Taking a review of ours out of a record, and leaving all that people wrote.

Our comments are known by their wording, in any release's form. The other properties that a review
gave a node are listed in its `ADDED`.
"""

import re
from contextlib import suppress

from goformer.errors import RecordError
from goformer.records import GameTree, Node
from goformer.rules import to_vertex

ADDED = "GF"
MARKS = {
    "inaccuracy": ("DO", ""),
    "mistake": ("BM", "1"),
    "big mistake": ("BM", "2"),
    "blunder": ("BM", "2"),
}
_MOVE = r"(?:[A-T][0-9]+|pass)"
_LINE = rf"{_MOVE}(?: {_MOVE})*+"
_RESULT = r"(?:[BW]\+[0-9.]+|0|even)"
_CHOICES = rf"{_MOVE} [0-9]+%(?:, {_MOVE} [0-9]+%)*+"
_NAME = ".{1,2000}?"
_STANDING = (
    rf"(?:(?P<judge>{_NAME}): {_RESULT}\. )?Black's win rate: [0-9]+%"
    rf"|(?P<solver>{_NAME}): {_RESULT} in this fight\. The group's status: [a-z]+"
    rf"|Counted by \S+ rules: {_RESULT}\. Dead stones: (?:none|{_LINE})"
)
_OUR_LINE = re.compile(
    "(?m)^(?:"
    + "|".join(
        [
            rf"(?P<standing>{_STANDING})",
            rf"(?P<band>Inaccuracy|Mistake|Big mistake|Blunder): {_MOVE} lost [0-9.]+ points"
            rf"(?: at first sight)?\. Better: (?P<better>{_LINE})(?:\nReason: .{{1,400}})?"
            rf"(?:\nPunishment: (?P<punishment>{_LINE}))?",
            r"One of the largest swings: this move lost (?P<swing>[0-9]+)%\.",
            rf"Ising territory: {_RESULT}",
            rf"Next, the search plays (?P<search>{_LINE})",
            rf"Next, by (?P<adviser>{_NAME}): {_CHOICES}",
            rf"(?P<model>\S{{1,2000}}): {_CHOICES}",
            r"(?:Black|White)'s points lost a move: [a-z0-9., ]+",
            r"This review (?:assumes|was told) (?:\S+ rules|no komi|komi \S+).{0,30}\.",
        ]
    )
    + r") *$\n?"
)
_PREFERENCE = re.compile(rf"(?m)^(?P<name>{_NAME}) prefers {_MOVE}\. *$\n?")

_Lines = list[re.Match[str]]


def remove_review(tree: GameTree) -> None:
    found = {node: lines for node in tree.nodes() if (lines := _our_lines(node))}
    names = {"The search"} | _words(
        [line for lines in found.values() for line in lines], "judge", "solver", "adviser", "model"
    )
    for node in list(tree.nodes()):
        for name in node.properties.pop(ADDED, None) or _unlisted(node, found.get(node, [])):
            if name in ("SBKV", "BM", "DO", "TR", "TB", "TW"):
                node.set(name)
        if node in found:
            _cut(node, found[node])
    for node in tree.main_line() if found else ():
        if len(node.children) > 1:
            ours = _words(found.get(node, []), "search", "punishment")
            ours |= _words(found.get(node.children[0], []), "better")
            node.children[1:] = [n for n in node.children[1:] if _stays(n, names, ours)]


def _our_lines(node: Node) -> _Lines:
    text = node.comment
    is_reviewed = any(
        sign in text for sign in ("Black's win rate: ", ". Dead stones: ", "'s status: ")
    )
    lines = list(_OUR_LINE.finditer(text)) if is_reviewed else []
    return lines if _words(lines, "standing") else []


def _words(lines: _Lines, *groups: str) -> set[str]:
    return {line[group] for line in lines for group in groups if line[group]}


def _cut(node: Node, lines: _Lines) -> None:
    text = lines[0].string
    starts, ends = [0, *(line.end() for line in lines)], [*(line.start() for line in lines), None]
    kept = (text[start:end].strip("\n") for start, end in zip(starts, ends, strict=True))
    node.comment = "\n\n".join(filter(None, kept))


def _unlisted(node: Node, lines: _Lines) -> list[str]:
    """What a review that kept no list of them added to `node`."""
    if not lines:
        return []
    marks = [MARKS[band.lower()] for band in _words(lines, "band")]
    if _words(lines, "swing") and _words(lines, "search"):  # the first release had no bands
        marks.append(("BM", "1"))
    names = ["SBKV", *(name for name, value in marks if node.get(name) == value)]
    if list(node.properties)[-3:] == ["SBKV", "TB", "TW"]:  # a record's own would come earlier
        names += ["TB", "TW"]
    return names


def _stays(first: Node, names: set[str], lines: set[str]) -> bool:
    """Whether a variation is a person's, or one of ours that a person has added to."""
    ours = [line for line in _PREFERENCE.finditer(first.comment) if line["name"] in names]
    if not ours:
        return True
    _cut(first, ours)
    node, vertices = first, []
    with suppress(RecordError):
        while len(node.properties) == 1 and node.move and len(node.children) <= 1:
            vertices.append(to_vertex(node.move.point, node.tree.size))
            if not node.children:
                return len(vertices) > 1 and " ".join(vertices) not in lines
            node = node.children[0]
    return True
