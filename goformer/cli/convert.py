"""`goformer convert`: records from one format to another."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from goformer.cli.output import Overwrite, PgnSize, complain
from goformer.errors import RecordError

if TYPE_CHECKING:
    from goformer.records import Game


class Format(StrEnum):
    JSON = "json"
    PGN = "pgn"
    SGF = "sgf"


def convert(
    files: Annotated[list[str], Argument(help="Records, folders, archives, datasets, or -.")],
    to: Annotated[
        Format, Option(help="SGF keeps whole records. JSON and PGN are one line a game.")
    ] = Format.JSON,
    output: Annotated[Path | None, Option("--output", "-o", help="Write a file.")] = None,
    size: PgnSize = 19,
    overwrite: Overwrite = False,
) -> None:
    """Print each game as JSON, PGN or SGF. A bad game is reported, and the rest go on."""
    from goformer._support.files import refuse_existing, replacing

    rejected, written = 0, 0
    skipped: list[str] = []
    warnings: dict[str, None] = {}

    def reject(reason: object) -> None:
        nonlocal rejected
        rejected += 1
        complain(reason)

    with ExitStack() as stack:
        stream = sys.stdout
        if output:
            refuse_existing(output, overwrite, inputs=files)
            scratch = stack.enter_context(replacing(output))
            stream = stack.enter_context(scratch.open("w", encoding="utf-8"))
        for file in files:
            for game, text in _converted(file, to, size, reject, skipped.append):
                print(text, file=stream)
                written += 1
                if to == Format.PGN:
                    warnings |= dict.fromkeys(_lost_in_pgn(game))
        if skipped:
            more = f" and {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
            warnings[f"skipped {skipped[0]}{more}: hidden, or not named like a record"] = None
        for warning in warnings:
            complain(warning, "warning")
        if not written:
            if not rejected:
                complain(f"no game record was found in {', '.join(files)}")
            raise Exit(1)
    if rejected:
        raise Exit(1)


def _converted(
    file: str,
    to: Format,
    size: int,
    reject: Callable[[object], None],
    skip: Callable[[str], None],
) -> Iterator[tuple["Game", str]]:
    from goformer.data.loading import is_dataset, load_games
    from goformer.records import read_games, read_trees

    if is_dataset(Path(file)):
        yield from ((game, _text(game, to)) for game in load_games(file))
    elif to != Format.SGF:
        for game in read_games(file, size=size, on_error=reject, on_skip=skip):
            yield game, _text(game, to)
    else:
        for tree in read_trees(file, size=size, on_error=reject, on_skip=skip):
            try:
                yield tree.game(), tree.to_sgf().rstrip()
            except RecordError as error:
                reject(error)


def _text(game: "Game", to: Format) -> str:
    if to == Format.JSON:
        return json.dumps(game.to_dict(), ensure_ascii=False)
    return game.to_pgn() if to == Format.PGN else game.to_sgf().rstrip()


def _lost_in_pgn(game: "Game") -> Iterator[str]:
    if game.size != 19:
        yield f"PGN has no size: read it back with --size {game.size}"
    if game.edits:
        yield f"{game.source}: PGN has no edits, so it starts from the position after the last"
