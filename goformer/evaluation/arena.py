"""Matches and round-robin tournaments, in parallel and resumable."""

import itertools
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from goformer._support.checks import check_counts, check_finite, check_timeout
from goformer._support.files import StrPath, write_text
from goformer._support.jobs import CONTENTS, Job, claimed
from goformer._support.journal import Journal
from goformer._support.naming import shared_name
from goformer.data.identity import games_identity
from goformer.data.schema import rules_name
from goformer.errors import EngineError, GoformerError
from goformer.evaluation import seating
from goformer.evaluation.entrants import Entrant, identity_of, is_text, names_of
from goformer.evaluation.openings import recorded_openings
from goformer.evaluation.results import MATCH, TournamentResult, journal_of, load_results
from goformer.players.together import random_opening
from goformer.players.workers import default_workers
from goformer.records import Game
from goformer.rules import Color, Rules
from goformer.rules.coordinates import check_size
from goformer.runtime.devices import gpu_count

_ATTEMPTS = 3
_MOST_AT_ONCE = 32  # a kill loses the games that are under way


@dataclass(frozen=True)
class _Fixture:
    name: str
    black: int
    white: int
    start: Game
    seed: int


def run_match(
    first: Entrant, second: Entrant, output: StrPath | None = None, **settings: Any
) -> TournamentResult:
    """`run_tournament` between two players."""
    return run_tournament([first, second], output, **settings)


