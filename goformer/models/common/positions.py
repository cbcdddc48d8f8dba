"""Drawing training positions from games."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from accelerate.state import GradientState
from torch.utils.data import IterableDataset, SequentialSampler
from transformers.trainer_pt_utils import LengthGroupedSampler

from goformer.data.labels import Labels
from goformer.records import Game
from goformer.rules import pass_index


def is_evaluating() -> bool:
    """`Trainer` has one collator for all its loaders, so Accelerate is asked which is being read.

    Trainer seeds the workers of its training loader alone. A stream is known by its split.
    """
    loader = GradientState().active_dataloader
    if loader is None or loader.worker_init_fn:
        return False
    if isinstance(loader.dataset, IterableDataset):
        stream = getattr(loader.dataset, "dataset", loader.dataset)  # ranks wrap it in a shard
        return str(getattr(stream, "split", None)).startswith(("val", "test"))
    batches = getattr(loader.batch_sampler, "batch_sampler", loader.batch_sampler)
    return isinstance(getattr(batches, "sampler", None), SequentialSampler | LengthGroupedSampler)


class Augmenting:
    """A collator that augments only in training, in spawned workers too."""

    augment: bool

    def __getstate__(self) -> dict[str, Any]:
        """Such a worker sees no loader, but is sent its collator when the reading begins."""
        return vars(self) | {"augment": self.augment and not is_evaluating()}


def batch_generator(augment: bool) -> np.random.Generator:
    """Seeded from torch, whose state Trainer saves; or, for validation, always the same."""
    is_random = augment and not is_evaluating()
    return np.random.default_rng(int(torch.randint(2**62, ())) if is_random else 0)


def teacher_moves(example: Game | Mapping[str, Any]) -> dict[int, np.ndarray]:
    """By count of moves, the probabilities that `goformer data label` gave a row, if any."""
    labels = None if isinstance(example, Game) else Labels.from_row(example)
    return dict(zip(labels.counts, labels.probabilities, strict=True)) if labels else {}


def sample_moves(
    game: Game, count: int, rng: np.random.Generator, player: str | None = None
) -> list[int]:
    """Up to `count` rising move numbers, from 0: random stones, and only `player`'s if given."""
    side, skip = game.color_of(player) if player else None, pass_index(game.size)
    numbers = [
        number
        for number, (color, point) in enumerate(game.moves)
        if point != skip and (not player or color == side)
    ]
    return sorted(rng.permutation(numbers)[:count].tolist())
