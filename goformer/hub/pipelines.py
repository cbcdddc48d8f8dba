"""`pipeline("go-move")` and `pipeline("go-territory")`, where the package is installed."""

from functools import cache

from transformers import AutoModel, AutoModelForCausalLM
from transformers.pipelines import PIPELINE_REGISTRY

from goformer.bundled import checkpoint
from goformer.models.common.pipelines import GoMovePipeline
from goformer.models.ising.pipeline import GoTerritoryPipeline
from goformer.models.loading import register_models
from goformer.players import DEFAULT_PLAYER, Policy, load_policy


class AnyMovePipeline(GoMovePipeline):
    def make_policy(self) -> Policy:
        return load_policy(self.model)


def register() -> None:
    """Make the models known to the Auto classes, and the two tasks to `pipeline`."""
    register_models()
    _register_tasks()


@cache
def _register_tasks() -> None:
    for pipeline, default in (
        (AnyMovePipeline, DEFAULT_PLAYER),
        (GoTerritoryPipeline, "ising-stages"),
    ):
        PIPELINE_REGISTRY.register_pipeline(
            pipeline.task_name,
            pipeline_class=pipeline,
            pt_model=(AutoModelForCausalLM, AutoModel),  # type: ignore[arg-type]
            default={"model": (checkpoint(default), "main")},
        )
