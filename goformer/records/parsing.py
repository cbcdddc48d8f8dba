"""A file's content to main lines: which format it is in, and whether each game is legal."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from goformer.errors import GoformerError, IllegalMoveError, RecordError
from goformer.records.encoding import decode
from goformer.records.formats import gib, ngf, pgn, sgf, ugf
from goformer.records.formats.line import Line
from goformer.records.sgf_scanner import first_record
from goformer.records.terms import AnyGame

T = TypeVar("T")
Content = str | bytes | RecordError  # a file, or why it could not be had

_FILE_MARKS = "\ufeff\x00\x1a"  # a byte order mark, padding, and DOS's end of file


class Rejection(NamedTuple):
    """A game, or a whole file, that was not read. `cause` is the label of `RecordError`."""

    source: str
    cause: str
    message: str

    def __str__(self) -> str:
        return f"{self.source}: {self.message}"


OnError = Callable[[Rejection], object] | None


def rejection(source: str, error: GoformerError) -> Rejection:
    cause = "illegal move" if isinstance(error, IllegalMoveError) else "malformed"
    return Rejection(source, getattr(error, "cause", cause), str(error))


def accepted(outcomes: Iterable[T | Rejection], on_error: OnError) -> Iterator[T]:
    for outcome in outcomes:
        if not isinstance(outcome, Rejection):
            yield outcome
        elif on_error:
            on_error(outcome)
        else:
            raise RecordError(str(outcome), outcome.cause)


def main_lines(
    kind: type[AnyGame], name: str, content: Content, size: int = 19
) -> Iterator[AnyGame | Rejection]:
    """One outcome for each game in a file, which is replayed to check that it is legal."""
    for source, line in named(name, parse(content, size, sgf.read_sgf)):
        yield checked(kind, line, source)


def checked(kind: type[AnyGame], line: Line | GoformerError, source: str) -> AnyGame | Rejection:
    if isinstance(line, GoformerError):
        return rejection(source, line)
    try:
        game = line.game(kind, source)
        game.board()
    except GoformerError as error:
        return rejection(source, error)
    return game


def named(name: str, games: Iterator[T]) -> Iterator[tuple[str, T]]:
    """Each game of a file with its source, which in a collection ends `#1`, `#2` and so on."""
    name = name.encode(errors="replace").decode()  # file names need not be UTF-8
    first = list(itertools.islice(games, 2))
    for number, game in enumerate(itertools.chain(first, games), 1):
        yield f"{name}#{number}" if len(first) > 1 else name, game


def parse(
    content: Content, size: int, read_sgf: Callable[[str], Iterator[T]]
) -> Iterator[T | Line | GoformerError]:
    """Each game in a file, or what is wrong with it. `size` is that of PGN text."""
    if isinstance(content, RecordError):
        yield content
        return
    text = (content if isinstance(content, str) else decode(content)).strip(_FILE_MARKS)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Chat in a GIB or a UGF can look like SGF, so their openings are tried first.
    start = None if gib.OPENING.match(text) or ugf.OPENING.match(text) else first_record(text)
    if start is not None:
        yield from read_sgf(text[start:])
        return
    text = re.sub("[\ufeff\x1a]", "\n", text.replace("\0", ""))  # where files were joined
    read, games = _plain_format(text, size)
    if not games:
        what = "this is not an SGF, PGN, GIB, NGF or UGF record"
        yield RecordError(what if text.strip() else "the file is empty", "not a record")
    for game in games:
        try:
            yield read(game)
        except GoformerError as error:
            yield error


def _plain_format(text: str, size: int) -> tuple[Callable[[str], Line], list[str]]:
    """The reader for a text that is not SGF, and the text of each game."""
    if games := gib.START.split(text)[1:]:
        return gib.read_gib, games
    if games := ugf.START.split(text)[1:]:
        return ugf.read_ugf, games
    if games := ngf.split_games(text):
        return ngf.read_ngf, games
    games = pgn.split_games(text) if pgn.OPENING.match(text) else []
    return partial(pgn.read_pgn, size=size), games
