"""Playing a game to its end with an engine, and recording who owns each point."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from goformer._support.files import StrPath
from goformer._support.naming import shared_name
from goformer.data_scripts.katago import KataGo
from goformer.errors import GoformerError
from goformer.evaluation.referee import random_opening_move
from goformer.players import RESIGN, load_player
from goformer.players.identity import player_identity
from goformer.records.game import Game
from goformer.rules import Rules, to_index
from goformer.rules.coordinates import pass_index
from goformer.rules.scoring import dead_stones


class Engine(Protocol):
    """What self-play needs of a program."""

    name: str
    credit: str
    identity: str  # a digest of its weights and code

    def choose(self, game: Game, opening: bool, rng: np.random.Generator) -> int:
        """The next move's index. In the `opening` it should vary from game to game."""

    def dead_stones(self, game: Game) -> list[int]: ...

    def close(self) -> None: ...


class KataGoEngine(KataGo):
    name = "KataGo"

    def choose(self, game: Game, opening: bool, rng: np.random.Generator) -> int:
        policy = self.analyze(game).policy * game.board().legal_mask()
        if not policy.any():
            return pass_index(game.size)
        if opening:
            return int(rng.choice(len(policy), p=policy / policy.sum()))
        return int(policy.argmax())

    def dead_stones(self, game: Game) -> list[int]:
        return dead_stones(game.board().stones, self.analyze(game).ownership)


class PlayerEngine:
    """Any player. Random moves vary its openings, and it names the dead stones itself."""

    _RANDOM_MOVES = 4

    def __init__(self, player: str, visits: int = 1) -> None:
        search = {"visits": visits} if visits > 1 else {}
        self.name = self.credit = shared_name(player) + f",visits={visits}" * bool(search)
        self._player = load_player(player, **search)
        self.identity = player_identity(player)

    def choose(self, game: Game, opening: bool, rng: np.random.Generator) -> int:
        if not game.moves:
            self._player.reset(int(rng.integers(2**31)))
        if opening and len(game.moves) < self._RANDOM_MOVES:
            return to_index(random_opening_move(game, rng), game.size)
        move = self._player.choose(game)
        return to_index("pass" if move == RESIGN else move, game.size)

    def dead_stones(self, game: Game) -> list[int]:
        return self._player.dead_stones(game)

    def close(self) -> None:
        self._player.close()


def start_engine(engine: str, size: int, network: StrPath | None, visits: int) -> Engine:
    if engine == "katago":
        return KataGoEngine(size, network=network, visits=visits)
    if network:
        raise GoformerError(
            f"network is for the engine katago; to play {network}, name it as engine"
        )
    if visits > 1 and engine.startswith("gtp:"):
        raise GoformerError("a GTP engine takes no visits from us; set them in its own command")
    return PlayerEngine(engine, visits)


def final_ownership(
    game: Game, engine: Engine, rng: np.random.Generator, opening_moves: int = 0
) -> tuple[Game, tuple[int, ...]]:
    """Play on to two passes. Returns the longer game and its owners by area."""
    game = _played_out(game, engine, rng, opening_moves)
    return game, _owners(game, engine.dead_stones(game))


def play_game(
    engine: Engine, size: int, komi: float, rng: np.random.Generator, rules: Rules | None = None
) -> Game:
    """A whole game of `engine` against itself, varied over its first `2 * size` moves."""
    game = _played_out(Game(size=size, komi=komi, rules=rules), engine, rng, 2 * size)
    dead = engine.dead_stones(game)
    return replace(game, ownership=_owners(game, dead), result=game.count(dead).result)


def _played_out(game: Game, engine: Engine, rng: np.random.Generator, opening_moves: int) -> Game:
    limit = len(game.moves) + 3 * game.size**2
    while game.passes < 2 and len(game.moves) < limit:
        game = game.play(engine.choose(game, len(game.moves) < opening_moves, rng))
    return game


def _owners(game: Game, dead: list[int]) -> tuple[int, ...]:
    return tuple(game.board().ownership(dead).ravel().tolist())
