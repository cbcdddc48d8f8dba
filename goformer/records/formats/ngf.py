"""WBaduk's NGF: a header with one field a line, then one `PM` line for each move."""

import itertools
import re

from goformer.errors import RecordError
from goformer.records import fields
from goformer.records.formats.gib import tygem_handicap
from goformer.records.formats.line import Line
from goformer.records.formats.sgf import read_size
from goformer.records.limits import check_moves
from goformer.rules import Color, Move, pass_index

MOVE_LINE = re.compile(r"(?m)^[ \t]*+PM[A-Z]{2}([BW])([A-Z@])([A-Z@])")
# The line of each field. The older layout starts each with `GI`, and ends with its result.
_LINES = {"size": 1, "white": 2, "black": 3, "handicap": 5, "komi": 7, "date": 8, "moves": 11}
_OLD_LINES = {"white": 1, "black": 2, "date": 5, "size": 6, "handicap": 7, "komi": 9, "moves": 10}
_RESULT_LINE = 10


def split_games(text: str) -> list[str]:
    """Each game with all the text around its moves. A header's worth of lines parts two games."""
    moves = MOVE_LINE.finditer(text, 1)
    if not (first := next(moves, None)):
        return []
    games, start = [], 0
    for last, move in itertools.pairwise(itertools.chain([first], moves)):
        is_numbered_again = move[0].lstrip()[:4] <= last[0].lstrip()[:4]
        if is_numbered_again and text.count("\n", last.end(), move.start()) > _RESULT_LINE:
            games.append(text[start : move.start()])
            start = last.end()
    return [*games, text[start:]]


def read_ngf(text: str) -> Line:
    first = MOVE_LINE.search(text, 1)
    start = first.start() if first else len(text)
    header = [line.strip() for line in text[:start].splitlines()]
    old = all(line.startswith("GI") for line in header[-_OLD_LINES["moves"] :])
    layout = _OLD_LINES if old else _LINES
    if len(header) <= layout["moves"]:
        raise RecordError("the NGF header is cut short", "cut short")
    header = header[-layout["moves"] - 1 :]
    field = {name: header[line].removeprefix("GI" if old else "") for name, line in layout.items()}
    for name in "handicap", "moves":
        if not re.fullmatch("[0-9]{1,6}", field[name]):
            raise RecordError(f"the NGF header's {name} {field[name][:20]!r} is not a number")
    size, handicap = read_size(field["size"]), int(field["handicap"])
    found = MOVE_LINE.findall(text, start)
    check_moves(len(found))
    if len(found) < int(field["moves"]):
        message = f"the game is cut short: it has {len(found)} of its {field['moves']} moves"
        raise RecordError(message, "cut short")
    komi = fields.read_komi(field["komi"])
    if komi and not handicap and komi.is_integer():
        komi += 0.5  # the half point of an even game is left unwritten
    comment = re.search(r"IDB\[\d+\](.*)", text[start:])
    result = (comment[1].split("[")[0] if comment else "") if old else header[_RESULT_LINE]
    (black, black_rank), (white, white_rank) = _player(field["black"]), _player(field["white"])
    return Line(
        "WBaduk",
        size=size,
        moves=tuple(_move(number, size, *move) for number, move in enumerate(found, 1)),
        setup_black=tygem_handicap(size, handicap),
        komi=komi,
        result=fields.read_result(result),
        black=black,
        white=white,
        black_rank=black_rank,
        white_rank=white_rank,
        date=fields.read_date(field["date"]),
    )


def _move(number: int, size: int, color: str, x: str, y: str) -> Move:
    """Lines are lettered from B. A pass is a point just outside a corner."""
    column, row = ord(x) - ord("B"), ord(y) - ord("B")
    if 0 <= column < size and 0 <= row < size:
        return Move(Color(color), row * size + column)
    if column == row and row <= size:
        return Move(Color(color), pass_index(size))
    raise RecordError(f"move {number} ({x}{y}) is off the {size}×{size} board", "off the board")


def _player(text: str) -> tuple[str | None, str | None]:
    *name, last = text.split() or [""]
    rank = fields.read_rank(last)
    if name and fields.rank_strength(rank) is not None:
        return " ".join(name), rank
    return text or None, None
