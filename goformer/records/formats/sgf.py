"""What SGF's properties mean: text, points, and a line of play."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache, partial

import numpy as np
from sgfmill import sgf_grammar

from goformer.errors import RecordError
from goformer.records import fields
from goformer.records.formats.line import Line
from goformer.records.sgf_scanner import MainLine, QuickLine, scan_into
from goformer.rules import Color, Edit, Move, pass_index
from goformer.rules.coordinates import MAX_SIZE, MIN_SIZE, all_moves, moves_of
from goformer.rules.rule_sets import find_rules

_LETTERS = "abcdefghijklmnopqrs"
_SIZE = re.compile(r"([0-9]{1,4})(?:\.0*)?(?:\s*[:x]\s*([0-9]{1,4}))?")
_BETWEEN_MOVES = re.compile(r"(?<=[a-z])\](?=[BW]\[)")
_SIDES = {"B": Color.BLACK, "1": Color.BLACK, "W": Color.WHITE, "2": Color.WHITE}


def read_sgf(text: str) -> Iterator[Line | RecordError]:
    for line in scan_into(text, QuickLine):
        try:
            yield line if isinstance(line, RecordError) else read_line(line)
        except RecordError as error:
            yield error


@lru_cache(64)
def read_size(text: str) -> int:
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise RecordError(f"the board size {text[:20]!r} is not a number")
    if int(match[1]) != int(match[2] or match[1]) or not MIN_SIZE <= int(match[1]) <= MAX_SIZE:
        message = f"board size {match[0]} is not a square of {MIN_SIZE} to {MAX_SIZE} lines"
        raise RecordError(message, "board size")
    return int(match[1])


def board_size(line: MainLine) -> int:
    if (kind := _text(line, "GM")) not in ("", "1"):
        raise RecordError(f"GM[{kind[:20]}] is another game than Go", "not Go")
    return read_size(_text(line, "SZ") or "19")


def read_line(line: MainLine) -> Line:
    text, size = partial(_text, line), board_size(line)
    moves, edits = _moves(line, size), _edits(line, size)
    _, black, white, _ = edits.pop(0) if edits and edits[0].after == 0 else Edit(0)
    if not black and not white:
        black, moves = handicap_from_moves(moves, text("HA"), size)
        taken = line._count - len(moves)
        edits = [edit._replace(after=max(edit.after - taken, 0)) for edit in edits]
    turns = [side for after, name, side in line.setup if (after, name) == (line._count, "PL")]
    is_fox = any("foxwq" in program for program in line.properties.get("AP", ()))
    komi = fields.read_komi(text("KM", "KO"), is_fox)  # KO and RD are Nihon Ki-in's
    is_even = text("HA") != "1"
    if is_fox and komi == 0 and is_even and not black:  # Fox writes this for games that had komi
        komi = None
    return Line(
        "foxwq" if is_fox else text("PC", "EV"),
        is_even,
        size=size,
        moves=moves,
        setup_black=black,
        setup_white=white,
        edits=tuple(edits),
        komi=komi,
        rules=find_rules(text("RU")),
        result=fields.read_result(text("RE")),
        black=text("PB") or None,
        white=text("PW") or None,
        black_rank=fields.read_rank(text("BR")),
        white_rank=fields.read_rank(text("WR")),
        date=fields.read_date(text("DT", "RD")),
        to_play=_SIDES.get(turns[-1].upper()) if turns else None,
    )


def escape(text: str) -> str:
    return sgf_grammar.escape_text(text.encode(errors="replace")).decode()


def unescape(value: str) -> str:
    return sgf_grammar.text_value(value.encode(errors="replace")).decode()


def point_name(index: int, size: int) -> str:
    row, column = divmod(index, size)
    return "" if index == pass_index(size) else _LETTERS[column] + _LETTERS[row]


def read_move(color: Color, values: list[str], size: int) -> Move:
    text = f"{color}[{']['.join(values).strip()}"
    if text not in _moves_by_text(size):
        raise RecordError(f"{text[:20] + ']'!r} is off the {size}×{size} board", "off the board")
    return _moves_by_text(size)[text]


def _text(line: MainLine, *names: str) -> str:
    """The value of the first of `names` that the line has, as one line of text."""
    for name in names:
        if name in line.properties:
            value = line.properties[name][0]
            if "\\" in value or not value.isprintable():
                value = sgf_grammar.simpletext_value(value.encode(errors="replace")).decode()
            return value.strip()
    return ""


@cache
def _points(size: int) -> dict[str, int]:
    letters = _LETTERS[:size]
    return {
        x + y: row * size + col for row, y in enumerate(letters) for col, x in enumerate(letters)
    }


@cache
def _moves_by_text(size: int) -> dict[str, Move]:
    points = _points(size) | dict.fromkeys(("", "tt", "pass"), pass_index(size))
    moves = all_moves(size)
    return {f"{side}[{name}": moves[side][point] for side in "BW" for name, point in points.items()}


@cache
def _indices_by_code(size: int) -> np.ndarray:
    """For any two bytes as one number, the point that they name, or -1."""
    table = np.full(2**16, -1)
    for name, index in (_points(size) | {"tt": pass_index(size)}).items():
        table[np.frombuffer(name.encode(), np.uint16)] = index
    return table


def _moves(line: MainLine, size: int) -> tuple[Move, ...]:
    # Nearly always, each move has a point of two letters or none, and all can be read at once.
    texts = ("]".join(line.moves) + "]").encode(errors="replace").replace(b"[]", b"[tt]")
    count = line._count
    if len(texts) == 5 * count and texts[4::5] == b"]" * count:
        points = _indices_by_code(size)[np.ndarray(count, np.uint16, texts, 2, 5)]
        if points[points.argmin()] >= 0:
            return moves_of(texts[::5].decode(), points, size)
    moves = [move for run in line.moves for move in _BETWEEN_MOVES.split(run)]
    try:
        return tuple(map(_moves_by_text(size).__getitem__, moves))
    except KeyError as error:
        (text,) = error.args
        where = f"move {moves.index(text) + 1} ({text[:20]!r})".replace("')", "]')")
        raise RecordError(f"{where} is off the {size}×{size} board", "off the board") from None


def _edits(line: MainLine, size: int) -> list[Edit]:
    """One edit for each place between moves that has any. That at 0 holds the setup stones."""
    places: dict[int, dict[int, str]] = defaultdict(dict)
    for after, name, value in line.setup:
        if value and name != "PL":
            places[after] |= dict.fromkeys(read_points(name, value, size), name)
    edits = []
    for after, points in places.items():
        groups: dict[str, list[int]] = {"AB": [], "AW": [], "AE": []}
        for point in sorted(points):
            groups[points[point]].append(point)
        edits.append(Edit(after, *map(tuple, groups.values())))
    return edits


def read_points(name: str, value: str, size: int) -> list[int]:
    """The indices of a point such as `aa`, or of a rectangle such as `aa:cc`."""
    if not value:
        return []
    if value in _points(size):
        return [_points(size)[value]]
    corners = [_points(size).get(corner, -1) for corner in value.split(":", 1)]
    if -1 in corners:
        message = f"the point {name}[{value[:20]!r}] is off the {size}×{size} board"
        raise RecordError(message, "off the board")
    rows, columns = zip(*(divmod(corner, size) for corner in corners), strict=True)
    return [
        row * size + column
        for row in range(min(rows), max(rows) + 1)
        for column in range(min(columns), max(columns) + 1)
    ]


def handicap_from_moves(
    moves: tuple[Move, ...], declared: str, size: int
) -> tuple[tuple[int, ...], tuple[Move, ...]]:
    """Fox and old IGS clients play handicap stones as moves, with or without White's passes."""
    handicap = int(declared) if re.fullmatch("[0-9]{1,3}", declared) else 0
    if handicap < 2:
        return (), moves
    stones: list[int] = []
    for number, (color, point) in enumerate(moves):
        if (color == Color.BLACK) == (point == pass_index(size)):
            break
        if color == Color.BLACK:
            stones.append(point)
        if len(stones) == handicap:
            return tuple(sorted(stones)), moves[number + 1 :]
    if moves and moves[0].color == Color.WHITE:
        message = f"the handicap is {handicap} and White starts, but its stones are not given"
        raise RecordError(message, "ambiguous")
    return (), moves
