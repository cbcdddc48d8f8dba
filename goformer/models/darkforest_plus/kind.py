"""`darkforest-plus`, for the registry."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from goformer.features.replay import Arrays
from goformer.models.darkforest_plus.graph import write_graph
from goformer.models.judging import JudgingKind
from goformer.records import Game
from goformer.runtime.networks import OnnxNetwork

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.features.lines import Lines
    from goformer.models.common.distilling import JudgingExtractor
    from goformer.models.recipe import Recipe


class DarkforestPlusKind(JudgingKind):
    name = "darkforest-plus"
    summary = (
        "A small residual network that plays and judges Go. From a position, its komi and its "
        "rules, it gives move probabilities, a win rate, a lead in points and ownership."
    )
    limits = (
        "It is weaker than whatever taught it. One look can misjudge long capturing races and the "
        "life of large groups; `visits=N` searches. It runs on any board size, but is only as good "
        "as the sizes that it was trained on."
    )

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.models.darkforest_plus import DarkforestPlusModel

        return DarkforestPlusModel

    def extractor_class(self) -> "type[JudgingExtractor]":
        from goformer.models.darkforest_plus import DarkforestPlusFeatureExtractor

        return DarkforestPlusFeatureExtractor

    def inputs(self, game: Game, counts: Sequence[int]) -> Arrays:
        from goformer.features.darkforest_plus import plus_inputs

        return plus_inputs(game, counts)

    def batch_inputs(self, lines: "Lines") -> Arrays:
        from goformer.features.darkforest_plus import plus_batch

        return plus_batch(lines)

    def network(self, path: Path) -> OnnxNetwork:
        return OnnxNetwork(path, write_graph, self.inputs)

    def recipe(self) -> "type[Recipe]":
        from goformer.models.darkforest_plus.recipe import DarkforestPlusRecipe

        return DarkforestPlusRecipe


KIND = DarkforestPlusKind()
