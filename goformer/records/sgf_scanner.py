"""The games in an SGF text, in linear time and without recursion.

The scanner finds where each game starts and ends, and hands its tokens to a *builder*. `MainLine`
keeps only the main line, which is everything before the first closing bracket.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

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
      | (?P<plain>(?:(?!A[BWE]|PL)[A-Z][A-Z]\[[^\\\]]*+\]\s*+(?=;?[A-Z]++\[))++)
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
_FILE_HEADER = re.compile(r"\(\s*+;[^;]{0,2000}?(?:GM|FF)\[")
_UNESCAPED_BRACKET = re.compile(r"(?<!\\)\]")
_LOWER_CASE = str.maketrans("", "", "abcdefghijklmnopqrstuvwxyz")
_SEPARATORS = str.maketrans("", "", "; \n")  # the usual ones, which leaves `split` little to do
_PLAIN_PROPERTY = re.compile(r"(..)\[([^\]]*+)\]\s*+")
_SETUP = ("AB", "AW", "AE", "PL")
_MOVES_OF_A_RECORD = 20
_CUT_BY_NEXT = "the game is cut short by the next one"

# Its `lastgroup` is "open" or "close"; "moves" or "plain" for a run of simple moves or of simple
# properties, which is far quicker than each alone; or else it is one property.
Token = re.Match[str]


class Builder(Protocol):
    def take(self, token: Token) -> None: ...


B = TypeVar("B", bound=Builder)


@dataclass
class MainLine:
    """One line of play, with its values still escaped."""

    properties: dict[str, list[str]] = field(default_factory=dict)  # every value, in order
    moves: list[str] = field(default_factory=list)  # such as "B[pd"
    setup: list[tuple[int, str, str]] = field(default_factory=list)  # moves so far, name, value
    ended: bool = False

    def take(self, token: Token) -> None:
        kind = token.lastgroup
        if self.ended or kind == "open":
            return
        if kind == "close":
            self.ended = True
        elif kind == "moves":
            self._add_run("".join(token["moves"].translate(_SEPARATORS).split())[:-1])
            check_moves(self._count)
        elif kind == "plain":
            for name, value in plain_properties(token):
                self.properties.setdefault(name, []).append(value)
        else:
            self.add(*property_of(token))

    def add(self, name: str, values: list[str]) -> None:
        if name in ("B", "W"):
            self.moves.append(f"{name}[{']['.join(values).strip()}")
            check_moves(self._count)
        elif name in _SETUP:
            self.setup += [(self._count, name, value.strip()) for value in values]
        else:
            self.properties.setdefault(name, []).extend(values)

    def _add_run(self, text: str) -> None:
        self.moves += text.split("]")

    @property
    def _count(self) -> int:
        return len(self.moves)


class QuickLine(MainLine):
    """Keeps each run of simple moves as one item, such as "B[pd]W[dd"."""

    _joined = 0

    def _add_run(self, text: str) -> None:
        self.moves.append(text)
        self._joined += len(text) // len("B[pd]")

    @property
    def _count(self) -> int:
        return len(self.moves) + self._joined


class _Fault(Exception):
    """A game that cannot be scanned past `offset`."""

    def __init__(self, error: RecordError, offset: int) -> None:
        self.error, self.offset = error, offset


@dataclass
class _Extent:
    """Where a game's tokens lie, as far as it can be scanned."""

    start: int = -1  # of its opening bracket
    end: int = -1

    def take(self, token: Token) -> None:
        if self.start < 0:
            self.start = max(token.start() - 1, 0)
        self.end = token.end()


def first_record(text: str) -> int | None:
    """Where the SGF in `text` starts, or `None` if it has none, or only quotes scraps of it.

    Among other words, as in a mail, a record begins a line as a file would, or has many moves, or
    is most of the text.
    """
    first = _GAME_START.search(text)
    if not first or not text[: first.start()].strip():
        return 0 if first else None
    games: list[_Extent] = []

    def next_game() -> _Extent:
        games.append(_Extent())
        return games[-1]

    for _ in scan_into(text, next_game):
        pass
    lengths = sum(game.end - game.start for game in games)
    rooted = [game for game in games if game.start >= 0 and _NEXT_ROOT.match(text, game.start)]
    whole = [game for game in games if _is_long(text, game)]
    whole += [game for game in rooted if _stands_as_a_file(text, game.start)]
    if not whole and 2 * lengths <= len(text):
        return None
    return min((game.start for game in whole + rooted), default=0)


