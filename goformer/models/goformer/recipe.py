"""Training GoFormer, or a stock language model as its baseline."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar

from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig, PreTrainedModel

from goformer._support.checks import check_counts
from goformer.bundled import FORMAT_VERSION
from goformer.errors import GoformerError
from goformer.models.common.column_reader import ColumnReader
from goformer.models.goformer import GoFormerCollator, GoFormerConfig, GoFormerForCausalLM
from goformer.models.goformer.conditioning import RANK, add_condition
from goformer.models.goformer.grafting import graft
from goformer.models.loading import load_model
from goformer.models.recipe import Batch, Collator, Moves, TurningRecipe, labelled_moves, option
from goformer.records import Game
from goformer.tokenizer.vocabulary import END_ID, PAD_ID, START_ID, TOKENS

# Layers, width and heads.
_PRESETS = {"cpu": (4, 128, 2), "small": (6, 256, 8), "base": (12, 512, 8), "large": (24, 1024, 16)}
# The layers of a new board head that start at zero.
_ENDS = ".shapes.", "board_head.context.", ".region_out.", ".points_out.", ".board_out."
_SPECIAL_IDS = {"bos_token_id": START_ID, "eos_token_id": END_ID, "pad_token_id": PAD_ID}


@dataclass(kw_only=True)
class GoFormerRecipe(TurningRecipe, ColumnReader):
    kind = "goformer"
    defaults: ClassVar[dict[str, Any]] = {
        "learning_rate": 4e-3,
        "weight_decay": 0.05,
        "adam_beta2": 0.98,
        "per_device_train_batch_size": 8,
        "train_sampling_strategy": "group_by_length",  # saves a quarter of the work in padding
    }
    fine_tuning_rate = 5e-4
    uses_muon = True
    output_layers = ("lm_head", "token_out", "geometry_out", "liberties_out")
    whitened_layers = ("board_head.",)
    smooths_labels = True
    judging_overrides = "num_board_blocks=4,num_candidates=0,judges=true"
    small_overrides = "num_hidden_layers=2,num_board_blocks=2"

    model_type: str = option("goformer", "The architecture.", ("goformer", "gpt2", "llama"))
    preset: str = option("cpu", "The size of a new model; all but cpu need a GPU.", tuple(_PRESETS))
    mark_skill: bool = option(False, "Teach > the teacher's moves, and a loser its own.")
    positions_per_game: int = option(80, "The most positions of a game that a board head learns.")
    board_from: str | None = option(None, "Start the board head from this darkforest-plus MODEL.")
    condition: str | None = option(None, "Read rank, or a column's value, as a token.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(1, positions_per_game=self.positions_per_game)

    def new_model(self, board_size: int) -> PreTrainedModel:
        layers, width, heads = _PRESETS[self.preset]
        settings: dict[str, Any] = {
            "num_hidden_layers": layers,
            "hidden_size": width,
            "num_attention_heads": heads,
            "n_inner" if self.model_type == "gpt2" else "intermediate_size": 2 * width,
            "max_position_embeddings": GoFormerConfig.max_position_embeddings,
            "vocab_size": len(TOKENS),
            "board_size": board_size,
            "format_version": FORMAT_VERSION,
        }
        if self.model_type == "goformer" and self.preset != "cpu":
            settings["num_attention_layers"] = layers
        if self.model_type == "gpt2":
            settings |= dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), 0.0)
        config = self.configured(AutoConfig.for_model(self.model_type, **settings, **_SPECIAL_IDS))
        if self.model_type == "llama":  # these were derived before the overrides
            config.num_key_value_heads = config.num_attention_heads
            config.head_dim = config.hidden_size // config.num_attention_heads
        model = AutoModelForCausalLM.from_config(config)
        model.generation_config = GenerationConfig(
            max_new_tokens=1, do_sample=False, **_SPECIAL_IDS
        )
        return model

    def reshaped(self, model: PreTrainedModel) -> PreTrainedModel:
        """Parts can be added or dropped, but not resized. A new board head starts silent."""
        if not isinstance(model, GoFormerForCausalLM):
            return super().reshaped(model)
        changed = GoFormerForCausalLM(self.configured(deepcopy(model.config)))
        if changed.anchor:
            changed.anchor.holds = model.config.judges
        changed.generation_config, old = model.generation_config, model.state_dict()
        for name, weight in changed.state_dict().items():
            if name in old and old[name].shape != weight.shape:
                raise GoformerError(f"a goformer model keeps its shape, but {name} would change")
            if name in old:
                weight.copy_(old[name])
            elif any(part in name for part in _ENDS):
                weight.zero_()
            elif "board_head.blocks." in name and ".second." in name:
                weight.mul_(0.1)
        return changed

    @property
    def starting_models(self) -> dict[str, str]:
        return super().starting_models | (
            {"board_from": self.board_from} if self.board_from else {}
        )

    def adapt(self, model: PreTrainedModel, games: Iterable[Game]) -> None:
        if self.board_from:
            graft(model, load_model(self.board_from, "darkforest-plus"), games)

    @property
    def columns_to_read(self) -> Sequence[str]:
        if self.condition == RANK:
            return "black_rank", "white_rank"
        return [self.condition] if self.condition else []

    def take_values(self, model: Any, values: set[Any]) -> None:
        add_condition(model, str(self.condition), values)

    def collator(self, model: PreTrainedModel, augment: bool) -> Collator:
        has_board_head = getattr(model.config, "num_board_blocks", 0)
        return GoFormerCollator(
            augment=augment,
            player=self.player,
            board_size=getattr(model.config, "board_size", 19),
            max_length=model.config.max_position_embeddings,
            mark_skill=self.mark_skill,
            positions_per_game=self.positions_per_game if has_board_head else None,
            condition=getattr(model.config, "condition", None),
            tokenizer=self.processor(model),
            keep_orientation=self.keep_orientation,
        )

    def predicted_moves(self, batch: Batch, outputs: Any) -> Moves:
        logits = outputs.logits[:, :-1, : len(TOKENS)]
        targets = (batch[name] for name in ("labels", "teacher_probabilities") if name in batch)
        return labelled_moves(logits, *(target[:, 1:] for target in targets))
