"""Batches for any causal language model that uses the Go tokenizer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from goformer.data.schema import as_game
from goformer.errors import ModelError
from goformer.models.goformer.encoding import encode
from goformer.records import Game
from goformer.rules.symmetry import SYMMETRIES
from goformer.tokenizer.vocabulary import PAD_ID

IGNORED = -100


@dataclass(kw_only=True)
class GoFormerCollator:
    """Turns dataset rows or games into `input_ids`, `attention_mask` and `labels`.

    Only real moves are labels: not `>`, and not filler. `Trainer` needs
    `remove_unused_columns=False`.

    Attributes:
        augment: turn each game by a random symmetry.
        player: learn only this player's moves, with `>` on their side whoever won.
        max_length: tokens beyond this are dropped.
    """

    augment: bool = True
    player: str | None = None
    board_size: int = 19
    max_length: int = 1024

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        ids, labels = zip(*(self._example(as_game(example)) for example in examples), strict=True)
        input_ids = pad_sequence(list(ids), batch_first=True, padding_value=PAD_ID)
        return {
            "input_ids": input_ids,
            "attention_mask": (input_ids != PAD_ID).long(),
            "labels": pad_sequence(list(labels), batch_first=True, padding_value=IGNORED),
        }

    def _example(self, game: Game) -> tuple[torch.Tensor, torch.Tensor]:
        if game.size != self.board_size:
            raise ModelError(
                f"{game.source or 'a game'} is {game.size}×{game.size}, not board_size "
                f"{self.board_size}: filter the dataset by its `size` column"
            )
        side = game.color_of(self.player) if self.player else game.winner
        # torch's generator is the one that Trainer saves and restores.
        symmetry = int(torch.randint(SYMMETRIES, ())) if self.augment else 0
        ids, places = encode(game, side, symmetry)
        if self.player:
            places = places[[move.color == side for move in game.moves]]
        labels = torch.full((len(ids),), IGNORED)
        labels[places] = torch.from_numpy(ids[places])
        return torch.from_numpy(ids[: self.max_length]), labels[: self.max_length]
