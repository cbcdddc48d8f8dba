"""Commands that ask who is winning: of one position, or of all in a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from goformer.cli._output import (
    Json,
    Komi,
    MoveNumber,
    Output,
    Overwrite,
    PgnSize,
    PgnText,
    PlayerName,
    Record,
    RulesName,
    print_assumed,
    print_board,
    print_json,
    read_position,
)
from goformer.cli.data import print_report
from goformer.errors import GoformerError

if TYPE_CHECKING:
    import numpy as np

    from goformer.records import Game

_LIKELY = 0.3  # a weaker expectation is drawn as nobody's


def print_ownership(game: "Game", owners: "np.ndarray") -> None:
    print_board(game, {p: "ox"[int(m > 0)] for p, m in enumerate(owners.flat) if abs(m) > _LIKELY})


def judge(
    player: PlayerName,
    file: Record = None,
    move: MoveNumber = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A picture of the ownership.")
    ] = None,
    text: PgnText = None,
    size: PgnSize = 19,
    overwrite: Overwrite = False,
    as_json: Json = False,
    rules: RulesName = None,
    komi: Komi = None,
) -> None:
    """Say who is winning a position, by how much, and who will own each point."""
    from goformer.players import load_player

    game = read_position(file, text, move, size).under(rules, komi)
    if output:
        from goformer.analysis import pictures

        pictures.check_picture(output, overwrite)
    with load_player(player) as loaded:
        seen = loaded.judge(game)
    if output:
        if seen.ownership is None:
            raise GoformerError(f"{player} gives no ownership, so there is nothing to draw")
        pictures.save_judgement_picture(game, seen, output, overwrite=overwrite)
    if as_json:
        owners = None if seen.ownership is None else seen.ownership.astype(float).round(4).tolist()
        figures = {"black_win_rate": seen.black_win_rate, "black_lead": seen.black_lead}
        print_json(figures | {"ownership": owners, "assumed": game.terms.assumed})
        return
    if seen.ownership is not None and not output:
        print_ownership(game, seen.ownership)
        print("\nx is likely to be Black's, and o White's")
    print(f"{game.turn.name.title()} to move. {seen}")
    print_assumed(game)


def label(
    dataset: Annotated[str, Argument(help="A dataset's folder or Hub id.")],
    output: Output,
    teacher: Annotated[str, Option(help="Any PLAYER, such as a KataGo network file.")],
    positions: Annotated[
        int | None, Option(min=1, help="How many of each game; by default all.")
    ] = None,
    games: Annotated[int | None, Option(min=1, help="Stop after this many.")] = None,
    split: Annotated[str | None, Option(help="Take only this split.")] = None,
    seed: Annotated[int, Option(min=0, help="For the choice of positions.")] = 0,
    workers: Annotated[int | None, Option(min=1, help="Default one a core.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Add a teacher's move probabilities and judgements to a dataset. Run it again to resume."""
    from goformer.data_scripts import label_dataset

    report = label_dataset(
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
