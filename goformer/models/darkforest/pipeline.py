"""`pipeline("go-move")` for Darkforest, where the package is not installed."""

from goformer.models.common.pipelines import GoMovePipeline
from goformer.models.darkforest.policy import DarkforestPolicy
from goformer.models.policy import Policy


class DarkforestPipeline(GoMovePipeline):
    def make_policy(self) -> Policy:
        return DarkforestPolicy(self.model)  # type: ignore[arg-type]
