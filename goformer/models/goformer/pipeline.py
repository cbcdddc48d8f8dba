"""`pipeline("go-move")` for GoFormer, where the package is not installed."""

from goformer.models.common.pipelines import GoMovePipeline
from goformer.models.goformer.policy import policy_of
from goformer.models.policy import Policy


class GoFormerPipeline(GoMovePipeline):
    def make_policy(self) -> Policy:
        return policy_of(self.model)
