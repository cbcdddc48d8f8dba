"""What the feature extractors share."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from transformers import BatchFeature, FeatureExtractionMixin

from goformer.features.replay import Arrays, joined
from goformer.records import Game
from goformer.records.positions import Position, is_one_position, position_of


def games_of(positions: Position | Sequence[Position], size: int) -> list[Game]:
    batch: Any = [positions] if is_one_position(positions) else positions
    return [position_of(each, size) for each in batch]


class JudgingExtractor(FeatureExtractionMixin):
    extract: ClassVar[Callable[[Game, Sequence[int]], Arrays]]
    """`inputs`, for a network whose settings do not change them."""

    def __call__(
        self, games: Position | Sequence[Position], return_tensors: str = "np", size: int = 19
    ) -> BatchFeature:
        """The inputs for each game's final position. All must be of one size.

        A game may also be SGF text, or a list of moves on a board of `size`.
        """
        inputs = joined([self.inputs(game, [len(game.moves)]) for game in games_of(games, size)])
        return BatchFeature(inputs, tensor_type=return_tensors)

    def inputs(self, game: Game, counts: Sequence[int]) -> Arrays:
        """The inputs after each of the rising `counts` of moves."""
        return type(self).extract(game, counts)
