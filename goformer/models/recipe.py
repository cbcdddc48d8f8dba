"""What a model must say about itself to be trained by the shared loop."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn

from torch import Tensor
from torch.nn.functional import one_hot
from transformers import PreTrainedModel, Trainer

from goformer._support.checks import check_counts
from goformer.errors import GoformerError
from goformer.models.registry import get_kind
from goformer.records import Game

Collator = Callable[[Sequence[Game | Mapping[str, Any]]], dict[str, Any]]
Batch = Mapping[str, Tensor]
Moves = tuple[Tensor, Tensor]  # logits and target probabilities, both `[positions, moves]`


def option(default: Any, help: str, choices: Sequence[str] = ()) -> Any:
    """A field that is also a command-line flag."""
    metadata: dict[str, Any] = {"help": help} | ({"choices": choices} if choices else {})
    return field(default=default, metadata=metadata)


def labelled_moves(logits: Tensor, labels: Tensor, teacher: Tensor | None = None) -> Moves:
    """The positions with a target: the `teacher`'s probabilities, or else a label of 0 or more."""
    if teacher is not None:
        known = teacher.sum(-1) > 0
        return logits[known], teacher[known]
    known = labels >= 0
    return logits[known], one_hot(labels[known], logits.shape[-1]).float()


class PausingTrainer(Trainer, ABC):
    """What a recipe with a loop of its own needs, to keep to `max_minutes`."""

    @abstractmethod
    def is_out_of_time(self) -> bool:
        """All ranks must ask together, and get one answer."""

    @abstractmethod
    def pause(self) -> NoReturn:
        """Save a checkpoint of `state.global_step`, and end the run as unfinished."""


@dataclass(kw_only=True)
class Recipe(ABC):
    """The fields are the recipe's own flags, beside those of `TrainingArguments`."""

    kind: ClassVar[str]
    defaults: ClassVar[dict[str, Any]] = {}  # for TrainingArguments
    fine_tuning_rate: ClassVar[float | None] = None  # the default with `init_from`
    uses_muon: ClassVar[bool] = False  # unless `--optim` is given
    output_layers: ClassVar[tuple[str, ...]] = ()  # the ends of names that Muon leaves to AdamW
    # The beginnings of the names of layers whose steps Muon whitens, as ReLUs without norms need.
    whitened_layers: ClassVar[tuple[str, ...]] = ()
    # The `config_overrides` with which `improve` makes a new network that judges, and a small one.
    judging_overrides: ClassVar[str | None] = None
    small_overrides: ClassVar[str] = ""
    smooths_labels: ClassVar[bool] = False  # whether `label_smoothing_factor` suits the loss

    dataset: str | None = option(None, "A dataset's folder or Hub id.")
    init_from: str | None = option(None, "A MODEL to fine-tune.")
    config_overrides: str | None = option(None, "The model's settings: hidden_size=64,...")
    streaming: bool = option(False, "Read the dataset as it is needed.")
    player: str | None = option(None, "Learn only this player's moves, won or lost.")
    max_eval_games: int | None = option(None, "Held-out games to score; by default 200 at most.")
    max_minutes: float | None = option(None, "Stop at a checkpoint after this long; exit with 75.")
    overwrite: bool = option(False, "Start afresh, and replace the model in output_dir.")

    def __post_init__(self) -> None:
        check_counts(0, max_eval_games=self.max_eval_games)

    @abstractmethod
    def new_model(self, board_size: int) -> PreTrainedModel:
        """An untrained model. `board_size` is the commonest in the dataset."""

    @property
    def starting_models(self) -> dict[str, str]:
        """By option, each MODEL whose weights the run starts from."""
        return {"init_from": self.init_from} if self.init_from else {}

    def reshaped(self, model: PreTrainedModel) -> PreTrainedModel:
        """The model of `init_from` under `config_overrides`, with the weights that still fit."""
        raise GoformerError(f"a {self.kind} model keeps its shape: drop config_overrides")

    def adapt(self, model: PreTrainedModel, games: Iterable[Game]) -> None:  # noqa: B027
        """Note in the config what the model is about to learn. `games` are a sample."""

    @abstractmethod
    def collator(self, model: PreTrainedModel, augment: bool) -> Collator: ...

    @property
    def needs_data(self) -> bool:
        return True

    @property
    def takes_steps(self) -> bool:
        """Whether it learns by Trainer's steps, so that flags such as the learning rate count."""
        return self.needs_data

    @property
    def needs_live_model(self) -> bool:
        """Whether the collator uses the weights, of which a worker process has a stale copy."""
        return False

    def board_size(self, model: PreTrainedModel, commonest: int) -> int | None:
        """The size of the games to learn from, or `None` for all."""
        return getattr(model.config, "board_size", None)

    @property
    def needed_column(self) -> str:
        """Games in which this column is empty are left out."""
        return "moves"

    def eval_games(self, board_size: int | None) -> int:
        return 200 if self.max_eval_games is None else self.max_eval_games

    def processor(self, model: PreTrainedModel) -> Any:
        """The tokenizer or feature extractor that is saved with the model."""
        return get_kind(self.kind).processor(model)

    def predicted_moves(self, batch: Batch, outputs: Any) -> Moves | None:
        """The model's next moves beside their targets, if it predicts moves."""
        return None

    def measures(self, batch: Batch, outputs: Any) -> dict[str, Tensor]:
        """What validation logs the mean of, beside the loss: a value for each position."""
        moves = self.predicted_moves(batch, outputs)
        return {"top1": moves[0].argmax(1) == moves[1].argmax(1)} if moves else {}

    def fit(self, trainer: PausingTrainer, checkpoint: str | None) -> None:
        """Raises `FloatingPointError` if the run diverges."""
        trainer.train(resume_from_checkpoint=checkpoint)

    def configured(self, config: Any) -> Any:
        """`config` with `config_overrides` applied."""
        if self.config_overrides:
            try:
                config.update_from_string(self.config_overrides)
                for name in (pair.partition("=")[0] for pair in self.config_overrides.split(",")):
                    _check_setting(name, getattr(config, name))
            except (ValueError, TypeError) as error:
                raise GoformerError(
                    f"--config_overrides {self.config_overrides}: {error}"
                ) from None
        return config


@dataclass(kw_only=True)
class TurningRecipe(Recipe, ABC):
    """One whose collator shows each board under a random symmetry."""

    keep_orientation: bool = option(False, "Never turn the boards: learn where people start.")


def _check_setting(name: str, value: object) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{name} must be finite")
    if type(value) is int and value < (least := int(name.endswith(("_size", "_heads", "_moves")))):
        raise ValueError(f"{name} must be {least} or more")
