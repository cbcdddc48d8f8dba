"""Games to Darkforest's input planes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import BatchFeature, FeatureExtractionMixin

from goformer.errors import GoformerError
from goformer.features.darkforest import PLANE_COUNTS, extract_planes
from goformer.models.common.extraction import games_of
from goformer.models.darkforest.ranks import with_learned_ranks
from goformer.records import Game
from goformer.records.positions import Position


class DarkforestFeatureExtractor(FeatureExtractionMixin):
    """Makes `planes` of `[batch, planes, size, size]`. *Own* is the side to move.

    | Planes | Content |
    |---|---|
    | 0–5 | own, then opponent stones whose chain has 1, 2, and 3 or more liberties |
    | 6 | the ko point |
    | 7–9 | own, opponent, empty |
    | 10–11 | own and opponent stones, as exp(-0.1 × moves since each was placed) |
    | 12–20 | the opponent's dan rank, as a thermometer; professional or unknown is 9 |
    | 21–24 | `extended`: border; exp(-0.5 d²) from the centre; nearer to own, to opponent |
    | 25–28 | `tactical`: the last three moves; moves that leave their chain one liberty or none |
    | 29–32 | own and opponent stones that a ladder catches; the ataris that start those ladders |
    | 33–35 | `chains`: stones whose chain has 3, and 4 liberties; 1 - 1 / the chain's size |
    | 36–38 | the chains at and beside the last move; the fourth and fifth last moves |
    | 39–44 | own, then opponent moves that leave their chain at most 1, 2, and 3 liberties |
    | 45–47 | own, then opponent moves that join chains; lines from the edge, up to 6, over 6 |

    With a model's `dan_levels`, a record's rank is shown as the nearest of them.

    >>> DarkforestFeatureExtractor("extended")(Game(size=9).play("E5"))["planes"].shape
    (1, 25, 9, 9)
    """

    model_input_names = ["planes"]  # noqa: RUF012

    def __init__(
        self, planes: str = "tactical", dan_levels: list[int] | None = None, **kwargs: Any
    ) -> None:
        if planes not in PLANE_COUNTS:
            raise GoformerError(f"planes must be one of {', '.join(PLANE_COUNTS)}, not {planes!r}")
        super().__init__(**kwargs)
        self.planes, self.dan_levels = planes, dan_levels

    def __call__(
        self,
        games: Position | Sequence[Position],
        rank: str | None = None,
        return_tensors: str = "np",
        size: int = 19,
    ) -> BatchFeature:
        """The planes of each game's final position. `rank` replaces the opponent's.

        A game may also be SGF text, or a list of moves on a board of `size`.
        """
        batch = games_of(games, size)
        planes = np.concatenate([self.extract(game, [len(game.moves)], rank) for game in batch])
        return BatchFeature({"planes": planes}, tensor_type=return_tensors)

    def extract(self, game: Game, counts: Sequence[int], rank: str | None = None) -> np.ndarray:
        """The planes after each of the rising `counts` of moves, from one replay."""
        return extract_planes(with_learned_ranks(game, self.dan_levels), counts, self.planes, rank)
