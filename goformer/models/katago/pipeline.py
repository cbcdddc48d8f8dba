"""`pipeline("go-move")` for KataGo's networks, where the package is not installed."""

from functools import partial

from goformer.features.katago import input_options, katago_batch
from goformer.models.common.pipelines import GoMovePipeline
from goformer.models.judging_policy import torch_policy
from goformer.models.policy import Policy


class KataGoPipeline(GoMovePipeline):
    def make_policy(self) -> Policy:
        options = input_options(self.model.config.to_dict())
        return torch_policy(self.model, partial(katago_batch, **options))
