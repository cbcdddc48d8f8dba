"""A tournament's folder, and the standings that follow from it.

`job.json` holds the format version, the settings and a digest of each player. `results.jsonl` has a
line for each game, and for each attempt that an engine failed. `games/` has each game's SGF.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from goformer._support.files import StrPath
from goformer._support.jobs import JobKind
from goformer._support.journal import Entry, Journal
from goformer.errors import GoformerError
from goformer.evaluation.ratings import elo_ratings, wilson_interval

FORMAT_VERSION = 2  # format 1 has no `rules`, and does not number failed attempts
MATCH = JobKind(
    "match",
    files=(r"results\.jsonl", r"games/\d+-\d+-\d{4,}\.sgf"),
    first_keys=("format_version players size komi opening_moves seed",),
    format_version=FORMAT_VERSION,
)


@dataclass(frozen=True)
class Score:
    """How `player` did against `opponent`, or against everyone if that is `None`."""

    player: str
    opponent: str | None
    games: int
    wins: int
    draws: int
    losses: int
    win_rate: float | None  # a draw is half a win
    interval: tuple[float, float]


@dataclass(frozen=True)
class Standing:
    score: Score
    elo: float  # the first player listed is 0
    elo_margin: float  # half the 95% interval
    illegal_moves: int  # games lost by one
    failures: int  # crashes and hangs, which count in no score


@dataclass(frozen=True)
class TournamentResult:
    standings: list[Standing]  # in the order of the players
    pairings: list[Score]
    games: int
    abandoned: int  # games that an engine failed at each attempt


def journal_of(folder: Path) -> Journal:
    """The lines of `results.jsonl`, checked, and each once."""
    seats = range(len((MATCH.read(folder) or {}).get("players", ())))
    return Journal(folder / "results.jsonl", partial(_identify, seats))


def _identify(seats: range, entry: Entry) -> Hashable:
    game, pair = entry["game"], (entry["black"], entry["white"])
    if not (isinstance(game, str) and all(type(seat) is int and seat in seats for seat in pair)):
        raise ValueError
    if "failed" in entry:
        if type(entry["failed"]) is not int or entry["failed"] not in pair:
            raise ValueError
        return (game, entry["attempt"]) if "attempt" in entry else None
    if not re.match(r"0$|[BW]\+", entry["result"]):
        raise ValueError
    return game


def load_results(folder: StrPath) -> TournamentResult:
    """The standings of a finished or unfinished match or tournament."""
    folder = Path(folder)
    job = MATCH.read(folder)
    if job is None or "players" not in job:
        raise GoformerError(f"{folder} holds no match or tournament")
    names: list[str] = job["players"]
    wins, draws = np.zeros((2, len(names), len(names)), dtype=int)
    illegal, failures = [0] * len(names), [0] * len(names)
    finished, attempted = set(), set()
    for entry in journal_of(folder):
        black, white = entry["black"], entry["white"]
        attempted.add(entry["game"])
        if "failed" in entry:
            failures[entry["failed"]] += 1
            continue
        finished.add(entry["game"])
        if entry["result"] == "0":
            draws[[black, white], [white, black]] += 1
        else:
            winner, loser = (black, white) if entry["result"][0] == "B" else (white, black)
            wins[winner, loser] += 1
            illegal[loser] += entry["result"].endswith("+F")

    def score(player: int, opponent: int | None) -> Score:
        others = slice(None) if opponent is None else opponent
        won, drawn, lost = (int(table[player, others].sum()) for table in (wins, draws, wins.T))
        games, points = won + drawn + lost, won + drawn / 2
        against = None if opponent is None else names[opponent]
        rate, interval = points / games if games else None, wilson_interval(points, games)
        return Score(names[player], against, games, won, drawn, lost, rate, interval)

    elo, margin = elo_ratings(wins + draws / 2)
    everyone = range(len(names))
    return TournamentResult(
        [
            Standing(score(n, None), float(elo[n]), float(margin[n]), illegal[n], failures[n])
            for n in everyone
        ],
        [score(one, other) for one in everyone for other in everyone if one < other],
        len(finished),
        len(attempted - finished),
    )
