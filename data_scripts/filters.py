"""Which games a dataset keeps."""

import re
from dataclasses import dataclass
from functools import lru_cache

from goformer.errors import GoformerError
from goformer.records import Game
from goformer.records.fields import rank_strength, read_rank


@dataclass(frozen=True, kw_only=True)
class GameFilter:
    """Bounds that a game must meet, all inclusive. A game that lacks a bounded field fails.

    >>> GameFilter(size=19, min_rank="5d", since="2010")(Game(black_rank="6d", white_rank="1p"))
    False

    Attributes:
        min_rank, max_rank: bounds on both players. Professional ranks lie above 9d.
        since, until: `YYYY`, `YYYY-MM` or `YYYY-MM-DD`.
        player: a name that one side must have, ignoring case.
    """

    size: int | None = None
    min_rank: str | None = None
    max_rank: str | None = None
    since: str | None = None
    until: str | None = None
    min_handicap: int | None = None
    max_handicap: int | None = None
    min_moves: int | None = None
    max_moves: int | None = None
    player: str | None = None

    def __post_init__(self) -> None:
        for rank in self.min_rank, self.max_rank:
            if rank is not None and _strength(rank) is None:
                raise GoformerError(f"{rank!r} is not a rank such as 4k, 2d or 9p")
        for date in self.since, self.until:
            if date is not None and not re.fullmatch(r"\d{4}(-\d\d){0,2}", date):
                raise GoformerError(f"{date!r} is not a date such as 2016, 2016-03 or 2016-03-09")

    def __call__(self, game: Game) -> bool:
        ranks = _strength(self.min_rank), _strength(self.max_rank)
        return (
            self.size in (None, game.size)
            and _within(game.handicap, self.min_handicap, self.max_handicap)
            and _within(len(game.moves), self.min_moves, self.max_moves)
            and _within(_strength(game.black_rank), *ranks)
            and _within(_strength(game.white_rank), *ranks)
            and (self.since is None or bool(game.date and _earliest(game.date) >= self.since))
            and (
                self.until is None or bool(game.date and _latest(game.date) <= _latest(self.until))
            )
            and (self.player is None or game.color_of(self.player) is not None)
        )


@lru_cache(1024)
def _strength(rank: str | None) -> int | None:
    return rank_strength(read_rank(rank)) if rank else None


def _within(value: int | None, low: int | None, high: int | None) -> bool:
    if value is None:
        return low is None and high is None
    return (low is None or value >= low) and (high is None or value <= high)


def _earliest(date: str) -> str:
    return date + "0000-01-01"[len(date) :]


def _latest(date: str) -> str:
    return date + "0000-12-31"[len(date) :]