def run_tournament(
    players: Sequence[Entrant],
    output: StrPath | None = None,
    *,
    names: Sequence[str] | None = None,
    games: int = 10,
    size: int = 19,
    komi: float = 7.5,
    rules: Rules | str | None = None,
    opening_moves: int = 2,
    openings: StrPath | None = None,
    seed: int = 0,
    workers: int | None = None,
    timeout: float = 600,
    overwrite: bool = False,
    progress: bool = True,
) -> TournamentResult:
    """Play `games` between each pair of players. Repeating a call resumes it, or adds games.

    Each opening is played twice, with colours swapped. A game in which an engine crashes or
    hangs is recorded and played again, up to three times, and counts for nobody. A run whose
    players have changed since it began is refused, unless `overwrite` starts it afresh.

    Args:
        players: each is PLAYER text, or a `Player`, a `Policy` or a model in memory.
        output: the folder for results and SGFs; without one, nothing is kept.
        names: what the results call the players. One in memory is by default called by its `name`
            attribute, or else by its class, a digest of its weights and its options.
        rules: those to play and count by; by default Chinese.
        opening_moves: random moves, away from the edge, before the players take over.
        openings: records or a dataset; those moves are then the first of its even games.
        workers: games at once; by default one a core, or one a GPU if a player runs there. If a
            player is in memory it is one; with more, each process plays with a copy of it.
        timeout: seconds that an outside engine may take over one command.
    """
    check_size(size)
    check_counts(1, games=games, workers=workers)
    check_counts(0, opening_moves=opening_moves, seed=seed)
    check_finite(komi=komi)
    check_timeout(timeout)
    if opening_moves > size * size:
        raise GoformerError(f"opening_moves must be at most {size * size} on {size}×{size}")
    given, named = names_of(players, names), rules_name(rules)
    if len(players) < 2:
        raise GoformerError("a tournament needs two players")
    names, shown = _numbered(given), _numbered(list(map(shared_name, given)))
    job: Job = {"players": names, "size": size, "komi": komi, "rules": named}
    job |= {"opening_moves": opening_moves, "seed": seed}
    job |= {"openings": shared_name(os.fspath(openings))} if openings else {}
    empty = Game(size=size, komi=komi, rules=Rules.named(named) if named else None)
    recorded = recorded_openings(openings, empty, opening_moves, -(-games // 2)) if openings else []
    fixtures = []
    for number, pair in itertools.product(
        range(games), itertools.combinations(range(len(names)), 2)
    ):
        black, white = pair[::-1] if number % 2 else pair
        rng = np.random.default_rng([seed, *pair, number // 2])
        start = recorded[number // 2] if recorded else random_opening(empty, opening_moves, rng)
        start = replace(start, black=shown[black], white=shown[white])
        game_seed = int(np.random.default_rng([seed, *pair, number, 1]).integers(2**31))
        name = f"{pair[0]}-{pair[1]}-{number:04}"
        fixtures.append(_Fixture(name, black, white, start, game_seed))

    texts = [player for player in players if is_text(player)]
    all_text = len(texts) == len(players)
    workers = min(workers or (default_workers(texts) if all_text else 1), len(fixtures))
    if workers > 1 or (all_text and not gpu_count()):
        boards = seating.in_workers(players, size, timeout, workers)
    else:
        boards = seating.here(players, size, timeout)
    # The players are loaded and checked before anything is written.
    with boards as opened, tempfile.TemporaryDirectory() as scratch:
        folder = Path(output or scratch)
        if output:
            job[CONTENTS] = dict(zip(names, map(identity_of, players), strict=True))
            job[CONTENTS] |= {"the openings": games_identity(openings)} if openings else {}
        with claimed(folder, job, overwrite, kind=MATCH):
            _play_all(opened, workers, fixtures, given, folder, progress)
        return load_results(folder)


def _numbered(names: list[str]) -> list[str]:
    return [
        f"{name} ({names[:n].count(name) + 1})" if names.count(name) > 1 else name
        for n, name in enumerate(names)
    ]


def _play_all(
    boards: seating.Boards,
    workers: int,
    fixtures: list[_Fixture],
    names: list[str],
    folder: Path,
    progress: bool,
) -> None:
    journal = journal_of(folder)
    finished = {entry["game"] for entry in journal if "result" in entry}
    failures: Counter[str] = Counter()
    for earlier in journal:
        if "failed" in earlier:
            failures[earlier["game"]] = earlier.get("attempt", failures[earlier["game"]] + 1)
    attempts: Counter[str] = Counter()
    todo = [fixture for fixture in reversed(fixtures) if fixture.name not in finished]
    running: dict[Future[list[seating.Outcome]], list[_Fixture]] = {}
    at_once = max(1, min(boards.games_at_once, _MOST_AT_ONCE, len(todo) // workers))
    done = len(fixtures) - len(todo)
    with tqdm(
        total=len(fixtures), initial=done, unit="game", disable=not progress, leave=False
    ) as bar:
        while todo or running:
            while todo and len(running) < workers:
                batch = [todo.pop() for _ in todo[:at_once]]
                # Another seed, or an engine would crash at the same move again.
                orders = [(f.black, f.white, f.start, f.seed + failures[f.name]) for f in batch]
                running[boards.begin(orders)] = batch
            future = next(iter(wait(running, return_when=FIRST_COMPLETED).done))
            for fixture, outcome in zip(running.pop(future), future.result(), strict=True):
                entry = {"game": fixture.name, "black": fixture.black, "white": fixture.white}
                if isinstance(outcome, Game):
                    write_text(folder / "games" / f"{fixture.name}.sgf", outcome.to_sgf())
                    journal.append(entry | {"result": outcome.result, "moves": len(outcome.moves)})
                    bar.update()
                    continue
                failed = fixture.black if outcome[0] == Color.BLACK else fixture.white
                failures[fixture.name] += 1
                entry |= {"failed": failed, "error": outcome[1], "attempt": failures[fixture.name]}
                journal.append(entry)
                attempts[fixture.name] += 1
                if attempts[fixture.name] < _ATTEMPTS:
                    todo.append(fixture)
                elif not _can_play(journal, failed):
                    raise EngineError(f"{names[failed]} fails every game: {outcome[1]}")


def _can_play(journal: Journal, seat: int) -> bool:
    """Whether an engine has finished a game, or has failed too few different ones to tell."""
    entries = [entry for entry in journal if seat in (entry["black"], entry["white"])]
    failed = {entry["game"] for entry in entries if entry.get("failed") == seat}
    return len(failed) < _ATTEMPTS or any("result" in entry for entry in entries)
