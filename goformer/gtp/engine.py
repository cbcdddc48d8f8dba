"""Any player as a GTP 2 engine."""

import inspect
import itertools
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TextIO

import numpy as np

from goformer import __version__
from goformer.errors import GoformerError, IllegalMoveError, InvalidMoveError
from goformer.gtp import analysis
from goformer.gtp.clock import Clock
from goformer.gtp.protocol import CommandError, Connection, integer, real
from goformer.players import RESIGN, Player
from goformer.records import Game, read_games
from goformer.records.game import DEFAULT_KOMI, result_of
from goformer.rules import Color, Move, handicap_points, to_index, to_vertex
from goformer.rules.coordinates import MAX_SIZE, MIN_SIZE
from goformer.rules.handicap import free_handicap_points, max_handicap
from goformer.search import SearchResult
from goformer.search.endgame import stones_in_seki

_SLICE = 0.05  # seconds of analysis between looks at the input
_HYPHENATED = re.compile("^(kgs|lz)_")


def serve_gtp(player: Player, lines: Iterable[str], output: TextIO) -> None:
    """Answer the commands in `lines` until `quit` or their end."""
    _warm_up(player)
    connection = Connection(lines, output)
    engine = _Engine(player, connection)
    while command := connection.next_command():
        try:
            connection.respond(engine.run(command.name, command.arguments))
        except (CommandError, GoformerError) as error:
            connection.respond(" ".join(str(error).split()), success=False)
        except OSError:
            raise
        except Exception as error:  # a fault of ours should not forfeit the game
            traceback.print_exc(file=sys.stderr)
            connection.respond(f"internal error: {type(error).__name__}", success=False)
        if command.name == "quit":
            return


def _warm_up(player: Player) -> None:
    """Compile and load everything before any clock runs."""
    game = Game(size=player.board_size or 5).play("pass")
    player.choose(game, seconds=0.01)
    player.analyze(game.play("A1"), playouts=50)
    player.analyze(game.play("A1", "pass"), playouts=2)
    player.reset()


def _color(word: str) -> Color:
    try:
        return Color(word)
    except GoformerError:
        raise CommandError("syntax error") from None


