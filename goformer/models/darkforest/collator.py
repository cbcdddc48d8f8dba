"""Batches of positions, made as they are needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from goformer.data.schema import as_game
from goformer.models.common.columns import can_turn, extra_columns, extra_inputs, turned
from goformer.models.common.positions import (
    Augmenting,
    batch_generator,
    is_evaluating,
    sample_moves,
    teacher_moves,
)
from goformer.models.darkforest.feature_extraction_darkforest import DarkforestFeatureExtractor
from goformer.records import Game
from goformer.rules import pass_index
from goformer.rules.symmetry import SYMMETRIES, index_maps, transform


@dataclass
class DarkforestCollator(Augmenting):
    """Turns dataset rows or games, all of one size, into `planes` and `labels`.

    Rows from `goformer data label` give labelled positions, and add `teacher_probabilities`.
    A row's extra columns are repeated for each of its positions, and turned with them.

    Attributes:
        num_moves: the model's k.
        augment: draw other positions each time, each under a random symmetry.
        player: learn only from this player's turns, and not from a teacher.
        keep_orientation: use no symmetry, even with `augment`.
    """

    feature_extractor: DarkforestFeatureExtractor = field(
        default_factory=DarkforestFeatureExtractor
    )
    num_moves: int = 3
    positions_per_game: int = 8
    augment: bool = True
    player: str | None = None
    keep_orientation: bool = False

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, Any]:
        rng, planes, labels, chances = batch_generator(self.augment), [], [], []
        taught = [{} if self.player else _teacher_stones(example) for example in examples]
        extras, augments = [], self.augment and not is_evaluating()
        for example, stones in zip(examples, taught, strict=True):
            game = as_game(example)
            numbers = sorted(rng.permutation(list(stones))[: self.positions_per_game].tolist())
            # A game of passes alone still gives a position, so that no batch is empty.
            numbers = (
                numbers or sample_moves(game, self.positions_per_game, rng, self.player) or [0]
            )
            columns = extra_columns(example)
            turns = augments and not self.keep_orientation and can_turn(columns, game)
            skip = pass_index(game.size)
            points = np.array([*(move.point for move in game.moves), *[skip] * self.num_moves])
            for number, seen in zip(
                numbers, self.feature_extractor.extract(game, numbers), strict=True
            ):
                symmetry = int(rng.integers(SYMMETRIES)) if turns else 0
                extras.append(turned(columns, game, symmetry))
                places = index_maps(game.size)[symmetry]
                targets = places[points[number : number + self.num_moves]]
                planes.append(transform(seen, symmetry))
                labels.append(np.where(targets == skip, -100, targets))
                first = stones[number] if stones else np.arange(skip) == points[number]
                chances.append(first[np.argsort(places[:skip])])
        batch = extra_inputs(extras) | {
            "planes": torch.from_numpy(np.stack(planes)),
            "labels": torch.from_numpy(np.stack(labels)).long(),
        }
        if any(taught):
            batch["teacher_probabilities"] = torch.from_numpy(np.stack(chances)).float()
        return batch


def _teacher_stones(example: Game | Mapping[str, Any]) -> dict[int, np.ndarray]:
    """The network has no pass, so it skips the positions in which the teacher would rather pass."""
    return {
        count: chances[:-1] / chances[:-1].sum()
        for count, chances in teacher_moves(example).items()
        if chances[-1] < chances.max()
    }
