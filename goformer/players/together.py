"""Playing games from the first move to the count, many at once.

Matches, self-play and `improve` all play here. At each step, every player is asked about all the
games in which it is to move, so that a network gets whole batches.
"""

import itertools
from collections import defaultdict
from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from goformer.errors import EngineError, IllegalMoveError, InvalidMoveError
from goformer.models.patterns.loading import bundled_playouts
from goformer.players.base import RESIGN, Player, Turn
from goformer.players.ending import dead_stones
from goformer.records import Game
from goformer.rules import Color, to_vertex
from goformer.search.endgame import find_dead_stones

_MOVES_PER_POINT = 3  # a game that runs longer is counted as it stands


class PlayerFailure(EngineError):
    """The engine of `color` crashed, hung or refused a legal move. The game has no result."""

    def __init__(self, message: str, color: Color) -> None:
        super().__init__(message)
        self.color = color


class Pairing(NamedTuple):
    """A game to play. With a `seed`, each side is its player's `for_game`.

    Unless it `may_resign`, a player's resignation is taken for a pass. A `judge` names the dead
    stones in place of the players.
    """

    black: Player
    white: Player
    start: Game
    seed: int | None = None
    may_resign: bool = True
    judge: Player | None = None


class Played(NamedTuple):
    number: int  # of its pairing
    game: Game  # with its result, and its ownership if it was counted
    sides: dict[Color, Player]


@dataclass
class _Table:
    number: int
    sides: dict[Color, Player]
    referee: Generator[Turn, str, Game]
    turn: Turn

    @property
    def team(self) -> Hashable:
        """Turns with the same can be asked together."""
        player = self.turn.player
        return id(player.own_policy() or player), type(player), self.turn.game.size


def play_game(black: Player, white: Player, start: Game | None = None) -> Game:
    """Play on from `start`, by default an empty 19×19 board, and count by its rules.

    An illegal move loses (`B+F` or `W+F`). After two passes the players name the dead stones. If
    they disagree they play on to capture them, and playouts then judge any that are left.
    """
    return next(play_together([Pairing(black, white, start or Game())])).game


def play_together(pairings: Iterable[Pairing]) -> Iterator[Played]:
    """`play_game` for each pairing, in the order in which they end.

    No game depends on the others. As many are under way as the first one's players can take.
    """
    waiting: Iterator[tuple[int, Pairing]] = enumerate(pairings)
    if (first := next(waiting, None)) is None:
        return
    waiting = itertools.chain([first], waiting)
    seated = first[1].black, first[1].white
    room = 1 if first[1].seed is None else min(player.games_at_once for player in seated)
    tables: list[_Table] = []
    while True:
        while len(tables) < room and (entry := next(waiting, None)):
            number, pairing = entry
            sides = _sides(pairing)
            referee = _referee(sides, pairing)
            tables.append(_Table(number, sides, referee, next(referee)))
        if not tables:
            return
        teams = defaultdict(list)
        for table in tables:
            teams[table.team].append(table)
        team = max(teams.values(), key=len)  # the others wait, and so their batch fills up
        player, game, *_ = team[0].turn
        with _blaming(game.turn):
            moves = player.choose_together([table.turn for table in team])
        for table, move in zip(team, moves, strict=True):
            try:
                table.turn = table.referee.send(move)
            except StopIteration as end:
                tables = [other for other in tables if other is not table]
                yield Played(table.number, end.value, table.sides)


def _sides(pairing: Pairing) -> dict[Color, Player]:
    black, white, _, seed, *_ = pairing
    if seed is not None:
        black, white = black.for_game(2 * seed), white.for_game(2 * seed + 1)
    return {Color.BLACK: black, Color.WHITE: white}


def _referee(sides: dict[Color, Player], pairing: Pairing) -> Generator[Turn, str, Game]:
    """Yields each turn, is sent the move, and returns the finished game."""
    start = pairing.start
    game = replace(start.under(start.scoring_rules, start.scoring_komi), ownership=None)
    board, limit = game.board(), len(game.moves) + _MOVES_PER_POINT * game.size**2
    disputed = None
    for cleanup in False, True:
        passes = 0
        while passes < 2 and len(game.moves) < limit:
            move = yield Turn(sides[game.turn], game, board, cleanup)
            if move == RESIGN and pairing.may_resign:
                return game.resigned(game.turn)
            try:
                board.push("pass" if move == RESIGN else move)
            except (IllegalMoveError, InvalidMoveError):
                return replace(game, result=f"{game.turn.opponent}+F")
            game = replace(game, moves=board.moves, to_play=None)
            passes = passes + 1 if game.moves[-1].point == game.size**2 else 0
        claims = []
        for color, player in ({Color.BLACK: pairing.judge} if pairing.judge else sides).items():
            with _blaming(color):
                claims.append(dead_stones(player, game))
        if claims[0] == claims[-1]:
            dead = claims[0]
            break
        disputed = disputed or game
    else:
        dead = find_dead_stones(board, bundled_playouts())
    if disputed and game.scoring_rules.scoring == "territory":
        # The further moves would cost points, so they only show which stones were dead.
        lost = disputed.board().stones * board.ownership(dead) < 0
        game, dead = disputed, np.flatnonzero(lost).tolist()
    owners = tuple(game.board().ownership(dead).ravel().tolist())
    return replace(game, result=game.count(dead).result, ownership=owners)


def random_opening(game: Game, moves: int, rng: np.random.Generator) -> Game:
    """`game` with legal moves on the third line or above, where the board has one."""
    size, margin = game.size, min(2, (game.size - 2) // 2)
    inner = np.arange(size * size).reshape(size, size)[
        margin : size - margin, margin : size - margin
    ]
    for _ in range(moves):
        free = inner[game.board().legal_mask()[inner]]
        game = game.play(to_vertex(int(rng.choice(free)), size) if len(free) else "pass")
    return game


@contextmanager
def _blaming(color: Color) -> Iterator[None]:
    try:
        yield
    except EngineError as error:
        raise PlayerFailure(str(error), color) from error
