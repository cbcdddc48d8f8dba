"""The commands of GTP 2, and those of KGS, Leela Zero and KataGo that GUIs use."""

import inspect
import json
import math
import os
import re
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from goformer import __version__
from goformer.errors import GoformerError, IllegalMoveError, InvalidMoveError
from goformer.gtp import analysis
from goformer.gtp.clock import Clock
from goformer.gtp.protocol import CommandError, Connection, integer, real
from goformer.gtp.suicide import without_suicides
from goformer.players import RESIGN, Player
from goformer.players.ending import FinalCount, final_count
from goformer.records import Game, read_games
from goformer.records.terms import DEFAULT_KOMI
from goformer.rules import Color, Move, Rules, handicap_points, to_index, to_vertex
from goformer.rules.coordinates import MAX_SIZE, MIN_SIZE
from goformer.rules.handicap import free_handicap_points, max_handicap
from goformer.rules.rule_sets import from_katago, to_katago
from goformer.search import SearchResult
from goformer.search.endgame import stones_in_seki

_SLICE = 0.05  # seconds of analysis between looks at the input
_LEAST_FOR_LIZZIE = 15
_TIME_SYSTEMS = "none absolute byoyomi canadian fischer fischer-capped"
_HYPHENATED = re.compile("^(kata_[gs]et|kata|kgs|lz)_")


def _color(word: str) -> Color:
    try:
        return Color(word)
    except GoformerError:
        raise CommandError("syntax error") from None


def _limit(word: str) -> float:
    """KataGo writes no limit as a negative number."""
    return math.inf if real(word) < 0 else real(word)


