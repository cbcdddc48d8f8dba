"""Training `darkforest-plus`."""

import itertools
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch.nn.functional import pad
from transformers import PreTrainedModel

from goformer.errors import GoformerError
from goformer.models.common.distilling import JudgingCollator, JudgingRecipe
from goformer.models.darkforest_plus import DarkforestPlusConfig, DarkforestPlusModel
from goformer.models.darkforest_plus.reviving import revive
from goformer.models.recipe import option
from goformer.records import Game

# Blocks and channels. `small` is the largest that may be bundled.
_PRESETS = {"cpu": (6, 48), "small": (10, 96), "base": (20, 192)}
_GAMES_TO_WAKE = 100
_ADDED_HEAD_GAIN = 0.1  # a trained trunk is loud, and added units would drown the trained ones


@dataclass(kw_only=True)
class DarkforestPlusRecipe(JudgingRecipe):
    kind = "darkforest-plus"
    defaults: ClassVar[dict[str, Any]] = {
        "learning_rate": 4e-3,
        "weight_decay": 0.03,
        "per_device_train_batch_size": 24,
    }
    fine_tuning_rate = 5e-4
    whitened_layers = ("",)
    small_overrides = "num_blocks=4,hidden_size=32"

    preset: str = option("cpu", "The size of a new model; all but cpu need a GPU.", tuple(_PRESETS))
    revive: bool = option(False, "Start afresh the channels that these games never wake.")

    def new_model(self, board_size: int) -> PreTrainedModel:
        blocks, width = _PRESETS[self.preset]
        config = DarkforestPlusConfig(num_blocks=blocks, hidden_size=width, judges=False)
        return DarkforestPlusModel(self.configured(config))

    def adapt(self, model: PreTrainedModel, games: Iterable[Game]) -> None:
        if self.revive:
            sample = list(itertools.islice(games, _GAMES_TO_WAKE))
            revive(model, JudgingCollator(self.processor(model), 4, augment=False)(sample))

    def reshaped(self, model: PreTrainedModel) -> PreTrainedModel:
        """Added blocks and channels start silent, so it plays as it did."""
        grown = DarkforestPlusModel(self.configured(deepcopy(model.config)))
        old, new = model.state_dict(), grown.state_dict()
        width, head = model.config.hidden_size, model.config.head_size
        more_width, more_head = grown.config.hidden_size - width, grown.config.head_size - head
        if old.keys() - new.keys() or min(more_width, more_head) < 0:
            raise GoformerError(
                "darkforest-plus can only grow, in num_blocks, hidden_size and head_size"
            )
        # This layer reads three things side by side, and the first two grow.
        trunk, peaks, settings = old["summary.weight"].tensor_split([width, width + head], dim=1)
        parts = pad(trunk, (0, more_width)), pad(peaks, (0, more_head)), settings
        old["summary.weight"] = torch.cat(parts, dim=1)
        for name, weight in new.items():
            if name in old:
                if name.startswith(("head.", "summary.")):
                    weight *= _ADDED_HEAD_GAIN
                shared = tuple(map(slice, old[name].shape))
                weight[shared[:1]] = 0
                weight[shared] = old[name]
            elif ".first." not in name:
                weight.zero_()
        return grown
