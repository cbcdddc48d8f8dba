"""Training Darkforest."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

from transformers import PreTrainedModel

from goformer._support.checks import check_counts
from goformer.models.darkforest import (
    DarkforestCollator,
    DarkforestConfig,
    DarkforestModel,
)
from goformer.models.darkforest.configuration_darkforest import PRESETS
from goformer.models.darkforest.ranks import common_levels
from goformer.models.recipe import Batch, Collator, Moves, TurningRecipe, labelled_moves, option
from goformer.records import Game


@dataclass(kw_only=True)
class DarkforestRecipe(TurningRecipe):
    kind = "darkforest"
    defaults: ClassVar[dict[str, Any]] = {
        "learning_rate": 6e-3,
        "weight_decay": 0.02,
        "per_device_train_batch_size": 16,
    }
    fine_tuning_rate = 5e-4
    uses_muon = True
    output_layers = ("policy_out",)
    smooths_labels = True

    preset: str = option("cpu", "The size of a new model; all but cpu need a GPU.", tuple(PRESETS))
    positions_per_game: int = option(8, "Random positions from each game of a batch.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(1, positions_per_game=self.positions_per_game)

    def new_model(self, board_size: int) -> PreTrainedModel:
        return DarkforestModel(
            self.configured(DarkforestConfig.from_preset(self.preset, dan_levels=[]))
        )

    def reshaped(self, model: PreTrainedModel) -> PreTrainedModel:
        """Added planes, channels and residual pairs start silent, so it plays as it did."""
        grown = DarkforestModel(self.configured(deepcopy(model.config)))
        old = model.state_dict()
        for name, weight in grown.state_dict().items():
            if name in old:
                shared = tuple(map(slice, map(min, weight.shape, old[name].shape)))
                weight[shared[:1]] = 0
                weight[shared] = old[name][shared]
            elif grown.config.residual and name.endswith("second.norm.weight"):
                weight.zero_()
        return grown

    def adapt(self, model: PreTrainedModel, games: Iterable[Game]) -> None:
        if (known := model.config.dan_levels) is not None:
            model.config.dan_levels = sorted({*known, *common_levels(games, self.player)})

    def board_size(self, model: PreTrainedModel, commonest: int) -> int | None:
        return commonest

    def collator(self, model: PreTrainedModel, augment: bool) -> Collator:
        return DarkforestCollator(
            self.processor(model),
            num_moves=model.config.num_moves,
            positions_per_game=self.positions_per_game,
            augment=augment,
            player=self.player,
            keep_orientation=self.keep_orientation,
        )

    def predicted_moves(self, batch: Batch, outputs: Any) -> Moves:
        teacher = batch.get("teacher_probabilities")
        return labelled_moves(outputs.logits[:, 0], batch["labels"][:, 0], teacher)
