"""Tygem's GIB: a header of `\\[KEY=value\\]` lines, then one line for each move."""

import re

from goformer.errors import RecordError
from goformer.records import fields
from goformer.records.game import Game
from goformer.records.limits import check_moves
from goformer.rules import Color, Move, handicap_points

_SIZE = 19
_HEADER = re.compile(r"(?m)^\s?\\\[(\w+)=(.*)\\\]")
_STONE = re.compile(r"STO \d+ \d+ ([12]) (\d{1,3}) (\d{1,3})")
_RESULTS = {"0": "B+", "1": "W+", "3": "B+R", "4": "W+R", "7": "B+T", "8": "W+T"}


def tygem_handicap(size: int, stones: int) -> tuple[int, ...]:
    """Tygem and WBaduk leave the lower right corner empty in a three-stone game, as GTP does."""
    return tuple(sorted(handicap_points(size, stones))) if stones >= 2 else ()


def read_gib(text: str) -> Game:
    if "\\GE" not in text:
        raise RecordError("the game is cut short: it has no \\GE line", "cut short")
    header = dict(_HEADER.findall(text))
    info = dict(re.findall(r"([A-Z]{1,9}):(-?\d{1,6})", header.get("GAMEINFOMAIN", "")))
    setup: tuple[int, ...] = ()
    moves: list[Move] = []
    for line in text.splitlines():
        line = " ".join(line.split())
        if handicap := re.match(r"INI \d+ \d+ (\d{1,3})", line):
            setup = tygem_handicap(_SIZE, int(handicap[1]))
        elif line.startswith("STO"):
            moves.append(_stone(line, len(moves) + 1))
        elif line.startswith("SKI"):
            turn = Game(moves=tuple(moves[-1:]), setup_black=setup).turn
            moves.append(Move(turn, _SIZE**2))
        check_moves(len(moves))
    black, black_rank = _player(header.get("GAMEBLACKNAME", ""))
    white, white_rank = _player(header.get("GAMEWHITENAME", ""))
    return Game(
        moves=tuple(moves),
        setup_black=setup,
        komi=int(info["GONGJE"]) / 10 if "GONGJE" in info else None,
        result=_result(info) or fields.read_result(header.get("GAMERESULT", "")),
        black=black,
        white=white,
        black_rank=black_rank,
        white_rank=white_rank,
        date=fields.read_date(header.get("GAMEDATE", "")),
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


def _result(info: dict[str, str]) -> str | None:
    result = _RESULTS.get(info.get("GRLT", ""))
    if result in ("B+", "W+") and (tenths := int(info.get("ZIPSU", 0))) > 0:
        return f"{result}{tenths / 10:g}"
    return result
