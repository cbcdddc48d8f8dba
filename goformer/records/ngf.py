"""WBaduk's NGF: a header with one field a line, then one `PM` line for each move."""

import re

from goformer.errors import RecordError
from goformer.records import fields
from goformer.records.game import Game
from goformer.records.gib import tygem_handicap
from goformer.records.limits import check_moves
from goformer.records.sgf import read_size
from goformer.rules import Color, Move

MOVE_LINE = re.compile(r"(?m)^[ \t]*+PM[A-Z]{2}([BW])([A-Z@])([A-Z@])")
# The line of each field. The older layout starts each with `GI`, and ends with its result.
_LINES = {"size": 1, "white": 2, "black": 3, "handicap": 5, "komi": 7, "date": 8, "moves": 11}
_OLD_LINES = {"white": 1, "black": 2, "date": 5, "size": 6, "handicap": 7, "komi": 9, "moves": 10}
_RESULT_LINE = 10


def read_ngf(text: str) -> Game:
    lines = [line.strip() for line in text.splitlines()]
    header = lines[: next(n for n, line in enumerate(lines) if line.startswith("PM") and n)]
    old = all(line.startswith("GI") for line in header)
    layout = _OLD_LINES if old else _LINES
    if len(header) <= layout["moves"]:
        raise RecordError("the NGF header is cut short", "cut short")
    header = header[-layout["moves"] - 1 :]
    field = {name: header[line].removeprefix("GI" if old else "") for name, line in layout.items()}
    for name in "handicap", "moves":
        if not re.fullmatch("[0-9]{1,6}", field[name]):
            raise RecordError(f"the NGF header's {name} {field[name][:20]!r} is not a number")
    size, handicap = read_size(field["size"]), int(field["handicap"])
    found = MOVE_LINE.findall(text)
    check_moves(len(found))
    if len(found) < int(field["moves"]):
        message = f"the game is cut short: it has {len(found)} of its {field['moves']} moves"
        raise RecordError(message, "cut short")
    komi = fields.read_komi(field["komi"])
    if komi and not handicap and komi.is_integer():
        komi += 0.5  # the half point of an even game is left unwritten
    comment = re.search(r"IDB\[\d+\](.*)", text)
    result = (comment[1].split("[")[0] if comment else "") if old else header[_RESULT_LINE]
    (black, black_rank), (white, white_rank) = _player(field["black"]), _player(field["white"])
    return Game(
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
        return Move(Color(color), size * size)
    raise RecordError(f"move {number} ({x}{y}) is off the {size}×{size} board", "off the board")


def _player(text: str) -> tuple[str | None, str | None]:
    *name, last = text.split() or [""]
    rank = fields.read_rank(last)
    if name and fields.rank_strength(rank) is not None:
        return " ".join(name), rank
    return text or None, None
