"""Commands that set players against each other."""

import hashlib
import sys
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from goformer.cli._output import Json, Overwrite, complain, print_json, print_table
from goformer.errors import GoformerError

if TYPE_CHECKING:
    from goformer.evaluation import Score


def tournament(
    players: Annotated[
        list[str],
        Argument(metavar="PLAYER...", help="MODEL[,option=value...], random or gtp:COMMAND."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="For results and SGFs; by default under runs/.")
    ] = None,
    games: Annotated[int, Option(min=1, help="Games between each pair.")] = 10,
    size: int = 19,
    komi: float = 7.5,
    opening_moves: Annotated[int, Option(min=0, help="Random moves that begin a game.")] = 2,
    seed: int = 0,
    workers: Annotated[int | None, Option(min=1, help="Games at once; default one a core.")] = None,
    timeout: Annotated[float, Option(help="Seconds before an engine counts as hung.")] = 600,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Play each pair of PLAYERs, and give win rates and Elo. Run it again to resume."""
    from goformer.evaluation import run_tournament

    if output is None:  # named by the settings, so that the same command resumes
        settings = repr((players, size, komi, opening_moves, seed)).encode()
        output = Path("runs", f"arena-{hashlib.sha256(settings).hexdigest()[:8]}")
    result = run_tournament(
        players,
        output,
        games=games,
        size=size,
        komi=komi,
        opening_moves=opening_moves,
        seed=seed,
        workers=workers,
        timeout=timeout,
        overwrite=overwrite,
    )
    print(f"The games are in {output}", file=sys.stderr)
    if result.abandoned:
        complain(f"{result.abandoned} games failed each time; run this again to retry", "warning")
    if as_json:
        print_json(asdict(result))
        return
    rows = [
        [
            s.score.player,
            *_score(s.score),
            f"{s.elo:+.0f} ± {s.elo_margin:.0f}",
            s.illegal_moves,
            s.failures,
        ]
        for s in sorted(result.standings, key=lambda standing: -standing.elo)
    ]
    print_table(["Player", "Games", "Win rate (95%)", "Elo", "Illegal", "Crashes"], rows)
    if len(players) > 2:
        print()
        rows = [[pair.player, pair.opponent, *_score(pair)] for pair in result.pairings]
        print_table(["Player", "Against", "Games", "Win rate (95%)"], rows, names=2)


@wraps(tournament, assigned=("__annotations__",))
def match(players: list[str], **settings: Any) -> None:
    """Play two PLAYERs against each other. Run it again to resume."""
    if len(players) != 2:
        raise GoformerError("a match is between two players; use `tournament` for more")
    tournament(players, **settings)


def _score(score: "Score") -> list[object]:
    low, high = score.interval
    return [score.games, f"{score.win_rate:.1%} ({low:.0%}–{high:.0%})" if score.games else "–"]
