"""`pipeline("go-move")` for `darkforest-plus`, where the package is not installed."""

from goformer.features.darkforest_plus import plus_batch
from goformer.models.common.pipelines import GoMovePipeline
from goformer.models.judging_policy import torch_policy
from goformer.models.policy import Policy


class DarkforestPlusPipeline(GoMovePipeline):
    def make_policy(self) -> Policy:
        return torch_policy(self.model, plus_batch)
