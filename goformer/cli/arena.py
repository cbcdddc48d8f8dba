"""Commands that set players against each other."""

import hashlib
import sys
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from goformer.cli.output import (
    PLAYER_HELP,
    Json,
    Output,
    Overwrite,
    RulesName,
    complain,
    print_json,
    print_table,
)
from goformer.errors import GoformerError

if TYPE_CHECKING:
    from goformer.evaluation import ComparisonRow, Score

Players = Annotated[
    list[str],
    Argument(metavar="PLAYER...", help=PLAYER_HELP),
]
Workers = Annotated[int | None, Option(min=1, help="Games at once; default one a core or GPU.")]


def tournament(
    players: Players,
    output: Annotated[
        Path | None, Option("--output", "-o", help="For results and SGFs; by default under runs/.")
    ] = None,
    games: Annotated[int, Option(min=1, help="Games between each pair.")] = 10,
    size: int = 19,
    komi: float = 7.5,
    opening_moves: Annotated[int, Option(min=0, help="Random moves that begin a game.")] = 2,
    seed: int = 0,
    workers: Workers = None,
    timeout: Annotated[float, Option(help="Seconds before an engine counts as hung.")] = 600,
    overwrite: Overwrite = False,
    as_json: Json = False,
    rules: RulesName = None,
    openings: Annotated[
        str | None, Option(help="Records or a dataset to take the opening moves from.")
    ] = None,
) -> None:
    """Play each pair of PLAYERs, and give win rates and Elo. Run it again to resume."""
    from goformer.data.schema import rules_name
    from goformer.evaluation import run_tournament

    rules = rules_name(rules)
    if output is None:  # named by the settings, so that the same command resumes
        given = filter(None, [rules, openings])
        settings = repr((players, size, komi, opening_moves, seed, *given)).encode()
        output = Path("runs", f"arena-{hashlib.sha256(settings).hexdigest()[:8]}")
    result = run_tournament(
        players,
        output,
        games=games,
        size=size,
        komi=komi,
        rules=rules,
        opening_moves=opening_moves,
        openings=openings,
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
        [s.score.player, *_score(s.score), _elo(s.elo, s.elo_margin), s.illegal_moves, s.failures]
        for s in sorted(result.standings, key=lambda standing: -standing.elo)
    ]
    print_table(["Player", "Games", "Win rate (95%)", "Elo", "Illegal", "Crashes"], rows)
    if len(players) > 2:
        _print_pairings(result.pairings)


@wraps(tournament, assigned=("__annotations__",))
def match(players: list[str], **settings: Any) -> None:
    """Play two PLAYERs against each other. Run it again to resume."""
    if len(players) != 2:
        raise GoformerError("a match is between two players; use `tournament` for more")
    tournament(players, **settings)


def compare(
    players: Players,
    data: Annotated[str, Option(help="A dataset's folder or Hub id, or records.")],
    output: Output,
    games: Annotated[int, Option(min=0, help="Games between each pair that meets.")] = 10,
    rivals: Annotated[
        int | None, Option(min=1, help="Meet only this many of the players listed just before.")
    ] = None,
    size: int = 19,
    split: Annotated[str, Option(help="Which split of a dataset.")] = "test",
    max_games: Annotated[int | None, Option(min=1, help="Held-out games to score.")] = None,
    workers: Workers = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Score PLAYERs on held-out games and rate them, in one table. Run it again to add a row."""
    from goformer.evaluation import compare_players

    result = compare_players(
        players,
        data,
        output,
        games=games,
        rivals=rivals,
        size=size,
        split=split,
        max_games=max_games,
        workers=workers,
        overwrite=overwrite,
    )
    if as_json:
        print_json(asdict(result))
        return
    header = ["Player", "Parameters", "Top-1", "Top-5", "Nats", "Legal", "ms/move", "Games", "Elo"]
    print_table(header, map(_comparison_row, result.rows))
    if result.pairings:
        _print_pairings(result.pairings)


def _comparison_row(row: "ComparisonRow") -> list[object]:
    styles = {"top1": ".1%", "top5": ".1%", "nats_per_move": ".3f", "legal_share": ".2%"}
    return [
        row.player,
        f"{row.parameters:,}" if row.parameters else "–",
        *(format(row.metrics[key], style) if row.metrics else "–" for key, style in styles.items()),
        f"{1000 * row.seconds_per_move:,.1f}",
        row.games,
        _elo(row.elo, row.elo_margin),
    ]


def _elo(rating: float | None, margin: float | None) -> str:
    if rating is None:
        return "–"
    return f"{rating:+.0f} ± {margin:.0f}" if margin else "0"  # the first player, by definition


def _print_pairings(pairings: list["Score"]) -> None:
    print()
    rows = [[pair.player, pair.opponent, *_score(pair)] for pair in pairings]
    print_table(["Player", "Against", "Games", "Win rate (95%)"], rows, names=2)


def _score(score: "Score") -> list[object]:
    low, high = score.interval
    return [score.games, f"{score.win_rate:.1%} ({low:.0%}–{high:.0%})" if score.games else "–"]
