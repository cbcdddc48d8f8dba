"""Playing a game to its end with an engine, and recording who owns each point."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from goformer.data_scripts.katago import KataGo
from goformer.records.game import Game, result_of
from goformer.rules.scoring import dead_stones


class Engine(Protocol):
    """What self-play needs of a program."""

    def choose(self, game: Game, opening: bool, rng: np.random.Generator) -> int:
        """The next move's index. In the `opening` it should vary from game to game."""

    def dead_stones(self, game: Game) -> list[int]: ...

    def close(self) -> None: ...


class KataGoEngine(KataGo):
    def choose(self, game: Game, opening: bool, rng: np.random.Generator) -> int:
        policy = self.analyze(game).policy * game.board().legal_mask()
        if not policy.any():
            return game.size**2
        if opening:
            return int(rng.choice(len(policy), p=policy / policy.sum()))
        return int(policy.argmax())

    def dead_stones(self, game: Game) -> list[int]:
        return dead_stones(game.board().stones, self.analyze(game).ownership)


def final_ownership(
    game: Game, engine: Engine, rng: np.random.Generator, opening_moves: int = 0
) -> tuple[Game, tuple[int, ...]]:
    """Play on to two passes. Returns the longer game and its owners by area."""
    limit = len(game.moves) + 3 * game.size**2
    while game.passes < 2 and len(game.moves) < limit:
        game = game.play(engine.choose(game, len(game.moves) < opening_moves, rng))
    return game, tuple(game.board().ownership(engine.dead_stones(game)).ravel().tolist())


def play_game(engine: Engine, size: int, komi: float, rng: np.random.Generator) -> Game:
    """A whole game of `engine` against itself, varied over its first `2 * size` moves."""
    game, owners = final_ownership(Game(size=size, komi=komi), engine, rng, opening_moves=2 * size)
    return replace(game, ownership=owners, result=result_of(sum(owners) - komi))
