"""Games to the inputs of `KataGoModel`."""

from collections.abc import Sequence
from typing import Any

from goformer.features.katago import katago_batch
from goformer.features.lines import Lines
from goformer.features.replay import Arrays
from goformer.models.common.extraction import JudgingExtractor
from goformer.records import Game


class KataGoFeatureExtractor(JudgingExtractor):
    """Makes the inputs that `goformer.features.katago` describes. The arguments are the config's.

    >>> from goformer import Game
    >>> KataGoFeatureExtractor()(Game(size=9))["planes"].shape
    (1, 22, 9, 9)
    """

    model_input_names = ["planes", "settings"]  # noqa: RUF012

    def __init__(
        self, imitates_ranks: bool = False, area_with_suicide: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.imitates_ranks, self.area_with_suicide = imitates_ranks, area_with_suicide

    def inputs(self, game: Game, counts: Sequence[int]) -> Arrays:
        return self.batch_inputs(Lines.along(game, counts))

    def batch_inputs(self, lines: Lines) -> Arrays:
        return katago_batch(
            lines, imitates_ranks=self.imitates_ranks, area_with_suicide=self.area_with_suicide
        )
