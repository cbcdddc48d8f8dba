"""Batches of positions for supervised learning of playout weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from goformer.data.schema import as_game
from goformer.models.positions import batch_generator, sample_moves
from goformer.records import Game
from goformer.search.playouts import flat_policy


@dataclass(kw_only=True)
class PatternCollator:
    """Turns dataset rows or games, of any sizes, into `shapes`, `contexts` and `labels`.

    Attributes:
        augment: draw other positions each time.
        player: learn only this player's moves.
    """

    positions_per_game: int = 32
    augment: bool = True
    player: str | None = None

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        games, rng = list(map(as_game, examples)), batch_generator(self.augment)
        shape = len(games) * self.positions_per_game, max(game.size for game in games) ** 2
        shapes, contexts = np.full(shape, -1), np.zeros(shape, dtype=np.int64)
        labels, row = np.full(shape[0], -100), 0
        for game in games:
            board = game.upto(0).board()
            for number in sample_moves(game, self.positions_per_game, rng, self.player):
                board.replay(game.moves[len(board.moves) : number])
                board.turn = game.moves[number].color
                seen, point = flat_policy().features(board), game.moves[number].point
                if seen.shapes[point] >= 0:  # people do fill an eye now and then
                    shapes[row, : game.size**2], contexts[row, : game.size**2] = seen[:2]
                    labels[row] = point
                    row += 1
        arrays = {"shapes": shapes, "contexts": contexts, "labels": labels}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}
