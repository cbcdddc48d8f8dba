"""What the networks that judge share in training: their targets and their recipe."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import PreTrainedModel

from goformer._support.checks import check_counts
from goformer.data.labels import Labels
from goformer.data.schema import as_game
from goformer.features.replay import Arrays, joined
from goformer.models.common.extraction import JudgingExtractor
from goformer.models.common.mixed_sizes import padded
from goformer.models.common.positions import (
    Augmenting,
    batch_generator,
    is_evaluating,
    sample_moves,
)
from goformer.models.recipe import Batch, Collator, Moves, TurningRecipe, option
from goformer.records import Game
from goformer.rules import pass_index
from goformer.rules.symmetry import SYMMETRIES, index_maps, transform

_LABELS_A_VISIT = 1 / 3  # so that every labelled position is seen about as often


@dataclass
class JudgingCollator(Augmenting):
    """Turns dataset rows or games into a model's inputs and targets, for the side to move.

    A row from `goformer data label` gives a random third of its labelled positions. Any other game
    teaches the moves that were played, and its other targets are NaN, where a model that judges
    keeps to its own first answers. Games of several sizes are padded, and add `sizes`.

    Attributes:
        positions_per_game: the most that one game gives.
        augment: draw other positions each time, under a random symmetry.
        player: learn only the moves that this player made, and no labels.
        keep_orientation: use no symmetry, even with `augment`.
    """

    feature_extractor: JudgingExtractor
    positions_per_game: int = 16
    augment: bool = True
    player: str | None = None
    keep_orientation: bool = False

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, Any]:
        rng, by_size = batch_generator(self.augment), defaultdict(list)
        turns = self.augment and not self.keep_orientation and not is_evaluating()
        for example in examples:
            game = as_game(example)
            labels = None if self.player or game is example else Labels.from_row(example)  # type: ignore[arg-type]
            taught = self._drawn(labels, rng) if labels else self._played(game, rng)
            symmetry = int(rng.integers(SYMMETRIES)) if turns else 0
            by_size[game.size].append(self._arrays(game, taught, symmetry))
        boards = {
            size: {name: torch.from_numpy(array) for name, array in joined(parts).items()}
            for size, parts in by_size.items()
        }
        return padded(boards) if len(boards) > 1 else boards.popitem()[1]

    def _drawn(self, labels: Labels, rng: np.random.Generator) -> Labels:
        count = min(int(np.ceil(_LABELS_A_VISIT * len(labels.counts))), self.positions_per_game)
        return labels.only(np.sort(rng.permutation(len(labels.counts))[:count]))

    def _played(self, game: Game, rng: np.random.Generator) -> Labels:
        # A game of passes alone still gives a position, so that no batch is empty.
        counts = sample_moves(game, self.positions_per_game, rng, self.player) or [0]
        points = [*(move.point for move in game.moves), pass_index(game.size)]
        played = np.zeros((len(counts), pass_index(game.size) + 1), np.float32)
        played[range(len(counts)), [points[count] for count in counts]] = 1
        unknown = np.full(len(counts), np.nan)
        return Labels(counts, played, unknown, unknown, None)

    def _arrays(self, game: Game, labels: Labels, symmetry: int) -> Arrays:
        turns = [*(move.color for move in game.moves), game.turn]
        signs = np.array([turns[count].sign for count in labels.counts])
        shape = len(signs), game.size, game.size
        owners = np.full(shape, np.nan) if labels.ownership is None else labels.ownership
        targets = {
            "labels": labels.probabilities[:, np.argsort(index_maps(game.size)[symmetry])],
            "win_rate_labels": 0.5 + signs * (labels.black_win_rates - 0.5),
            "lead_labels": signs * labels.black_leads,
            "ownership_labels": signs[:, None, None] * owners,
        }
        arrays = self.feature_extractor.inputs(game, labels.counts)
        arrays |= {name: array.astype(np.float32) for name, array in targets.items()}
        return {n: transform(a, symmetry) if a.ndim > 2 else a for n, a in arrays.items()}


@dataclass(kw_only=True)
class JudgingRecipe(TurningRecipe):
    uses_muon = True
    judging_overrides = "judges=true"

    positions_per_game: int = option(16, "The most positions from each game of a batch.")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_counts(1, positions_per_game=self.positions_per_game)

    def board_size(self, model: PreTrainedModel, commonest: int) -> int | None:
        return None

    def collator(self, model: PreTrainedModel, augment: bool) -> Collator:
        return JudgingCollator(
            self.processor(model),
            self.positions_per_game,
            augment,
            self.player,
            self.keep_orientation,
        )

    def predicted_moves(self, batch: Batch, outputs: Any) -> Moves:
        return outputs.logits, batch["labels"]

    def measures(self, batch: Batch, outputs: Any) -> dict[str, torch.Tensor]:
        errors = (outputs.lead - batch["lead_labels"]).abs()
        known = batch["lead_labels"].isfinite()
        return super().measures(batch, outputs) | {"lead_error": errors[known]}
