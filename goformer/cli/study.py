"""Commands for study: life and death, one player's games, and diagrams."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from goformer.cli.output import (
    Json,
    JudgeName,
    MoveNumber,
    Output,
    Overwrite,
    PgnSize,
    first_record,
    print_board,
    print_json,
    print_table,
    printable,
    read_position,
)

File = Annotated[str, Argument(metavar="FILE", help="A game record, or - for stdin.")]


def solve(
    file: File,
    move: MoveNumber = None,
    at: Annotated[
        str | None, Option(metavar="VERTEX", help="A stone of the group; a problem needs none.")
    ] = None,
    judge: JudgeName = None,
    seconds: Annotated[float, Option(help="The most time to take.")] = 5.0,
    size: PgnSize = 19,
    as_json: Json = False,
) -> None:
    """Say whether a group lives, and how. A problem is read from its start, a game at its end."""
    from goformer.review import solving
    from goformer.rules import to_index
    from goformer.search.fight import is_problem

    game = read_position(file, None, move, size)
    game = game.upto(0) if move is None and is_problem(game) else game
    found = solving.solve(game, at, judge=judge, seconds=seconds)
    if as_json:
        print_json(asdict(found))
        return
    steps = () if found.is_settled else reversed(list(enumerate(found.line, 1)))
    print_board(game, {to_index(vertex, game.size): str(number) for number, vertex in steps})
    print(f"\n{found}")


def study(
    file: Annotated[list[str], Argument(metavar="FILE...", help="Records, folders or archives.")],
    player: Annotated[str, Option(metavar="NAME", help="Whose games these are.")],
    output: Output,
    judge: JudgeName = None,
    workers: Annotated[int | None, Option(min=1, help="Games at once; default one a core.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Find where one player loses points, and make problems of it. Run it again to add games."""
    from goformer.review.reasons import TITLES
    from goformer.web import study_page

    found = study_page.study(
        file, player, output, judge=judge, workers=workers, overwrite=overwrite
    )
    if as_json:
        print_json(asdict(found) | {"page": str(found.page)})
        return
    sides = [found.player, "Opponents"]
    phases = found.by_phase.items()
    rows = [[phase.capitalize(), *(f"{lost:.2f}" for lost in pair)] for phase, pair in phases]
    print_table(["Points lost a move", *sides], rows)
    print()
    rows = [
        [TITLES.get(key, TITLES[None]), *map(str, pair)] for key, pair in found.by_reason.items()
    ]
    print_table(["Points lost a game", *sides], rows)
    counts = f"Games: {found.games} ({found.reviewed} new). Problems: {found.problems}."
    print()
    print(printable(f"{counts} Open {found.page}"))


def diagram(
    file: File,
    output: Annotated[Path, Option("--output", "-o", help="An .svg or a .png file.")],
    moves: Annotated[
        str | None, Option(metavar="1-50", help="Those to number; default all.")
    ] = None,
    region: Annotated[str | None, Option(metavar="A1:K10", help="The part to draw.")] = None,
    size: PgnSize = 19,
    overwrite: Overwrite = False,
) -> None:
    """Draw a record with numbered moves, as in a book."""
    from goformer.drawing.diagram import Diagram
    from goformer.records import read_trees

    Diagram(first_record(file, read_trees(file, size=size)), moves, region).save(
        output, overwrite=overwrite
    )
