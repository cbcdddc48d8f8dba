"""Policies: models that give every move a probability."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from goformer.errors import ModelError
from goformer.records import Game


class Policy(ABC):
    """Subclass this to play, search and evaluate with a model of your own."""

    board_size: int | None = None
    """The only size that the policy knows, or `None` if it plays on all."""

    sees_board: bool = True
    """False for a model that knows a position only by the moves that led to it."""

    games_at_once: int = 1
    """How many games a player had best ask about in one call."""

    @abstractmethod
    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        """`[games, size * size + 1]`, by index, for each game's next move. Illegal moves too."""

    def replay(self, game: Game) -> np.ndarray:
        """`[moves, size * size + 1]`: the probabilities before each move of `game`."""
        return self.probabilities([game.upto(count) for count in range(len(game.moves))])

    def check_size(self, size: int) -> None:
        """Raise `ModelError` if the policy cannot play on this board."""
        if self.board_size not in (None, size):
            known = f"{self.board_size}×{self.board_size}"
            raise ModelError(f"the model plays on {known}, not on {size}×{size}")


def among_legal(legal: np.ndarray, chances: np.ndarray) -> np.ndarray:
    chances = (chances + 1e-300) * legal
    return chances / chances.sum()


def ranked_moves(game: Game, chances: np.ndarray) -> list[tuple[int, float]]:
    """Each legal move's index and its share of a policy's `chances`, best first."""
    legal = game.board().legal_mask()
    shares = among_legal(legal, chances)
    best = np.argsort(-shares, kind="stable").tolist()
    return [(point, float(shares[point])) for point in best if legal[point]]
