"""The five sources of playout weights, and the tree's prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from transformers import PreTrainedModel

from goformer._support.checks import check_counts
from goformer.data.labels import Labels
from goformer.data.schema import as_game
from goformer.models.common.positions import batch_generator
from goformer.models.patterns import PatternCollator, PatternConfig, PatternModel
from goformer.models.patterns.collator import PriorCollator
from goformer.models.recipe import Batch, Collator, Moves, Recipe, labelled_moves, option
from goformer.records import Game
from goformer.search import PlayoutPolicy, TreeSearch

_Example = Game | Mapping[str, Any]
_FIXED = {"uniform": PatternModel.uniform, "handwritten": PatternModel.handwritten}
_METHODS = ("supervised", "policy_gradient", "balancing", *_FIXED, "prior")


@dataclass(kw_only=True)
class PatternRecipe(Recipe):
    kind = "patterns"
    defaults: ClassVar[dict[str, Any]] = {"learning_rate": 0.05, "per_device_train_batch_size": 16}
    fine_tuning_rate = 0.01

    method: str = option(
        "supervised",
        "Where playout weights come from; or `prior`, which learns the tree's.",
        _METHODS,
    )
    playouts: int = option(32, "Playouts from each position, for each estimate.")
    target_playouts: int = option(
        2000,
        "In games without a teacher's labels, balancing aims at the value of a search of this "
        "size; 0 aims at the game's result.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(1, playouts=self.playouts)
        check_counts(0, target_playouts=self.target_playouts)

    @property
    def needs_data(self) -> bool:
        return self.method not in _FIXED

    @property
    def needs_live_model(self) -> bool:
        return self.method not in ("supervised", "prior")

    def new_model(self, board_size: int) -> PreTrainedModel:
        if self.method in _FIXED:
            return _FIXED[self.method]()
        return PatternModel(self.configured(PatternConfig()))

    @property
    def needed_column(self) -> str:
        return "winner" if self.method == "balancing" and not self.target_playouts else "moves"

    def collator(self, model: PreTrainedModel, augment: bool) -> Collator:
        assert isinstance(model, PatternModel)
        model._learn_only(prior=self.method == "prior")
        if self.method == "prior":
            return PriorCollator(augment=augment, player=self.player)
        if self.method == "supervised":
            reads = model.config.reads_fights
            return PatternCollator(augment=augment, player=self.player, reads_fights=reads)
        model.config.use_context = True
        return _PlayoutCollator(model, self, augment)

    def predicted_moves(self, batch: Batch, outputs: Any) -> Moves | None:
        if "teacher" in batch:
            return labelled_moves(outputs.logits, batch["teacher"], batch["teacher"])
        return labelled_moves(outputs.logits, batch["labels"]) if "labels" in batch else None


@dataclass
class _PlayoutCollator:
    """Estimates a gradient from playouts of the model's present weights, at one position a game.

    Both methods are from Silver and Tesauro (2009).
    """

    model: PatternModel
    recipe: PatternRecipe
    augment: bool

    def __call__(self, examples: Sequence[_Example]) -> dict[str, torch.Tensor]:
        policy, rng = self.model.playout_policy(), batch_generator(self.augment)
        estimate = self._balance if self.recipe.method == "balancing" else self._reinforce
        losses, gradients = zip(*(estimate(policy, e, rng) for e in examples), strict=True)
        return {
            "sampled_loss": torch.tensor(losses, dtype=torch.float),
            "sampled_gradient": torch.tensor(np.array(gradients), dtype=torch.float),
        }

    def _reinforce(
        self, policy: PlayoutPolicy, example: _Example, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """Make each side's moves likelier in the playouts that it won. Self-play has no loss."""
        game = as_game(example)
        board = game.upto(int(rng.integers(len(game.moves)))).board()
        leads, gradients = policy.gradients(board, self.recipe.playouts, rng)
        results = np.sign(leads - game.scoring_komi)
        return 0.0, -(results - results.mean()) @ (gradients[:, 0] - gradients[:, 1]) / len(leads)

    def _balance(
        self, policy: PlayoutPolicy, example: _Example, rng: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """Bring the playouts' mean result toward a better estimate of it, from Black's view."""
        position, target = self._target(policy, example, rng)
        board, komi, recipe = position.board(), position.scoring_komi, self.recipe
        # The mean and its gradient need separate playouts, or their product would be biased.
        error = policy.run(board, recipe.playouts, rng).results(komi).mean() - target
        leads, gradients = policy.gradients(board, recipe.playouts, rng)
        results = np.sign(leads - komi)
        slope = (results - results.mean()) @ gradients.sum(axis=1) / len(leads)
        return error**2, 2 * error * slope

    def _target(
        self, policy: PlayoutPolicy, example: _Example, rng: np.random.Generator
    ) -> tuple[Game, float]:
        game = as_game(example)
        if labels := None if isinstance(example, Game) else Labels.from_row(example):
            number = int(rng.integers(len(labels.counts)))
            return game.upto(labels.counts[number]), 2 * labels.black_win_rates[number] - 1
        position = game.upto(int(rng.integers(len(game.moves))))
        if not self.recipe.target_playouts:
            return position, game.winner.sign if game.winner else 0
        searched = TreeSearch(policy, seed=rng).run(position, self.recipe.target_playouts)
        return position, (2 * searched.win_rate - 1) * position.turn.sign
