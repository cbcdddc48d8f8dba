"""The staged Ising model, for the registry."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from goformer.models.ising.kind import IsingKind
from goformer.models.kind import ModelKind

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.recipe import Recipe
    from goformer.records import Game


class StagedIsingKind(ModelKind):
    name = "staged-ising"
    scored_on, example = IsingKind.scored_on, IsingKind.example
    metric_names: ClassVar = {
        "accuracy": "Share of final owners predicted right, over whole games",
        "nats_per_point": "Log-loss of each point alone, in nats",
    }
    summary = (
        "An Ising model of territory in Go, for any board size and any stage of the game. Each "
        "point's final owner is a spin, the stones are the field, and the weights change as the "
        "board fills."
    )
    limits = "It has no notion of life and death: a dead stone pulls the wrong way."

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.ising import StagedIsingModel

        return StagedIsingModel

    def score(self, model: Any, games: "Iterable[Game]") -> dict[str, float]:
        from goformer.models.staged_ising.scoring import score_stages

        return score_stages(model, games)

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.ising.pipeline import GoTerritoryPipeline

        return GoTerritoryPipeline

    def recipe(self) -> "type[Recipe]":
        from goformer.models.staged_ising.recipe import StagedIsingRecipe

        return StagedIsingRecipe


KIND = StagedIsingKind()
