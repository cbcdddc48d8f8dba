"""The command that asks who is winning."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from goformer.cli.output import (
    Json,
    Komi,
    MoveNumber,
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
        from goformer.review import pictures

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
    print_assumed(game)
    print(f"{game.turn.name.title()} to move. {seen}")
