"""One table for any set of players: held-out metrics, time for a move, and Elo.

The folder holds `job.json`, `scores.jsonl` with a line for each player, and an ordinary match
folder for each pair under `matches/`. So a new player costs only its own row and games.
"""

import hashlib
import itertools
import os
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from goformer._support.checks import check_counts
from goformer._support.files import StrPath
from goformer._support.jobs import CONTENTS, Job, JobKind, changed_contents, claimed
from goformer._support.journal import Entry, Journal
from goformer.data import load_games
from goformer.data.identity import games_identity
from goformer.data.loading import is_dataset
from goformer.errors import DatasetError, GoformerError
from goformer.evaluation.arena import run_match
from goformer.evaluation.entrants import Entrant, identity_of, names_of, opened
from goformer.evaluation.held_out import evaluate
from goformer.evaluation.ratings import elo_ratings
from goformer.evaluation.results import MATCH, Score, load_results
from goformer.players import Player
from goformer.records import Game
from goformer.rules.coordinates import check_size

_TIMED_MOVES = 100
_MATCH_SETTINGS = ("komi", "rules", "opening_moves", "seed")
_OWN_MATCH = "[0-9a-f]{8}"  # a match under another name was put there by the user
_COMPARISON = JobKind(
    "comparison",
    files=(r"scores\.jsonl", *(f"matches/{_OWN_MATCH}/{pattern}" for pattern in MATCH.files)),
    first_keys=("format_version data split max_games size",),
)


@dataclass(frozen=True)
class ComparisonRow:
    player: str
    parameters: int | None  # of its network, if it has one
    metrics: dict[str, float]  # those of `evaluate`; empty for a search or an outside engine
    seconds_per_move: float
    games: int
    elo: float | None  # the first player is 0; `None` if no chain of games leads to it
    elo_margin: float | None  # half the 95% interval


@dataclass(frozen=True)
class Comparison:
    rows: list[ComparisonRow]  # in the order of the players
    pairings: list[Score]


