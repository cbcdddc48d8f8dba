"""`goformer study`: one player's games as a folder with a page, problems and reviews."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from goformer._support.checks import check_counts
from goformer._support.files import StrPath, write_text
from goformer._support.jobs import JobKind, claimed
from goformer._support.naming import shared_name
from goformer.players import DEFAULT_PLAYER
from goformer.players.identity import player_identity
from goformer.records.game import is_player
from goformer.records.titles import title_of
from goformer.review.drills import problem_tree
from goformer.review.findings import PHASES, phase_of
from goformer.review.reasons import TITLES
from goformer.review.studying import StudiedGame, games_of, studied_games
from goformer.rules import Color, to_vertex
from goformer.web.inlining import inlined_page
from goformer.web.outline import geometry

_KIND = JobKind("study", files=(r"index\.html", r"problems\.sgf"))


@dataclass(frozen=True)
class PlayerStudy:
    """Each pair of figures is the player's, and then the opponents'.

    Attributes:
        reviewed: how many of the `games` had not been seen before.
        by_phase: the mean points lost a move.
        by_reason: the points lost to mistakes in an average game. `None` is `unclear`.
    """

    player: str
    judge: str
    games: int
    reviewed: int
    problems: int
    by_phase: dict[str, tuple[float, float]]
    by_reason: dict[str, tuple[float, float]]
    page: Path


def study(
    files: StrPath | Sequence[StrPath],
    player: str,
    output: StrPath,
    *,
    judge: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> PlayerStudy:
    """Review `player`'s games, and write `index.html`, `problems.sgf` and `reviews` in `output`.

    A game that the folder has from this judge is not reviewed again. The page and the problems are
    written afresh, for the games that are given.

    Args:
        player: a name in the records. Letter case and spaces do not matter.
        judge: any PLAYER; by default `darkforest-plus`.
        workers: games at once; by default one a core.
        overwrite: let the folder pass from another player to this one.
    """
    check_counts(1, workers=workers)
    folder, judge = Path(output), judge or DEFAULT_PLAYER
    records = games_of(player, [files] if isinstance(files, str | PathLike) else files, folder)
    first = records[0][1]
    name = str(first.black if is_player(first.black, player) else first.white)
    identity = player_identity(judge)  # a bad one is refused before the folder is made
    with claimed(folder, {"player": "".join(name.split()).casefold()}, overwrite, kind=_KIND):
        games = list(studied_games(records, player, judge, identity, folder, workers, progress))
        problems = [
            problem_tree(each.game, drill, f"{title_of(each.game)}: move {drill.move}").to_sgf()
            for each in games
            for drill in each.findings.drills
        ]
        counts = len(games), sum(each.is_new for each in games), len(problems)
        figures = _by_phase(games), _by_reason(games)
        found = PlayerStudy(name, shared_name(judge), *counts, *figures, folder / "index.html")
        write_text(folder / "problems.sgf", "".join(problems))
        write_text(found.page, inlined_page("study.html", f"Study: {name}", _data(found, games)))
    return found


def _sides(studied: StudiedGame) -> tuple[Color, Color]:
    return studied.color, studied.color.opponent


def _mean_loss(games: Sequence[StudiedGame], phase: str, side: int) -> float:
    rows = [
        row
        for each in games
        for row in each.findings.summary
        if (row.color, row.phase) == (_sides(each)[side], phase)
    ]
    lost = sum(row.moves * row.mean_points_lost for row in rows)
    return round(lost / max(sum(row.moves for row in rows), 1), 2)


def _by_phase(games: Sequence[StudiedGame]) -> dict[str, tuple[float, float]]:
    return {p: (_mean_loss(games, p, 0), _mean_loss(games, p, 1)) for p in (*PHASES, "game")}


def _by_reason(games: Sequence[StudiedGame]) -> dict[str, tuple[float, float]]:
    totals = {reason: [0.0, 0.0] for reason in TITLES}
    for each in games:
        for mistake in each.findings.mistakes:
            totals[mistake.reason][_sides(each).index(mistake.color)] += mistake.points_lost / len(
                games
            )
    ranked = sorted(totals.items(), key=lambda item: (item[0] is None, -item[1][0]))
    return {key or "unclear": (round(a, 1), round(b, 1)) for key, (a, b) in ranked if a or b}


def _data(found: PlayerStudy, games: Sequence[StudiedGame]) -> dict[str, Any]:
    return asdict(found) | {
        "page": None,
        "titles": {key or "unclear": title for key, title in TITLES.items()},
        "boards": {size: geometry(size) for size in {each.game.size for each in games}},
        "games": list(map(_game_data, games)),
    }


def _game_data(studied: StudiedGame) -> dict[str, Any]:
    game, findings = studied.game, studied.findings
    positions = {}
    for number in {mistake.move for mistake in findings.mistakes}:
        before = game.upto(number - 1)
        positions[number] = {
            "stones": np.array(list(".XO"))[before.board().stones.ravel()]
            .astype("S")
            .tobytes()
            .decode(),
            "last": [(color, to_vertex(point, game.size)) for color, point in before.moves[-1:]],
            "phase": phase_of(number, game.size),
            "turn": before.turn,
        }
    return {
        "id": game.id,
        "title": title_of(game),
        "date": game.date,
        "size": game.size,
        "color": studied.color,
        "review": studied.review,
        "lost": [_mean_loss([studied], "game", side) for side in (0, 1)],
        "positions": positions,
        **{name: list(map(asdict, getattr(findings, name))) for name in ("mistakes", "drills")},
    }
