"""One game between two players, from the first move to the count."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from goformer.errors import EngineError, IllegalMoveError, InvalidMoveError
from goformer.players import RESIGN, Player
from goformer.players.ending import dead_stones
from goformer.players.policy import bundled_playouts
from goformer.records.game import Game
from goformer.rules import Color, to_vertex
from goformer.search.endgame import find_dead_stones

_MOVES_PER_POINT = 3  # a game that runs longer is counted as it stands


class PlayerFailure(EngineError):
    """The engine of `color` crashed, hung or refused a legal move. The game has no result."""

    def __init__(self, message: str, color: Color) -> None:
        super().__init__(message)
        self.color = color


def play_game(black: Player, white: Player, start: Game | None = None) -> Game:
    """Play on from `start`, by default an empty 19×19 board, and count by its rules.

    An illegal move loses (`B+F` or `W+F`). After two passes the players name the dead stones. If
    they disagree they play on to capture them, and playouts then judge any that are left.
    """
    game = start or Game()
    game = game.under(game.scoring_rules, game.scoring_komi)
    players = {Color.BLACK: black, Color.WHITE: white}
    limit = len(game.moves) + _MOVES_PER_POINT * game.size**2
    disputed = None
    for cleanup in False, True:
        passes = 0
        while passes < 2 and len(game.moves) < limit:
            with _blaming(game.turn):
                move = players[game.turn].choose(game, cleanup=cleanup)
            if move == RESIGN:
                return game.resigned(game.turn)
            try:
                game = game.play(move)
            except (IllegalMoveError, InvalidMoveError):
                return replace(game, result=f"{game.turn.opponent}+F")
            passes = passes + 1 if game.passes else 0
        claims = []
        for color, player in players.items():
            with _blaming(color):
                claims.append(dead_stones(player, game))
        if claims[0] == claims[1]:
            dead = claims[0]
            break
        disputed = disputed or game
    else:
        dead = find_dead_stones(game.board(), bundled_playouts())
    if disputed and game.scoring_rules.scoring == "territory":
        # The further moves would cost points, so they only show which stones were dead.
        lost = disputed.board().stones * game.board().ownership(dead) < 0
        return counted(disputed, np.flatnonzero(lost).tolist())
    return counted(game, dead)


def random_opening_move(game: Game, rng: np.random.Generator) -> str:
    """A legal move on the third line or above, where the board is large enough to have one."""
    size, margin = game.size, min(2, (game.size - 2) // 2)
    inner = np.arange(size * size).reshape(size, size)[
        margin : size - margin, margin : size - margin
    ]
    free = inner[game.board().legal_mask()[inner]]
    return to_vertex(int(rng.choice(free)), size) if len(free) else "pass"


def counted(game: Game, dead: list[int]) -> Game:
    """`game` with its result and ownership, by its rules."""
    count = game.count(dead)
    return replace(game, result=count.result, ownership=tuple(count.ownership.ravel().tolist()))


@contextmanager
def _blaming(color: Color) -> Iterator[None]:
    try:
        yield
    except EngineError as error:
        raise PlayerFailure(str(error), color) from error
