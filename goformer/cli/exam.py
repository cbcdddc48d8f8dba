"""`goformer exam`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from goformer.cli.arena import Workers
from goformer.cli.output import Json, Overwrite, PlayerName, print_json, print_table


def exam(
    player: PlayerName,
    problems: Annotated[
        list[str] | None, Argument(metavar="[PROBLEMS...]", help="SGF problems, or JSON lines.")
    ] = None,
    games: Annotated[int, Option(min=0, help="Against each level met; 0 skips the matches.")] = 20,
    size: Annotated[int, Option(help="Of those games: 19 or 9.")] = 19,
    output: Annotated[
        Path | None, Option("--output", "-o", help="For games and answers; by default under runs/.")
    ] = None,
    card: Annotated[Path | None, Option(help="Add the results to this model's README.md.")] = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Give a PLAYER's Elo on a fixed ladder, and its share of problems. Run it again to resume."""
    from goformer._support.naming import shared_name
    from goformer.evaluation import examining, ladder
    from goformer.hub.exam_card import add_to_card, read_card
    from goformer.players.identity import player_identity

    if card:
        read_card(card)
    if games and not output:  # named by what decides the results, so that the same command resumes
        output = Path("runs", f"exam-{ladder.VERSION}-{size}-{player_identity(player)[:8]}")
    found = examining.exam(
        player, problems or (), output, games=games, size=size, workers=workers, overwrite=overwrite
    )
    if card:
        add_to_card(card, found, ", ".join(shared_name(Path(each)) for each in problems or ()))
    if games:
        print(f"The games are in {output}", file=sys.stderr)
    if as_json:
        print_json(asdict(found))
        return
    if found.elo_interval:
        rows = [
            [f"Level {r.level}", f"{r.elo:+}", f"{r.points:g} of {r.games}"] for r in found.matches
        ]
        print_table(["Opponent", "Its Elo", "Wins"], rows)
        low, high = found.elo_interval
        scale = f"ladder {found.ladder}, {size}×{size}; GNU Go is about 0"
        print(f"\nElo: {found.elo:+.0f} ({low:+.0f} to {high:+.0f}; {scale})")
    if (score := found.problems).total:
        low, high = score.interval
        print(f"Problems: {score.solved} of {score.total} ({low:.0%}–{high:.0%})")
