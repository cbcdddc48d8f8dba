"""Games and whole records from files, folders and archives."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from goformer._support.files import StrPath
from goformer.records import archives
from goformer.records.game import Game
from goformer.records.parsing import Rejection, accepted, main_lines
from goformer.records.tree import GameTree, trees


def read_games(
    *paths: StrPath,
    size: int = 19,
    on_error: Callable[[Rejection], object] | None = None,
    on_skip: Callable[[str], object] | None = None,
) -> Iterator[Game]:
    """Each game in SGF, PGN, GIB, NGF and UGF files, folders and archives. `-` is standard input.

    Args:
        size: the board size of PGN text, which does not state one.
        on_error: called for each bad game, which is then skipped. Without it, the first bad game
            raises `RecordError`.
        on_skip: called with the name of each file in a folder or an archive that is not read,
            since it is hidden or is not named like a record.
    """
    for name, content in _entries(paths, on_skip):
        yield from accepted(main_lines(Game, name, content, size), on_error)


def read_trees(
    *paths: StrPath,
    size: int = 19,
    on_error: Callable[[Rejection], object] | None = None,
    on_skip: Callable[[str], object] | None = None,
) -> Iterator[GameTree]:
    """Like `read_games`, but each whole record. An SGF's moves are checked only by `game()`."""
    for name, content in _entries(paths, on_skip):
        yield from accepted(trees(name, content, size), on_error)


def parse_games(record: str | bytes, *, size: int = 19, name: str = "text") -> Iterator[Game]:
    """Like `read_games`, for a record that is already in memory. Errors cite `name`."""
    return accepted(main_lines(Game, name, record, size), None)


def _entries(paths: Iterable[StrPath], on_skip: archives.OnSkip) -> Iterator[archives.Entry]:
    for path in paths:
        yield from archives.entries(Path(path), os.fspath(path), on_skip)
