"""Darkforest, for the registry."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from goformer.models.kind import ModelKind

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.policy import Policy
    from goformer.models.recipe import Recipe


class DarkforestKind(ModelKind):
    name = "darkforest"
    title = "Darkforest"
    player_options: ClassVar = {"rank": str}
    summary = (
        "A convolutional network that predicts the next moves of a game of Go from feature "
        "planes, after Darkforest (Tian and Zhu, 2016)."
    )
    limits = (
        "It has no pass or value output and does not know the komi; playouts decide when to pass. "
        "It runs on any board size, but is only as good as the sizes that it was trained on."
    )

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.models.darkforest import DarkforestModel

        return DarkforestModel

    def register_classes(self) -> None:
        from transformers import AutoFeatureExtractor

        from goformer.models.darkforest import DarkforestConfig, DarkforestFeatureExtractor

        super().register_classes()
        AutoFeatureExtractor.register(DarkforestConfig, DarkforestFeatureExtractor, exist_ok=True)

    def processor(self, model: Any) -> Any:
        from goformer.models.darkforest import DarkforestFeatureExtractor

        return DarkforestFeatureExtractor(model.config.planes, model.config.dan_levels)

    def policy(self, model: Any, **options: Any) -> "Policy":
        from goformer.models.darkforest.policy import DarkforestPolicy

        return DarkforestPolicy(model, **options)

    def load_policy(self, path: Path, device: str | None = None, **options: Any) -> "Policy":
        from goformer.models.darkforest.saved import SavedDarkforestPolicy
        from goformer.runtime.networks import is_cpu

        if is_cpu(device or "auto"):
            return SavedDarkforestPolicy(path, **options)
        return super().load_policy(path, device, **options)

    def write_onnx(self, path: Path, output: Path) -> None:
        from goformer.models.darkforest.saved import network

        output.write_bytes(network(path).graph())

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.darkforest.pipeline import DarkforestPipeline

        return DarkforestPipeline

    def onnx_meanings(self) -> Mapping[str, str]:
        from goformer.models.darkforest import DarkforestFeatureExtractor

        return {
            "planes": inspect.getdoc(DarkforestFeatureExtractor) or "",
            "logits": "[batch, moves ahead, size * size]: for the next move and those after it, "
            "each point in rows from the top left. There is no pass. Illegal moves are kept.",
        }

    def recipe(self) -> "type[Recipe]":
        from goformer.models.darkforest.recipe import DarkforestRecipe

        return DarkforestRecipe


KIND = DarkforestKind()
