"""The ranks that a network has learned. Any other in its rank planes would only disturb it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from goformer.features.darkforest import dan_level
from goformer.records import Game
from goformer.rules import Color

_LEAST_SHARE = 0.05


def common_levels(games: Iterable[Game], player: str | None = None) -> set[int]:
    """The dan levels, 0 for kyu, that training on `games` shows often enough to learn."""
    counts = Counter(
        dan_level(opponent)
        for game in games
        for side, opponent in ((Color.BLACK, game.white_rank), (Color.WHITE, game.black_rank))
        if not player or game.color_of(player) == side
    )
    return {level for level, count in counts.items() if count >= _LEAST_SHARE * counts.total()}


def with_learned_ranks(game: Game, levels: Sequence[int] | None) -> Game:
    """`game` with each rank at the nearest of `levels`, if any are known."""
    if not levels:
        return game

    def nearest(rank: str | None) -> str:
        own = dan_level(rank)
        level = min(levels, key=lambda level: (abs(level - own), -level))
        return f"{level}d" if level else "1k"

    return replace(game, black_rank=nearest(game.black_rank), white_rank=nearest(game.white_rank))
