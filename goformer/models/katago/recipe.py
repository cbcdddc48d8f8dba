"""Training a network of KataGo's shape, most often from one of its files."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

from transformers import PreTrainedModel

from goformer.errors import GoformerError
from goformer.models.common.distilling import JudgingRecipe
from goformer.models.katago import KataGoConfig, KataGoModel


@dataclass(kw_only=True)
class KataGoRecipe(JudgingRecipe):
    kind = "katago"
    defaults: ClassVar[dict[str, Any]] = {"learning_rate": 2e-3, "per_device_train_batch_size": 8}
    fine_tuning_rate = 5e-5
    small_overrides = "hidden_size=36"

    def new_model(self, board_size: int) -> PreTrainedModel:
        width = self.configured(KataGoConfig(judges=False)).hidden_size  # which the blocks follow
        return KataGoModel(self.configured(KataGoConfig(hidden_size=width, judges=False)))

    def reshaped(self, model: PreTrainedModel) -> PreTrainedModel:
        """It can only give up its judgement, which then need not be held."""
        config = self.configured(deepcopy(model.config))
        if config.to_dict() != model.config.to_dict() | {"judges": False}:
            raise GoformerError("a katago model keeps its shape: only judges=false can be set")
        unheld = KataGoModel(config)
        unheld.load_state_dict(model.state_dict())
        return unheld
