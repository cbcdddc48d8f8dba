"""`darkforest-plus`, for the registry."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goformer.features.replay import Arrays
from goformer.models.darkforest_plus.graph import write_graph
from goformer.models.judging import OUTPUT_MEANINGS, JudgingKind
from goformer.records import Game
from goformer.runtime.networks import OnnxNetwork
from goformer.runtime.running import Precision

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.features.lines import Lines
    from goformer.models.common.extraction import JudgingExtractor
    from goformer.models.recipe import Recipe

_WIDEST_TILED = 64  # wider, Winograd's kernels outgrow the cache, and one position gains nothing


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

    def usual_precision(self, config: Mapping[str, Any]) -> Precision:
        width = config.get("hidden_size")
        return "winograd" if isinstance(width, int) and width <= _WIDEST_TILED else "float32"

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.darkforest_plus.pipeline import DarkforestPlusPipeline

        return DarkforestPlusPipeline

    def onnx_meanings(self) -> Mapping[str, str]:
        from goformer.features import darkforest_plus

        return OUTPUT_MEANINGS | {
            "planes": f"[batch, 29, size, size], from the top left. {darkforest_plus.__doc__}",
            "shapes": "[batch, size, size]: see planes. DarkforestPlusFeatureExtractor makes them.",
            "settings": "[batch, 9]: own komi / 20; the last two moves were passes; the kind of "
            "superko; suicide; territory; a pass ends play; komi's parity; the board's size.",
        }

    def recipe(self) -> "type[Recipe]":
        from goformer.models.darkforest_plus.recipe import DarkforestPlusRecipe

        return DarkforestPlusRecipe


KIND = DarkforestPlusKind()