def compare_players(
    players: Sequence[Entrant],
    data: StrPath,
    output: StrPath,
    *,
    names: Sequence[str] | None = None,
    games: int = 10,
    rivals: int | None = None,
    size: int = 19,
    split: str = "test",
    max_games: int | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Comparison:
    """Score players on the same held-out games, and rate them. Repeat it to resume or add players.

    Args:
        players, names: as for `run_tournament`. A player that has changed since it was scored is
            refused, unless `overwrite` starts the comparison afresh.
        games: the least number of games between each pair that meets. Longer matches that already
            lie in `output/matches` count in full.
        rivals: each player meets only this many of those listed just before it; by default all.
        max_games: held-out games to score.
    """
    check_size(size)
    check_counts(0, games=games)
    check_counts(1, rivals=rivals, max_games=max_games, workers=workers)
    names = names_of(players, names)
    entrants = dict(zip(names, players, strict=True))
    if not players or len(entrants) < len(players):
        raise GoformerError("a comparison needs at least one player, and each name only once")
    positions = _timed_positions(load_games(data, split), size)
    if not positions:
        raise DatasetError(f"{data} has no {size}×{size} game with moves to score")
    folder, reach = Path(output), rivals or len(players)
    journal = Journal(folder / "scores.jsonl", _scored_player)
    pairs = [(one, other) for n, one in enumerate(names) for other in names[n + 1 :][:reach]]
    # A mistyped name should show before hours of games. A finished row needs no model at hand.
    needed = names
    if _COMPARISON.read(folder) and not overwrite:
        to_meet = [pair for pair in pairs if _games_played(pair, folder, size) < games]
        needed = list(dict.fromkeys(itertools.chain(_unscored(names, journal), *to_meet)))
    for name in needed:
        with opened(entrants[name]) as player:
            if player.board_size not in (None, size):
                raise GoformerError(f"{name} does not play on {size}×{size}")

    identities = _identities(entrants)
    _refuse_other_players(folder, size, names, identities)
    job: Job = {"data": os.fspath(data), "split": split, "max_games": max_games, "size": size}
    job[CONTENTS] = identities | {"the held-out games": games_identity(data)}
    records = [] if is_dataset(Path(data)) else [data]
    with claimed(folder, job, overwrite, kind=_COMPARISON, inputs=records):
        for name in _unscored(names, journal):
            held_out = (game for game in load_games(data, split) if game.size == size)
            scored = itertools.islice(held_out, max_games)
            journal.append({"player": name} | _score(entrants[name], scored, positions, progress))
        for pair in pairs:
            if _games_played(pair, folder, size) < games:
                _meet(pair, entrants, folder, size, games=games, workers=workers, progress=progress)
        scores = {entry["player"]: entry for entry in journal}
        return _tabulate(names, scores, [match for match, _ in _matches(folder, names, size)])


def _identities(entrants: dict[str, Entrant]) -> dict[str, str]:
    """Those of the players that are at hand."""
    identities = {}
    for name, entrant in entrants.items():
        with suppress(GoformerError):
            identities[name] = identity_of(entrant)
    return identities


def _refuse_other_players(
    folder: Path, size: int, names: Sequence[str], identities: dict[str, str]
) -> None:
    """A user's own match is not ours to replace, so no `overwrite` can bring it up to date."""
    for match, job in _matches(folder, names, size):
        changed = changed_contents(job, identities)
        if changed and not re.fullmatch(_OWN_MATCH, match.name):
            raise GoformerError(f"{changed[0]} changed after {match} was played; move that away")


def _scored_player(entry: Entry) -> str:
    row = ComparisonRow(**entry, games=0, elo=None, elo_margin=None)
    if not all(
        isinstance(x, int | float) for x in (row.seconds_per_move, *dict(row.metrics).values())
    ):
        raise ValueError
    return row.player


def _unscored(names: Sequence[str], journal: Journal) -> list[str]:
    scored = {entry["player"] for entry in journal}
    return [name for name in names if name not in scored]


def _timed_positions(games: Iterable[Game], size: int) -> list[Game]:
    """One side's turns in order, so that a player's cache helps as it would in a game."""
    turns = (g.upto(n) for g in games if g.size == size for n in range(0, len(g.moves), 2))
    return list(itertools.islice(turns, _TIMED_MOVES))


def _score(
    entrant: Entrant, games: Iterable[Game], positions: list[Game], progress: bool
) -> dict[str, Any]:
    entry: dict[str, Any] = {"parameters": None, "metrics": {}}
    with opened(entrant) as player:
        network: Any = getattr(player.own_policy(), "model", None)
        if hasattr(network, "num_parameters"):
            entry["parameters"] = network.num_parameters()
        policy, options = player.plain_policy(), player.player_options()
        if policy and not (options and options.level):
            entry["metrics"] = evaluate(policy, games, progress=progress)
        return entry | {"seconds_per_move": _mean_seconds(player, positions)}


def _mean_seconds(player: Player, positions: list[Game]) -> float:
    player.choose(positions[-1], cleanup=True)  # loading and compiling are no part of a move
    start = time.perf_counter()
    for position in positions:
        player.choose(position)
    return (time.perf_counter() - start) / len(positions)


def _matches(folder: Path, players: Sequence[str], size: int) -> list[tuple[Path, dict[str, Any]]]:
    """The folder and settings of each match or tournament among `players`."""
    jobs = [
        (path.parent, MATCH.read(path.parent)) for path in sorted(folder.glob("matches/*/job.json"))
    ]
    return [
        (path, job)
        for path, job in jobs
        if job and job.get("size") == size and set(job.get("players", [None])) <= set(players)
    ]


def _games_played(pair: tuple[str, str], folder: Path, size: int) -> int:
    return sum(load_results(match).games for match, _ in _matches(folder, pair, size))


def _meet(
    pair: tuple[str, str], entrants: dict[str, Entrant], folder: Path, size: int, **settings: Any
) -> None:
    """Go on with the pair's match, under whatever name it has, or begin one."""
    match = folder / "matches" / hashlib.sha256(repr(pair).encode()).hexdigest()[:8]
    if begun := _matches(folder, pair, size):
        match, job = begun[0]
        pair = job["players"]
        settings |= {key: job.get(key) for key in _MATCH_SETTINGS}
    first, second = (entrants[name] for name in pair)
    # What `overwrite` replaces here can only be the `job.json` that a fresh start left behind.
    is_new = not (begun and (match / "results.jsonl").exists())
    run_match(first, second, match, names=pair, size=size, overwrite=is_new, **settings)


def _tabulate(
    players: Sequence[str], scores: dict[str, dict[str, Any]], matches: list[Path]
) -> Comparison:
    pairings = [pair for match in matches for pair in load_results(match).pairings if pair.games]
    points = np.zeros((len(players), len(players)))
    for pair in pairings:
        one, other = players.index(pair.player), players.index(str(pair.opponent))
        points[one, other] += pair.wins + pair.draws / 2
        points[other, one] += pair.losses + pair.draws / 2
    games = points + points.T
    linked = np.arange(len(players)) == 0
    for _ in players:
        linked |= games[linked].any(axis=0)
    among = np.ix_(linked, linked)
    ratings = np.full((len(players), 2), None)
    ratings[linked] = np.column_stack(elo_ratings(points[among], paired=games[among] > 0))
    rows = []
    for n, name in enumerate(players):
        (elo, margin), played = ratings[n], round(games[n].sum())
        rows.append(ComparisonRow(**scores[name], games=played, elo=elo, elo_margin=margin))
    return Comparison(rows, pairings)
