"""The playout weights, for the registry."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from goformer.models.kind import ModelKind

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.policy import Policy
    from goformer.models.recipe import Recipe


class PatternKind(ModelKind):
    name = "patterns"
    page_playouts = 3000
    summary = (
        "The weights of a playout policy for Go: one for each class of 3×3 shapes, and a few for "
        "ataris and nearness to the last move. With `playouts=N` it plays by tree search, whose "
        "moves it may rank by a second set of weights, for larger patterns."
    )
    limits = (
        "The weights are for playouts, and play badly without search. Playouts can misjudge seki, "
        "large eyes and long capturing races."
    )

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.models.patterns import PatternModel

        return PatternModel

    def policy(self, model: Any, **options: Any) -> "Policy":
        from goformer.models.patterns.policy import PatternPolicy

        return PatternPolicy(model.playout_policy())

    def load_policy(self, path: Path, device: str | None = None, **options: Any) -> "Policy":
        from goformer.models.patterns.loading import load_playout_policy
        from goformer.models.patterns.policy import PatternPolicy

        return PatternPolicy(load_playout_policy(path))

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.patterns.pipeline import PatternPipeline

        return PatternPipeline

    def recipe(self) -> "type[Recipe]":
        from goformer.models.patterns.recipe import PatternRecipe

        return PatternRecipe


KIND = PatternKind()
