"""Drawing training positions from games."""

from collections.abc import Iterator

import numpy as np
import torch

from goformer.records import Game
from goformer.rules import Board


def batch_generator(augment: bool) -> np.random.Generator:
    """Seeded from torch, whose state Trainer saves; or, for validation, always the same."""
    return np.random.default_rng(int(torch.randint(2**62, ())) if augment else 0)


def sample_positions(
    game: Game, count: int, rng: np.random.Generator, player: str | None = None
) -> Iterator[tuple[int, Board]]:
    """Up to `count` random moves that are stones (and `player`'s), each with the board before it.

    The same board object moves on between items.
    """
    side = game.color_of(player) if player else None
    numbers = [
        number
        for number, (color, point) in enumerate(game.moves)
        if point != game.size**2 and (not player or color == side)
    ]
    board, played = game.upto(0).board(), 0
    for number in sorted(rng.permutation(numbers)[:count].tolist()):
        board.replay(game.moves[played:number])
        board.turn, played = game.moves[number].color, number
        yield number, board
