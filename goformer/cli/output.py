"""What the commands share: common flags, and printing. Users' text is never read as markup."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument, Option

from goformer.errors import GoformerError

if TYPE_CHECKING:
    from goformer.records import Game, GameTree

_AnyRecord = TypeVar("_AnyRecord", "Game", "GameTree")
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier output.")]
Output = Annotated[Path, Option("--output", "-o", help="Where to write.")]
Record = Annotated[str | None, Argument(metavar="[FILE]", help="A game record, or - for stdin.")]
MoveNumber = Annotated[int | None, Option("--move", help="The position after this many moves.")]
PgnText = Annotated[str | None, Option("--text", help="PGN text in place of FILE.")]
PgnSize = Annotated[int, Option("--size", help="The board size of PGN text.")]
RulesName = Annotated[
    str | None,
    Option("--rules", help="chinese, japanese, korean, aga, new-zealand, ing or tromp-taylor."),
]
Komi = Annotated[float | None, Option("--komi", help="In place of the record's komi.")]
JudgeName = Annotated[
    str | None,
    Option("--judge", metavar="PLAYER", help="Who judges positions; by default darkforest-plus."),
]
PLAYER_HELP = "MODEL[,option=value...], random, gtp:COMMAND or py:FILE:NAME."
PlayerName = Annotated[
    str,
    Argument(metavar="PLAYER", help=PLAYER_HELP),
]
ModelName = Annotated[str, Argument(metavar="MODEL", help="A bundled name, a folder or a Hub id.")]


def printable(text: object) -> str:
    """One line, without the control characters that could drive a terminal."""
    return "".join(char if char.isprintable() else " " for char in str(text))


def complain(message: object, label: str = "error") -> None:
    print(f"{label}: {printable(message)}", file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], names: int = 1) -> None:
    """The first `names` columns are words, and the rest are numbers."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for number, title in enumerate(header):
        table.add_column(
            Text(printable(title)), justify="left" if number < names else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_figures(figures: Mapping[str, float], as_json: bool) -> None:
    if as_json:
        print_json(figures)
    elif figures:
        rows = [(k, f"{v:,}" if isinstance(v, int) else f"{v:.4f}") for k, v in figures.items()]
        print_table(["", ""], rows)


def print_assumed(game: "Game") -> None:
    if assumed := game.terms.assumptions():
        print(f"Assumed, as the record does not say: {assumed}")


def print_board(game: "Game", marks: Mapping[int, str] | None = None) -> None:
    """`marks` puts a character on empty points. A terminal gets colours and round stones."""
    from goformer.drawing.boards import to_text

    drawn = to_text(game.board().stones, marks)
    if not sys.stdout.isatty():
        print(drawn)
        return
    top, *rows, _ = drawn.splitlines()
    console, width = Console(highlight=False), 2 * game.size + 3
    looks = {"X": ("●", "#000000"), "O": ("●", "#ffffff"), ".": ("·", "#6b5222")}
    looks |= {"+": ("+", "#6b5222"), "x": ("▪", "#000000"), "o": ("▪", "#ffffff")}
    console.print(top, markup=False)
    for row in rows:
        points = [looks.get(char, (char, "bold #a01010")) for char in row[2:width]]
        wood = Text.assemble(*points, style="on #d4a558")
        console.print(Text.assemble(row[:2], wood, row[width:]))
    console.print(top, markup=False)


def read_position(file: str | None, text: str | None, move: int | None, size: int) -> "Game":
    """The position that FILE, or `--text`, and `--move` name."""
    from goformer.records import Game, read_games

    if (file is None) == (text is None):
        raise GoformerError("give either a FILE or --text")
    games = read_games(file, size=size) if file else iter([Game.from_pgn(text or "", size)])
    game = first_record(file or "the text", games)
    return game if move is None else game.upto(move)


def first_record(file: str, records: Iterator[_AnyRecord]) -> _AnyRecord:
    if (first := next(records, None)) is None:
        raise GoformerError(f"{file} holds no game record")
    try:
        has_more = next(records, None) is not None
    except GoformerError:
        has_more = True
    if has_more:
        complain(f"{file} holds several games; this is the first, {first.source}", "warning")
    return first
