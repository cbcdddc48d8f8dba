"""Commands that make datasets."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from goformer._support.ranks import is_first_rank, with_all_ranks
from goformer.cli.output import (
    Json,
    Output,
    Overwrite,
    RulesName,
    complain,
    print_figures,
    print_json,
)

if TYPE_CHECKING:
    from goformer.data_scripts import BuildReport

app = Typer(help="Make datasets.", no_args_is_help=True)

Dataset = Annotated[str, Argument(help="A dataset's folder or Hub id.")]
Teacher = Annotated[str, Option(help="Any PLAYER, such as a KataGo network file.")]
Workers = Annotated[int | None, Option(min=1, help="Processes; by default one a core.")]
Engine = Annotated[str, Option(help="katago, or any PLAYER such as 'gtp:gnugo --mode gtp'.")]
Network = Annotated[Path | None, Option(help="KataGo's network file.")]
Visits = Annotated[int, Option(min=1, help="Visits a move, for KataGo or a player of ours.")]


@app.command()
def build(
    paths: Annotated[
        list[str], Argument(help="Records, folders, archives, datasets to merge, Hub ids, or -.")
    ],
    output: Output,
    size: Annotated[int | None, Option(help="Keep this board size; also that of PGN.")] = None,
    min_rank: Annotated[str | None, Option(help="Of both players: 4k, 2d, 1p.")] = None,
    max_rank: str | None = None,
    since: Annotated[str | None, Option(help="YYYY, YYYY-MM or YYYY-MM-DD.")] = None,
    until: str | None = None,
    min_handicap: int | None = None,
    max_handicap: int | None = None,
    min_moves: int | None = None,
    max_moves: int | None = None,
    player: Annotated[str | None, Option(help="Keep this player's games.")] = None,
    text_column: Annotated[str, Option(help="The PGN column of a Hub dataset.")] = "text",
    credit: Annotated[list[str] | None, Option(help="Whose games they are, for the card.")] = None,
    license: Annotated[str | None, Option(help="A Hub licence id, for the card.")] = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Turn game records into a dataset. Run it again to resume."""
    from goformer.data_scripts import GameFilter, build_dataset

    keep = GameFilter(
        size=size,
        min_rank=min_rank,
        max_rank=max_rank,
        since=since,
        until=until,
        min_handicap=min_handicap,
        max_handicap=max_handicap,
        min_moves=min_moves,
        max_moves=max_moves,
        player=player,
    )
    report = build_dataset(
        paths,
        output,
        keep=keep,
        text_column=text_column,
        credit=credit or (),
        license=license,
        workers=workers,
        overwrite=overwrite,
    )
    print_report(report, output, as_json)


@app.command()
def selfplay(
    output: Output,
    games: int = 100,
    size: Annotated[list[int] | None, Option(help="By default 9. Repeat it for several.")] = None,
    komi: float = 7.5,
    seed: Annotated[int, Option(help="Runs with other seeds can be merged.")] = 0,
    engine: Engine = "katago",
    network: Network = None,
    visits: Visits = 1,
    overwrite: Overwrite = False,
    as_json: Json = False,
    rules: RulesName = None,
    varied: Annotated[
        bool, Option("--varied", help="Vary rules, komi, handicap and skill.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Make a dataset of an engine's games, with final ownership. Run it again to resume."""
    from goformer.data_scripts import self_play

    report = with_all_ranks(
        self_play,
        output,
        games=games,
        size=size or 9,
        varied=varied,
        workers=workers,
        komi=komi,
        rules=rules,
        seed=seed,
        engine=engine,
        network=network,
        visits=visits,
        overwrite=overwrite,
    )
    print_report(report, output, as_json)


@app.command()
def ownership(
    source: Annotated[str, Argument(help="A dataset, or records.")],
    output: Output,
    games: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
    size: int = 19,
    split: Annotated[str | None, Option(help="Take only this split of a dataset.")] = None,
    engine: Engine = "katago",
    network: Network = None,
    visits: Visits = 1,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Add final ownership to games that were counted. Run it again to resume."""
    from goformer.data_scripts import add_ownership

    report = add_ownership(
        source,
        output,
        games=games,
        size=size,
        split=split,
        engine=engine,
        network=network,
        visits=visits,
        overwrite=overwrite,
    )
    print_report(report, output, as_json)


@app.command()
def label(
    dataset: Dataset,
    output: Output,
    teacher: Teacher,
    positions: Annotated[
        int | None, Option(min=1, help="How many of each game; by default all.")
    ] = None,
    games: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
    split: Annotated[str | None, Option(help="Take only this split.")] = None,
    seed: Annotated[int, Option(min=0, help="For the choice of positions.")] = 0,
    workers: Workers = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Add a teacher's move probabilities and judgements to a dataset. Run it again to resume."""
    from goformer.data_scripts import label_dataset

    report = with_all_ranks(
        label_dataset,
        dataset,
        output,
        teacher=teacher,
        positions=positions,
        games=games,
        split=split,
        seed=seed,
        workers=workers,
        overwrite=overwrite,
    )
    print_report(report, output, as_json)


@app.command()
def lessons(
    dataset: Dataset,
    output: Output,
    student: Annotated[str, Option(help="The PLAYER whose faults are sought.")],
    teacher: Teacher,
    games: Annotated[int, Option(min=1, help="How many training games to draw.")] = 1000,
    size: Annotated[
        list[int] | None, Option(help="Also play whole games on this board. Repeat it for several.")
    ] = None,
    only_ladders: Annotated[bool, Option("--only-ladders", help="Make no other lessons.")] = False,
    seed: Annotated[int, Option(min=0, help="Runs with other seeds can be merged.")] = 0,
    workers: Workers = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Have a teacher label positions where a student goes wrong. Run it again to resume."""
    from goformer.data_scripts import make_lessons

    report = with_all_ranks(
        make_lessons,
        dataset,
        output,
        student=student,
        teacher=teacher,
        games=games,
        sizes=size or (),
        only_ladders=only_ladders,
        seed=seed,
        workers=workers,
        overwrite=overwrite,
    )
    print_report(report, output, as_json)


def print_report(report: "BuildReport", output: Path, as_json: bool) -> None:
    from goformer.data_scripts.writer import REJECTED_FILE

    if not is_first_rank():
        return
    if report.rejected:
        complain(f"the rejected games are listed in {output / REJECTED_FILE}", "warning")
    if as_json:
        print_json(asdict(report))
    else:
        print_figures(report.counts() | report.splits, as_json=False)
