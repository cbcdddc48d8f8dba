"""Tygem's GIB: a header of `\\[KEY=value\\]` lines, then one line for each move."""

import re

from goformer.errors import RecordError
from goformer.records import fields
from goformer.records.formats.line import Line
from goformer.records.limits import check_moves
from goformer.rules import Color, Move, handicap_points, pass_index

START = re.compile(r"\\HS[ \t]*$", re.MULTILINE)
OPENING = re.compile(r"\s*+\\HS")
_SIZE = 19
_HEADER = re.compile(r"(?m)^[^\S\n]*+\\\[(\w+)=(.*)\\\]")
_STONE = re.compile(r"STO \d+ \d+ ([12]) (\d{1,3}) (\d{1,3})")
# GAMETAG repeats the header in short, and in some files it is all there is: `G65,W3,I:kim`.
_TAG_FIELD = re.compile(r"(?:^|,)\s*+([A-Z]):?([^,]*)")
_TAG_KEYS = {"G": "GONGJE", "W": "GRLT", "Z": "ZIPSU"}  # komi, kind of result and margin
_RESULTS = {"0": "B+", "1": "W+", "3": "B+R", "4": "W+R", "7": "B+T", "8": "W+T"}


def tygem_handicap(size: int, stones: int) -> tuple[int, ...]:
    """Tygem and WBaduk leave the lower right corner empty in a three-stone game, as GTP does."""
    return tuple(sorted(handicap_points(size, stones))) if stones >= 2 else ()


def read_gib(text: str) -> Line:
    """Read the text that follows `\\HS`."""
    if "\\GE" not in text:
        raise RecordError("the game is cut short: it has no \\GE line", "cut short")
    header = dict(_HEADER.findall(text))
    tag = dict(_TAG_FIELD.findall(header.get("GAMETAG", "")))
    info = {key: tag[letter] for letter, key in _TAG_KEYS.items() if _is_number(tag.get(letter))}
    info |= re.findall(r"([A-Z]{1,9}):(-?\d{1,6})", header.get("GAMEINFOMAIN", ""))
    setup: tuple[int, ...] = ()
    moves: list[Move] = []
    for line in text.splitlines():
        line = " ".join(line.split())
        if handicap := re.match(r"INI \d+ \d+ (\d{1,3})", line):
            setup = tygem_handicap(_SIZE, int(handicap[1]))
        elif line.startswith("STO"):
            moves.append(_stone(line, len(moves) + 1))
        elif line.startswith("SKI"):
            opener = Color.WHITE if setup else Color.BLACK
            moves.append(Move(moves[-1].color.opponent if moves else opener, pass_index(_SIZE)))
        check_moves(len(moves))
    black, black_rank = _player(header.get("GAMEBLACKNAME") or tag.get("M", ""))
    white, white_rank = _player(header.get("GAMEWHITENAME") or tag.get("I", ""))
    return Line(
        "Tygem",
        moves=tuple(moves),
        setup_black=setup,
        komi=int(info["GONGJE"]) / 10 if "GONGJE" in info else None,
        result=_result(info) or fields.read_result(header.get("GAMERESULT", "")),
        black=black,
        white=white,
        black_rank=black_rank or _rank(tag.get("N", "")),
        white_rank=white_rank or _rank(tag.get("L", "")),
        date=fields.read_date(header.get("GAMEDATE", ""))
        or fields.read_date(tag.get("C", "").replace(":", "-")),
    )


def _stone(line: str, number: int) -> Move:
    match = _STONE.fullmatch(line)
    if not match or max(int(match[2]), int(match[3])) >= _SIZE:
        raise RecordError(f"move {number} ({line[:30]!r}) is off the board", "off the board")
    color = Color.BLACK if match[1] == "1" else Color.WHITE
    return Move(color, int(match[3]) * _SIZE + int(match[2]))


def _player(text: str) -> tuple[str | None, str | None]:
    """`kim (2D)` is a name and a rank."""
    name, bracket, rank = text.strip().rpartition("(")
    if not bracket or not rank.endswith(")"):
        return text.strip() or None, None
    return name.strip() or None, fields.read_rank(rank[:-1])


def _is_number(text: str | None) -> bool:
    return bool(re.fullmatch(r"-?[0-9]{1,6}", text or ""))


def _rank(level: str) -> str | None:
    """Levels count up from 18k, which is 0, to 9d."""
    if not _is_number(level) or not 0 <= int(level) <= 26:
        return None
    return f"{18 - int(level)}k" if int(level) < 18 else f"{int(level) - 17}d"


def _result(info: dict[str, str]) -> str | None:
    result = _RESULTS.get(info.get("GRLT", ""))
    if result in ("B+", "W+") and (tenths := int(info.get("ZIPSU", 0))) > 0:
        return f"{result}{tenths / 10:g}"
    return result