class _Engine:
    """Each `gtp_` method is a command, and takes that command's words as its arguments."""

    def __init__(self, player: Player, connection: Connection) -> None:
        self._player, self._connection = player, connection
        self._game = Game(size=player.board_size or MAX_SIZE, komi=DEFAULT_KOMI)
        self._time_settings: Clock | None = None
        self._clocks: dict[Color, Clock] = {}
        self._commands: dict[str, Callable[..., str | None]] = {
            _HYPHENATED.sub(r"\1-", name.removeprefix("gtp_")): getattr(self, name)
            for name in dir(self)
            if name.startswith("gtp_")
        }

    def run(self, name: str, arguments: list[str]) -> str:
        if name not in self._commands:
            raise CommandError("unknown command")
        try:
            inspect.signature(self._commands[name]).bind(*arguments)
        except TypeError:
            raise CommandError("syntax error") from None
        return self._commands[name](*arguments) or ""

    # Administration

    def gtp_protocol_version(self) -> str:
        return "2"

    def gtp_name(self) -> str:
        return "goformer"

    def gtp_version(self) -> str:
        return __version__

    def gtp_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def gtp_list_commands(self) -> str:
        return "\n".join(self._commands)

    def gtp_quit(self, *_: str) -> None:
        pass

    # Setting up

    def gtp_boardsize(self, size: str) -> None:
        self._game = replace(self._game, size=self._accepted(integer(size)))
        self.gtp_clear_board()

    def gtp_clear_board(self) -> None:
        self._game = Game(size=self._game.size, komi=self._game.komi)
        self._set_time(self._time_settings)
        self._player.reset()

    def gtp_komi(self, komi: str) -> None:
        self._game = replace(self._game, komi=real(komi))

    def gtp_fixed_handicap(self, stones: str) -> str:
        if not 2 <= integer(stones) <= max_handicap(self._game.size):
            raise CommandError("invalid number of stones")
        return self._set_handicap(handicap_points(self._game.size, integer(stones)))

    def gtp_place_free_handicap(self, stones: str) -> str:
        if not 2 <= integer(stones) < self._game.size**2:
            raise CommandError("invalid number of stones")
        return self._set_handicap(free_handicap_points(self._game.size, integer(stones)))

    def gtp_set_free_handicap(self, *vertices: str) -> None:
        area = self._game.size**2
        try:
            points = {to_index(vertex, self._game.size) for vertex in vertices}
        except InvalidMoveError:
            raise CommandError("bad vertex list") from None
        if area in points or not 2 <= len(points) == len(vertices) < area:
            raise CommandError("bad vertex list")
        self._set_handicap(list(points))

    def gtp_loadsgf(self, path: str, move_number: str | None = None) -> None:
        try:
            game = next(read_games(f"./{path}" if path == "-" else path))
        except (GoformerError, StopIteration) as error:
            raise CommandError(f"cannot load file: {error}") from None
        self._accepted(game.size)
        before = len(game.moves) if move_number is None else max(integer(move_number) - 1, 0)
        komi = self._game.komi if game.komi is None else game.komi
        self._game = replace(game.upto(min(before, len(game.moves))), komi=komi)

    def _accepted(self, size: int) -> int:
        if not MIN_SIZE <= size <= MAX_SIZE or self._player.board_size not in (None, size):
            raise CommandError("unacceptable size")
        return size

    def _set_handicap(self, points: list[int]) -> str:
        game = self._game
        if game.board().stones.any():
            raise CommandError("board not empty")
        self._game = Game(size=game.size, komi=game.komi, setup_black=tuple(sorted(points)))
        return self._vertices(points)

    # Playing

    def gtp_play(self, color: str, vertex: str) -> None:
        """Superko is left to the controller, whose rules may allow a repetition."""
        side = _color(color)
        if not re.fullmatch(r"(?i)pass|[a-hj-z][0-9]{1,2}", vertex):
            raise CommandError("syntax error")
        try:
            move = Move(side, to_index(vertex, self._game.size))
            game = replace(self._game, moves=(*self._game.moves, move), to_play=None)
            game.board()
        except (IllegalMoveError, InvalidMoveError):
            raise CommandError("illegal move") from None
        self._game = game

    def gtp_undo(self) -> None:
        if not self._game.moves:
            raise CommandError("cannot undo")
        self._game = self._game.upto(len(self._game.moves) - 1)

    def gtp_genmove(self, color: str) -> str:
        return self._generate(_color(color))

    def gtp_kgs_genmove_cleanup(self, color: str) -> str:
        return self._generate(_color(color), cleanup=True)

    def gtp_reg_genmove(self, color: str) -> str:
        return self._player.choose(self._position(_color(color)))

    def gtp_showboard(self) -> str:
        return f"\n{self._game.board()}"

    def _generate(
        self,
        color: Color,
        cleanup: bool = False,
        watch: Callable[[SearchResult], None] | None = None,
    ) -> str:
        started, game, clock = time.monotonic(), self._position(color), self._clocks.get(color)
        seconds = clock.allowance(int((game.board().stones == 0).sum())) if clock else None
        move = self._player.choose(game, seconds=seconds, cleanup=cleanup, watch=watch)
        if move != RESIGN:
            self.gtp_play(color, move)
        if clock:
            clock.spend(time.monotonic() - started)
        return move

    def _position(self, turn: Color | None = None) -> Game:
        """The game as players know it: Black's first stones in a row are a handicap."""
        game = replace(self._game, to_play=turn or self._game.turn)
        stones = list(itertools.takewhile(lambda move: move.color == Color.BLACK, game.moves))
        points = sorted(point for _, point in stones)
        if len(points) < 2 or game.size**2 in points or game.setup_black or game.setup_white:
            return game
        return replace(game, setup_black=tuple(points), moves=game.moves[len(points) :])

    # Time

    def gtp_time_settings(self, main: str, period: str, stones: str) -> None:
        clock = Clock(real(main), real(period), integer(stones) if real(period) else 0)
        is_unlimited = not clock.stones and (clock.period > 0 or clock.main == 0)
        self._set_time(None if is_unlimited else clock)

    def gtp_kgs_time_settings(self, system: str, *numbers: str) -> None:
        match system, numbers:
            case "none", _:
                self._set_time(None)
            case "absolute", (main,):
                self._set_time(Clock(real(main)))
            case "canadian", (main, period, stones):
                self.gtp_time_settings(main, period, stones)
            case "byoyomi", (main, period, periods):
                count = integer(periods) if real(period) else 0
                self._set_time(Clock(real(main), real(period), min(count, 1), count))
            case _:
                raise CommandError("syntax error")

    def gtp_time_left(self, color: str, seconds: str, count: str) -> None:
        side, left, stones = _color(color), real(seconds), integer(count)
        if side not in self._clocks and left > 0:  # some controllers send no settings
            self._clocks[side] = Clock(0, left, stones) if stones else Clock(left)
        if side in self._clocks:
            self._clocks[side].set(left, stones)

    def _set_time(self, settings: Clock | None) -> None:
        self._time_settings = settings
        self._clocks = {color: replace(settings) for color in Color} if settings else {}

    # Counting

    def gtp_final_score(self) -> str:
        dead = self._player.dead_stones(self._position())
        return result_of(self._game.board().score(self._game.scoring_komi, dead))

    def gtp_final_status_list(self, status: str) -> str:
        if status not in ("alive", "dead", "seki"):
            raise CommandError("syntax error")
        board, dead = self._game.board(), self._player.dead_stones(self._position())
        seki = stones_in_seki(board, dead)
        alive = set(np.flatnonzero(board.stones).tolist()) - {*dead, *seki}
        chosen = {"alive": alive, "dead": dead, "seki": seki}[status]
        return "\n".join(map(self._vertices, sorted({tuple(board.chain(p)) for p in chosen})))

    def _vertices(self, points: Iterable[int]) -> str:
        return " ".join(to_vertex(point, self._game.size) for point in points)

    # Analysis

    def gtp_lz_analyze(self, *words: str) -> None:
        color, interval = analysis.parse_arguments(list(words))
        game, report = self._position(color), self._reporter(interval)
        self._connection.stream()
        while not self._connection.has_input():
            report(self._player.analyze(game, seconds=min(interval, _SLICE)))

    def gtp_lz_genmove_analyze(self, *words: str) -> str:
        color, interval = analysis.parse_arguments(list(words))
        results: list[SearchResult] = []
        report, color = self._reporter(interval), color or self._game.turn

        def watch(result: SearchResult) -> None:
            results[:] = [result]
            report(result)

        game = self._position(color)
        self._connection.stream()
        move = self._generate(color, watch=watch)
        if not results and not self._clocks:  # a player without search has shown nothing
            results.append(self._player.analyze(game, playouts=100))
        for last in results:
            self._connection.stream(analysis.info_line(last, game.size))
        return f"play {move}"

    def _reporter(self, interval: float) -> Callable[[SearchResult], None]:
        due = time.monotonic() + interval

        def report(result: SearchResult) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + interval
                self._connection.stream(analysis.info_line(result, self._game.size))

        return report
