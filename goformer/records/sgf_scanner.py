"""The main line of each game in an SGF text, in linear time and without building a tree.

The leftmost variation of a game is everything before its first closing bracket, so the scanner
keeps properties up to there and then only counts brackets.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from goformer.errors import RecordError
from goformer.records.limits import MAX_NESTING, check_moves, too_large

_NAME = r"[a-z]*+[A-Z][A-Za-z0-9]*+"  # FF[3] and older allow lower case: `PlayerBlack` is `PB`
# KGS and IGS leave brackets in names and chat unescaped, so `]` ends a value only if SGF follows.
_SGF_FOLLOWS = rf"\s*+(?:\[|{_NAME}\s*+\[|[;(][;(\s]*+(?:\)|{_NAME}\s*+\[|\Z)|\)|\Z)"
_VALUE_TEXT = rf"(?:[^\\\]]++|\\.|\](?!{_SGF_FOLLOWS}))*+"
_VALUE = re.compile(rf"\[({_VALUE_TEXT})\]", re.DOTALL)
_TOKEN = re.compile(
    rf"""[\s;]*+(?:
        (?P<moves>(?:[BW]\[[a-z][a-z]\][\s;]*+)++(?![\[\s]))
      | (?P<name>{_NAME})\s*+\[(?P<value>{_VALUE_TEXT})\](?P<more>(?:\s*+\[{_VALUE_TEXT}\])*+)
      | (?P<open>\()
      | (?P<close>\))
    )""",
    re.VERBOSE | re.DOTALL,
)
# Nihon Ki-in omits the first semicolon, and some exports the first bracket.
_GAME_START = re.compile(rf"(?:\(|\A\s*+(?=;))(?=[;\s]*+{_NAME}\s*+\[|\s*+;[;\s]*+[()])")
_STRAY_MOVE = re.compile(r";\s*+[BW]\[[a-t]{2}\]")
_NEXT_ROOT = re.compile(r"\(\s*+;[^;()]{0,2000}?(?<![A-Za-z])(?:GM|FF|SZ|PB|PW|EV)\[")
_UNESCAPED_BRACKET = re.compile(r"(?<!\\)\]")
_LOWER_CASE = str.maketrans("", "", "abcdefghijklmnopqrstuvwxyz")
_SETUP = ("AB", "AW", "AE")


@dataclass
class MainLine:
    """Unparsed properties, still escaped."""

    properties: dict[str, list[str]] = field(default_factory=dict)  # every value, in order
    moves: list[str] = field(default_factory=list)  # such as "B[pd"
    setup: list[tuple[int, str, str]] = field(default_factory=list)  # moves so far, name, value


class _Fault(Exception):
    """A game that cannot be scanned past `offset`."""

    def __init__(self, error: RecordError, offset: int) -> None:
        self.error, self.offset = error, offset


def looks_like_sgf(text: str) -> bool:
    return _GAME_START.search(text) is not None


def scan(text: str) -> Iterator[MainLine | RecordError]:
    """Each game, or what is wrong with it. Text between games is skipped."""
    start = _GAME_START.search(text)
    while start:
        try:
            line, end = _scan_game(text, start.end())
        except _Fault as fault:
            yield fault.error
            root = _NEXT_ROOT.search(text, fault.offset)
            start = root and _GAME_START.search(text, root.start())
            continue
        start = _GAME_START.search(text, end)
        if _STRAY_MOVE.search(text, end, start.start() if start else len(text)):
            yield RecordError("moves follow the game's closing bracket", "ambiguous")
        else:
            yield line


def _scan_game(text: str, offset: int) -> tuple[MainLine, int]:
    line, depth, on_main_line = MainLine(), 1, True
    try:
        while depth:
            token = _TOKEN.match(text, offset)
            if not token:
                raise _unexpected(text, offset)
            if token.lastgroup == "open":
                if _NEXT_ROOT.match(text, token.end() - 1) and (line.moves or not on_main_line):
                    raise RecordError("the game is cut short by the next one", "cut short")
                depth += 1
                if depth > MAX_NESTING:
                    raise too_large("the nesting of variations", MAX_NESTING, "levels")
            elif token.lastgroup == "close":
                depth, on_main_line = depth - 1, False
            elif on_main_line:
                _keep(token, line)
            offset = token.end()
    except RecordError as error:
        # An unclosed value runs to the end of the text: trying each later game would be quadratic.
        unclosed = text.find("]", offset) < 0
        raise _Fault(error, len(text) if unclosed else offset) from None
    return line, offset


def _keep(token: re.Match[str], line: MainLine) -> None:
    if token.lastgroup == "moves":
        line.moves += "".join(token["moves"].split()).replace(";", "").split("]")[:-1]
    else:
        name, values = token["name"], [token["value"]]
        if not name.isupper():
            name = name.translate(_LOWER_CASE)
        if token["more"]:
            values += _VALUE.findall(token["more"])
        if "]" in values[0] and _swallows_moves(values[0]):
            raise RecordError(f"an unescaped bracket hides where {name} ends", "ambiguous")
        if name in ("B", "W"):
            line.moves.append(f"{name}[{']['.join(values).strip()}")
        elif name in _SETUP:
            line.setup += [(len(line.moves), name, value.strip()) for value in values]
        else:
            line.properties.setdefault(name, []).extend(values)
    check_moves(len(line.moves))


def _swallows_moves(value: str) -> bool:
    bracket = _UNESCAPED_BRACKET.search(value)
    return bool(bracket and _STRAY_MOVE.search(value + "]", bracket.start()))


def _unexpected(text: str, offset: int) -> RecordError:
    if text.find(")", offset) < 0:
        return RecordError("the game is cut short: it has no closing bracket", "cut short")
    return RecordError(f"this is not SGF: {text[offset : offset + 20].strip()!r}")
