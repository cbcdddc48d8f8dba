"""Pandanet's UGF and UGI: `Key=value` lines under `[Header]`, and a move a line under `[Data]`."""

import re

from goformer.errors import RecordError
from goformer.records import fields
from goformer.records.formats.line import Line
from goformer.records.formats.sgf import handicap_from_moves, read_size
from goformer.records.limits import check_moves
from goformer.rules import Color, Move, pass_index
from goformer.rules.rule_sets import find_rules

START = re.compile(r"(?i)\[Header\][ \t]*$", re.MULTILINE)
OPENING = re.compile(r"(?i)\s*+(?:#.*+\s*+)*+\[Header\]")  # comment lines may come first
_SECTION = re.compile(r"(?m)^[ \t]*+\[(\w+)\][ \t]*$")
# A point, a side with the player's number in a team, and the move's number: 0 for a setup stone.
_MOVE = re.compile(r"([A-Z])([A-Z]),([BW]\d?|MK),(\d{1,6})(?:,.*)?")
_COMMENTARY = ("figure", "comment", "review")  # how the names of such sections start
_WAYS = {"C": "R", "T": "T", "F": "F"}  # C is chuoshi, a win by resignation
_NO_WINNER = {"D": "0", "N": "Void", "O": "Both lost", "A": "Unfinished"}


def read_ugf(text: str) -> Line:
    """Read the text that follows `[Header]`."""
    head, *rest = _SECTION.split(text)
    pairs = (line.partition("=") for line in head.splitlines())
    header = {key.strip().lower(): value.strip() for key, _, value in pairs}
    sections = list(zip(rest[::2], rest[1::2], strict=True))
    data = {name.lower(): body for name, body in sections}.get("data")
    if data is None:
        raise RecordError("the game is cut short: it has no [Data] section", "cut short")
    size = read_size(header.get("size") or "19")
    setup, moves = _stones(data, size, from_top=header.get("coordinatetype", "").upper() == "JPN")
    black, white = (tuple(sorted(p for c, p in setup if c == color)) for color in Color)
    handicap, _, komi = header.get("hdcp", "").partition(",")
    if not setup:
        black, moves = handicap_from_moves(moves, handicap, size)
    (black_name, black_rank), (white_name, white_rank) = (
        _player(header.get(f"player{side}") or header.get(f"{side}memb1", "")) for side in "bw"
    )
    return Line(
        header.get("place") or "Pandanet",
        notes=_notes(sections),
        size=size,
        moves=moves,
        setup_black=black,
        setup_white=white,
        komi=fields.read_komi(komi),
        rules=find_rules(header.get("rule") or header.get("rules", "")),
        result=_result(header.get("winner", "")),
        black=black_name,
        white=white_name,
        black_rank=black_rank,
        white_rank=white_rank,
        date=fields.read_date(header.get("date", "")),
    )


def _notes(sections: list[tuple[str, str]]) -> str:
    """The figures and comments, as they are written."""
    return "\n\n".join(
        f"UGF [{name}], as written:\n{body.strip()}"
        for name, body in sections
        if name.lower().startswith(_COMMENTARY) and body.strip()
    )


def _stones(data: str, size: int, from_top: bool) -> tuple[list[Move], tuple[Move, ...]]:
    """The setup stones and the moves."""
    setup: list[Move] = []
    moves: list[Move] = []
    for line in data.splitlines():
        line = "".join(line.split()).upper()
        if not line or line.startswith((".", "#")):  # a caption or a comment
            continue
        where = f"move {len(moves) + 1} ({line[:30]!r})"
        if not (match := _MOVE.fullmatch(line)):
            raise RecordError(f"{where} is not a UGF move such as QP,B1,1,0")
        column, row = ord(match[1]) - ord("A"), ord(match[2]) - ord("A")
        if match[1] in "YZ":
            point = pass_index(size)
        elif max(column, row) < size:
            point = (row if from_top else size - 1 - row) * size + column
        else:
            raise RecordError(f"{where} is off the {size}×{size} board", "off the board")
        if match[3] != "MK":  # a mark that neither side played
            (moves if moves or int(match[4]) else setup).append(Move(Color(match[3][0]), point))
        check_moves(len(moves) + len(setup))
    return setup, tuple(moves)


def _player(text: str) -> tuple[str | None, str | None]:
    name, rank, *_ = f"{text},".split(",")
    return name.strip() or None, fields.read_rank(rank)


def _result(text: str) -> str | None:
    side, _, margin = "".join(text.upper().split()).partition(",")
    if side not in ("B", "W"):
        return _NO_WINNER.get(side[:1])
    return fields.read_result(f"{side}+{_WAYS.get(margin[:1], margin)}")
