"""Training a network of KataGo's shape, most often from one of its files."""

from dataclasses import dataclass
from typing import Any, ClassVar

from transformers import PreTrainedModel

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