class Engine:
    """Each `gtp_` method is a command, and takes that command's words as its arguments."""

    def __init__(self, connection: Connection, rules: Rules | None, name: str) -> None:
        self._player: Player
        self._connection, self._rules, self._name = connection, rules, " ".join(name.split())
        self._komi = DEFAULT_KOMI
        self._game = Game(komi=self._komi, rules=rules)
        self._record: Game | None = None  # the last that was loaded
        self._time_settings: Clock | None = None
        self._clocks: dict[Color, Clock] = {}
        self._commands: dict[str, Callable[..., str | None]] = {
            _HYPHENATED.sub(lambda start: start[0].replace("_", "-"), name[4:]): getattr(self, name)
            for name in dir(self)
            if name.startswith("gtp_")
        }

    def seat(self, player: Player) -> None:
        """Before any command but those by which the engine introduces itself."""
        if not hasattr(self, "_player"):
            self._player = player
            self._game = replace(self._game, size=player.board_size or MAX_SIZE)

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
        return self._name

    def gtp_version(self) -> str:
        """Lizzie reads the first word as a version of Leela Zero, and objects to an early one."""
        if int(__version__.split(".")[1]) >= _LEAST_FOR_LIZZIE:
            return __version__
        return f"0.{_LEAST_FOR_LIZZIE} (goformer {__version__})"

    def gtp_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def gtp_list_commands(self) -> str:
        return "\n".join(self._commands)

    def gtp_quit(self, *_: str) -> None:
        pass

    # Setting up

    def gtp_boardsize(self, size: str) -> None:
        self._game = Game(size=self._accepted(integer(size)))
        self.gtp_clear_board()

    def gtp_clear_board(self) -> None:
        self._game = Game(size=self._game.size, komi=self._komi, rules=self._rules)
        self._set_time(self._time_settings)
        self._player.reset()

    def gtp_kgs_game_over(self) -> None:
        self._player.reset()

    def gtp_komi(self, komi: str) -> None:
        self._komi = real(komi)
        self._game = self._game.under(komi=self._komi)

    def gtp_kgs_rules(self, name: str) -> None:
        self.gtp_kata_set_rules(name)

    def gtp_kata_set_rules(self, first: str, *more: str) -> None:
        text = " ".join([first, *more])
        try:
            self._rules = from_katago(json.loads(text)) if text[0] == "{" else Rules.named(text)
        except json.JSONDecodeError:
            raise CommandError("syntax error") from None
        game = replace(self._game, rules=self._rules)
        game.board()  # an earlier suicide may now be illegal
        self._game = game

    def gtp_kata_get_rules(self) -> str:
        return json.dumps(to_katago(self._game.scoring_rules), separators=(",", ":"))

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

    def gtp_loadsgf(self, first: str, *more: str) -> None:
        """GTP has no quoting, so all words but a last number are the path."""
        path, number = " ".join([first, *more]), None
        if more and more[-1].isdecimal() and not os.path.exists(path):
            path, number = " ".join([first, *more[:-1]]), integer(more[-1])
        path = path if os.path.exists(path) else path.strip('"')
        try:
            game = next(read_games(f"./{path}" if path == "-" else path), None)
        except GoformerError as error:
            raise CommandError(f"cannot load file: {error}") from None
        if game is None:
            raise CommandError(f"cannot load file: {path} holds no game record")
        self._accepted(game.size)
        before = len(game.moves) if number is None else min(max(number - 1, 0), len(game.moves))
        self._record = game
        self._game = game.upto(before).under(game.rules or self._rules)
        self._komi = self._komi if game.komi is None else game.komi

    def _accepted(self, size: int) -> int:
        if not MIN_SIZE <= size <= MAX_SIZE or self._player.board_size not in (None, size):
            raise CommandError("unacceptable size")
        return size

    def _set_handicap(self, points: list[int]) -> str:
        game = self._game
        if self._position().board().stones.any():
            raise CommandError("board not empty")
        rules, komi = game.rules or self._rules, self._komi
        self._game = Game(size=game.size, komi=komi, rules=rules, setup_black=tuple(sorted(points)))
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
            without_suicides(game)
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
        return f"\n{self._position().board()}"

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
        return without_suicides(replace(self._game, to_play=turn or self._game.turn))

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

    def gtp_kata_time_settings(self, system: str, *numbers: str) -> None:
        match system, numbers:
            case "fischer", (main, increment):
                self._set_time(Clock(real(main), increment=real(increment)))
            case "fischer-capped", (main, increment, cap, longest):
                clock = Clock(real(main), increment=real(increment))
                self._set_time(replace(clock, cap=_limit(cap), longest_move=_limit(longest)))
            case _:
                self.gtp_kgs_time_settings(system, *numbers)

    def gtp_kata_list_time_settings(self) -> str:
        return _TIME_SYSTEMS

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
        return self._final_count().count.result

    def gtp_final_status_list(self, status: str) -> str:
        if status not in ("alive", "dead", "seki"):
            raise CommandError("syntax error")
        board, dead = self._position().board(), self._final_count().dead
        seki = stones_in_seki(board, dead)
        alive = set(np.flatnonzero(board.stones).tolist()) - {*dead, *seki}
        chosen = {"alive": alive, "dead": dead, "seki": seki}[status]
        return "\n".join(map(self._vertices, sorted({tuple(board.chain(p)) for p in chosen})))

    def _final_count(self) -> FinalCount:
        """As `goformer count` makes it, to which a loaded record's result is a hint."""
        game, record = self._position(), self._record
        if record and record.moves == game.moves and game.continues(record):
            game = replace(game, result=record.result)
        return final_count(self._player, game)

    def _vertices(self, points: Iterable[int]) -> str:
        return " ".join(to_vertex(point, self._game.size) for point in points)

    # Analysis

    def gtp_lz_analyze(self, *words: str) -> None:
        self._analyze(analysis.read_request(list(words), self._game.size, is_katago=False))

    def gtp_kata_analyze(self, *words: str) -> None:
        self._analyze(analysis.read_request(list(words), self._game.size, is_katago=True))

    def gtp_lz_genmove_analyze(self, *words: str) -> str:
        return self._play(analysis.read_request(list(words), self._game.size, is_katago=False))

    def gtp_kata_genmove_analyze(self, *words: str) -> str:
        return self._play(analysis.read_request(list(words), self._game.size, is_katago=True))

    def _analyze(self, request: analysis.Request) -> None:
        game, player = self._position(request.color), self._player
        if request.bans and "bans" not in inspect.signature(player.analyze).parameters:
            raise CommandError("this player cannot avoid moves")
        bans: dict[str, Any] = {"bans": request.bans} if request.bans else {}
        report = self._reporter(request, game)
        self._connection.stream()
        while not self._connection.has_input():
            result = player.analyze(game, seconds=min(request.seconds, _SLICE), **bans)
            report(result)
            if not result.playouts:  # the tree is full
                time.sleep(_SLICE)

    def _play(self, request: analysis.Request) -> str:
        if request.bans:
            raise CommandError("avoid and allow are for analysis alone")
        game = self._position(request.color)
        results: list[SearchResult] = []
        report = self._reporter(request, game)

        def watch(result: SearchResult) -> None:
            results[:] = [result]
            report(result)

        self._connection.stream()
        move = self._generate(game.turn, watch=watch)
        if not results and not self._clocks:  # a player without search has shown nothing
            results.append(self._player.analyze(game, playouts=100))
        for last in results:
            if move != RESIGN:
                last = analysis.led_by(to_index(move, game.size), last)
            self._connection.stream(analysis.info_line(last, game.size, request, game.turn))
        return f"play {move}"

    def _reporter(self, request: analysis.Request, game: Game) -> Callable[[SearchResult], None]:
        due = time.monotonic() + request.seconds

        def report(result: SearchResult) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + request.seconds
                self._connection.stream(analysis.info_line(result, game.size, request, game.turn))

        return report
