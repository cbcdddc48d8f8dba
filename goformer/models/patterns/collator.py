"""Batches of positions for supervised learning of playout weights, and of the tree's prior."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from goformer.data.schema import as_game
from goformer.features.prior import MAX_FEATURES
from goformer.models.common.positions import (
    Augmenting,
    batch_generator,
    sample_moves,
    teacher_moves,
)
from goformer.records import Game
from goformer.search.playouts import flat_policy, prior_features


@dataclass(kw_only=True)
class PatternCollator(Augmenting):
    """Turns dataset rows or games, of any sizes, into `shapes`, `contexts` and `labels`.

    Attributes:
        augment: draw other positions each time.
        player: learn only this player's moves.
        reads_fights: as in the model's configuration.
    """

    positions_per_game: int = 32
    augment: bool = True
    player: str | None = None
    reads_fights: bool = False

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        games, rng = list(map(as_game, examples)), batch_generator(self.augment)
        shape = len(games) * self.positions_per_game, max(game.size for game in games) ** 2
        shapes, contexts = np.full(shape, -1), np.zeros(shape, dtype=np.int64)
        labels, row, policy = np.full(shape[0], -100), 0, flat_policy(self.reads_fights)
        for game in games:
            board = game.upto(0).board()
            for number in sample_moves(game, self.positions_per_game, rng, self.player):
                board.replay(game.moves[len(board.moves) : number])
                board.turn = game.moves[number].color
                seen, point = policy.features(board), game.moves[number].point
                if seen.shapes[point] >= 0:  # people do fill an eye now and then
                    shapes[row, : game.size**2], contexts[row, : game.size**2] = seen[:2]
                    labels[row] = point
                    row += 1
        arrays = {"shapes": shapes, "contexts": contexts, "labels": labels}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


@dataclass(kw_only=True)
class PriorCollator(Augmenting):
    """Makes `prior_features` and `teacher`: a row's labels, or else the moves that were played."""

    positions_per_game: int = 40
    augment: bool = True
    player: str | None = None

    def __call__(self, examples: Sequence[Game | Mapping[str, Any]]) -> dict[str, torch.Tensor]:
        games, rng = list(map(as_game, examples)), batch_generator(self.augment)
        lessons = [self._lessons(*pair, rng) for pair in zip(examples, games, strict=True)]
        shape = max(sum(map(len, lessons)), 1), max(game.size for game in games) ** 2
        features, teacher = np.zeros((*shape, MAX_FEATURES), np.int32), np.zeros(shape, np.float32)
        row = 0
        for game, targets in zip(games, lessons, strict=True):
            board, points = game.upto(0).board(), game.size**2
            for count, chances in targets.items():
                board.replay(game.moves[len(board.moves) : count])
                board.turn = game.upto(count).turn
                features[row, :points] = prior_features(board)
                teacher[row, :points] = chances[:points] * (features[row, :points, 0] > 0)
                row += 1
        return {"prior_features": torch.from_numpy(features), "teacher": torch.from_numpy(teacher)}

    def _lessons(
        self, example: Game | Mapping[str, Any], game: Game, rng: np.random.Generator
    ) -> dict[int, np.ndarray]:
        if not self.player and (taught := teacher_moves(example)):
            counts = sorted(rng.permutation(list(taught))[: self.positions_per_game].tolist())
            return {count: taught[count] for count in counts}
        counts = sample_moves(game, self.positions_per_game, rng, self.player)
        return {count: np.arange(game.size**2) == game.moves[count].point for count in counts}
