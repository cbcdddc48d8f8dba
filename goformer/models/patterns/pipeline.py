"""`pipeline("go-move")` for the playout weights, where the package is not installed."""

from goformer.models.common.pipelines import GoMovePipeline
from goformer.models.patterns.policy import PatternPolicy
from goformer.models.policy import Policy


class PatternPipeline(GoMovePipeline):
    def make_policy(self) -> Policy:
        return PatternPolicy(self.model.playout_policy())  # type: ignore[operator]
