"""The Ising model, for the registry."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from goformer.models.kind import ModelKind

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.recipe import Recipe
    from goformer.records import Game

_EXAMPLE = """from goformer import Game, predict_territory

territory = predict_territory(Game(size={size}).play("{move}"), {name})
print(territory.ownership.round(2), territory.score)"""


class IsingKind(ModelKind):
    name = "ising"
    scored_on = "ownership"
    metric_names: ClassVar = {
        "accuracy": "Share of owned points predicted right",
        "nats_per_point": "Exact log-loss, in nats a point",
    }
    example = _EXAMPLE
    summary = (
        "An Ising model of territory in Go. Each point's final owner is a spin, the stones are "
        "the field, and likelihoods and expected owners are exact."
    )
    limits = (
        "It has no notion of life and death: a dead stone pulls the wrong way. It is fitted to "
        "mid-game positions, and on a nearly empty board everything leans to one colour."
    )

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.ising import IsingModel

        return IsingModel

    def score(self, model: Any, games: "Iterable[Game]") -> dict[str, float]:
        from goformer.models.ising.scoring import score_territory

        return score_territory(model, games)

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.ising.pipeline import GoTerritoryPipeline

        return GoTerritoryPipeline

    def recipe(self) -> "type[Recipe]":
        from goformer.models.ising.recipe import IsingRecipe

        return IsingRecipe


KIND = IsingKind()