def _is_long(text: str, game: _Extent) -> bool:
    return len(_STRAY_MOVE.findall(text, game.start, game.end)) >= _MOVES_OF_A_RECORD


def _stands_as_a_file(text: str, offset: int) -> bool:
    before = text[max(offset - 80, 0) : offset].rpartition("\n")[2]
    return not before.strip() and bool(_FILE_HEADER.match(text, offset))


def scan_into(text: str, new_builder: Callable[[], B]) -> Iterator[B | RecordError]:
    """Each game's builder, or what is wrong with the game. Text between games is skipped."""
    start = _GAME_START.search(text)
    unclosed: set[int] = set()
    while start:
        builder = new_builder()
        try:
            end = _scan_game(text, start.end(), builder, unclosed)
        except _Fault as fault:
            yield fault.error
            root = _NEXT_ROOT.search(text, fault.offset)
            start = root and _GAME_START.search(text, root.start())
            continue
        start = _GAME_START.search(text, end)
        if _STRAY_MOVE.search(text, end, start.start() if start else len(text)):
            yield RecordError("moves follow the game's closing bracket", "ambiguous")
        else:
            yield builder


def property_of(token: Token) -> tuple[str, list[str]]:
    """A property's name, and its values still escaped."""
    name, values = token["name"], [token["value"]]
    if not name.isupper():
        name = name.translate(_LOWER_CASE)
    if token["more"]:
        values += _VALUE.findall(token["more"])
    if "]" in values[0] and _swallows_moves(values[0]):
        raise RecordError(f"an unescaped bracket hides where {name} ends", "ambiguous")
    return name, values


def plain_properties(token: Token) -> list[tuple[str, str]]:
    return _PLAIN_PROPERTY.findall(token["plain"])


def _scan_game(text: str, offset: int, builder: Builder, unclosed: set[int]) -> int:
    """Scan from just after a game's opening bracket, and return where the game ends.

    A variation may open with game information, as the next game does after one that is cut short.
    Only the brackets tell the two apart. `unclosed` remembers those that were found never to
    close, so that a run of cut games is not scanned once for each.
    """
    opened, next_game = [offset], None
    try:
        while opened:
            token = _TOKEN.match(text, offset)
            if not token:
                raise _unexpected(text, offset)
            if token.lastgroup == "open":
                if next_game is None and _NEXT_ROOT.match(text, token.end() - 1):
                    next_game = offset
                if next_game is not None and opened[0] in unclosed:
                    raise RecordError(_CUT_BY_NEXT, "cut short")
                opened.append(token.end())
                if len(opened) > MAX_NESTING:
                    raise too_large("the nesting of variations", MAX_NESTING, "levels")
            elif token.lastgroup == "close":
                opened.pop()
            builder.take(token)
            offset = token.end()
    except RecordError as error:
        if next_game is not None:
            unclosed.update(opened)
            raise _Fault(RecordError(_CUT_BY_NEXT, "cut short"), next_game) from None
        # An unclosed value runs to the end of the text: trying each later game would be quadratic.
        raise _Fault(error, len(text) if text.find("]", offset) < 0 else offset) from None
    return offset


def _swallows_moves(value: str) -> bool:
    bracket = _UNESCAPED_BRACKET.search(value)
    return bool(bracket and _STRAY_MOVE.search(value + "]", bracket.start()))


def _unexpected(text: str, offset: int) -> RecordError:
    if text.find(")", offset) < 0:
        return RecordError("the game is cut short: it has no closing bracket", "cut short")
    return RecordError(f"this is not SGF: {text[offset : offset + 20].strip()!r}")
