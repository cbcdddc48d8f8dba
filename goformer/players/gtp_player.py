"""An outside GTP engine as a player."""

import json
import os
import random
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from goformer._support.process import LineProcess, find_program
from goformer.errors import EngineError, GoformerError
from goformer.players.base import RESIGN, Player, Suggestion, suggestions_of
from goformer.players.gtp_analysis import read_analysis
from goformer.records import Game
from goformer.rules import Color, Move, Rules, to_index, to_vertex
from goformer.rules.rule_sets import to_katago
from goformer.search import Evaluation, Judgement, SearchResult
from goformer.search.results import Watcher

_ANALYSIS_SECONDS = 1.0


class GtpPlayer(Player):
    """Runs `command` without a shell. `{seed}` in it becomes a new number for each game.

    A crash, or no answer within `timeout` seconds, raises `EngineError`; the next call starts the
    engine again. An engine with `kata-analyze` or `lz-analyze` suggests and judges by analysing for
    `seconds`. `lz-analyze` gives no lead, which then comes from playouts.
    """

    def __init__(
        self, command: str, timeout: float = 600, seconds: float = _ANALYSIS_SECONDS
    ) -> None:
        try:
            program, *self._arguments = split_command(command, is_windows=os.name == "nt")
        except ValueError:
            raise GoformerError(f"gtp:{command} is not a command line") from None
        self._program, self._timeout = find_program(program), timeout
        self._seconds = seconds
        self._process: LineProcess | None = None
        self._known: Game | None = None  # what is on the engine's board
        self._seed = random.randrange(1, 2**31)

    def send(self, command: str) -> str:
        """The engine's answer to one GTP command."""
        with self._running() as process:
            process.send(command)
            return self._rest_of(command, process.receive_until(_is_answer))

    def suggest(self, game: Game) -> list[Suggestion]:
        if result := self._analysis(game):
            return suggestions_of(result, game.size)
        move = self.choose(game)
        return [Suggestion("pass" if move == RESIGN else move, 1.0)]

    def judge(self, game: Game) -> Judgement:
        result = self._analysis(game)
        return self._judgement(game, result) if result else super().judge(game)

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        results = [result for game in games if (result := self._analysis(game))]
        if not games or len(results) < len(games):
            return super().evaluate(games)
        chances = [result.shares(games[0].size) for result in results]
        return Evaluation.of(chances, list(map(self._judgement, games, results)))

    def choose(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        cleanup: bool = False,
        watch: Watcher | None = None,
    ) -> str:
        """The engine keeps its own time, and its move is not checked here."""
        game = self._show(game)
        can_clean = cleanup and self._knows("kgs-genmove_cleanup")
        move = self.send(f"{'kgs-genmove_cleanup' if can_clean else 'genmove'} {game.turn}")
        try:
            point = to_index(move, game.size)
        except GoformerError:
            self._known = None
            return RESIGN if move.lower() == RESIGN else move
        self._known = replace(game, moves=(*game.moves, Move(game.turn, point)), to_play=None)
        return to_vertex(point, game.size)

    def dead_stones(self, game: Game) -> list[int]:
        if not self._knows("final_status_list"):
            return super().dead_stones(game)
        self._show(game)
        answer = self.send("final_status_list dead")
        try:
            return sorted(to_index(vertex, game.size) for vertex in answer.split())
        except GoformerError as error:
            raise EngineError(f"{self._program} listed a dead stone wrongly: {error}") from None

    def reset(self, seed: int | None = None) -> None:
        super().reset()
        self._known = None
        self._seed = random.Random(seed).randrange(1, 2**31)
        if any("{seed}" in word for word in self._arguments):
            self.close()

    def close(self) -> None:
        if self._process:
            self._process.close()
        self._process = self._known = None

    def _knows(self, command: str) -> bool:
        return self.send(f"known_command {command}") == "true"

    @contextmanager
    def _running(self) -> Iterator[LineProcess]:
        if not self._process:
            arguments = [word.replace("{seed}", str(self._seed)) for word in self._arguments]
            self._process = LineProcess([self._program, *arguments], self._timeout)
        try:
            yield self._process
        except _Refusal:
            self._known = None
            raise
        except EngineError:
            self.close()
            raise

    def _rest_of(self, command: str, first: str) -> str:
        """The answer that begins with the line `first`."""
        assert self._process
        answer = first
        while line := self._process.receive().strip():
            answer += f"\n{line}"
        if answer.startswith("?"):
            name = os.path.basename(self._program)
            raise _Refusal(f"{name} refused `{command}`: {' '.join(answer[1:].split())}")
        return answer[1:].strip()

    def _analysis(self, game: Game) -> SearchResult | None:
        name = next(filter(self._knows, ("kata-analyze", "lz-analyze")), None)
        if not name:
            return None
        game = self._show(game)
        command = f"{name} {game.turn} 10" + " ownership true rootInfo true" * (name[0] == "k")
        with self._running() as process:
            process.send(command)
            if (first := process.receive_until(_is_answer)).startswith("?"):
                self._rest_of(command, first)
            deadline = time.monotonic() + self._seconds
            first = process.receive_until(lambda line: not line or "info " in line)
            if not first:  # it has nothing to say about a finished game
                return None
            time.sleep(max(deadline - time.monotonic(), 0))
            process.send("protocol_version")  # any command ends an analysis
            lines = self._rest_of(command, f"={first}").splitlines()
            self._rest_of("protocol_version", process.receive_until(_is_answer))
        last = next(line for line in reversed(lines) if "info " in line)
        try:
            return read_analysis(last, game, in_basis_points=name == "lz-analyze")
        except (ValueError, LookupError):
            raise EngineError(f"{self._program} answered {name} with {last[:80]!r}") from None

    def _judgement(self, game: Game, result: SearchResult) -> Judgement:
        judged = replace(result.judgement(game.turn), stones=game.board().stones)
        if result.candidates[0].lead is None:
            return replace(judged, black_lead=super().judge(game).black_lead)
        return judged

    def _show(self, game: Game) -> Game:
        """Bring the engine's board to `game`, by the moves that it lacks where that will do."""
        game, known = _with_handicap_set_up(game.flattened()), self._known  # GTP knows no edits
        if not (known and game.continues(known) and _told(game) == _told(known)):
            known = self._set_up(game)
        for color, point in game.moves[len(known.moves) :]:
            self.send(f"play {color} {to_vertex(point, game.size)}")
        self._known = game
        return game

    def _set_up(self, game: Game) -> Game:
        commands = [f"boardsize {game.size}", "clear_board", f"komi {game.scoring_komi:g}"]
        rules, handicap = _told(game)
        if self._knows("kata-set-rules"):
            commands.append(f"kata-set-rules {json.dumps(to_katago(rules))}")
        black, white = (
            [to_vertex(point, game.size) for point in points]
            for points in (game.setup_black, game.setup_white)
        )
        stones = [*(f"B {at}" for at in black), *(f"W {at}" for at in white)]
        if handicap >= 2 and self._knows("set_free_handicap"):  # so that it compensates White
            commands.append(f"set_free_handicap {' '.join(black)}")
        elif stones and self._knows("set_position"):
            commands.append(f"set_position {' '.join(stones)}")
        else:
            commands += [f"play {stone}" for stone in stones]
        for command in commands:
            self.send(command)
        return game.upto(0)


class _Refusal(EngineError):
    """The engine said no, and is still running."""


def _with_handicap_set_up(game: Game) -> Game:
    """Engines differ on whether Black's first moves in a row are a handicap."""
    if game.setup_black or not game.handicap:
        return game
    stones, moves = game.moves[: game.handicap], game.moves[game.handicap :]
    points = tuple(sorted(point for _, point in stones))
    return replace(game, setup_black=points, moves=moves, to_play=game.turn)


def _told(game: Game) -> tuple[Rules, int]:
    """The rules and the handicap by which an engine counts as we do.

    KataGo takes any black stones that come before White's first for a handicap.
    """
    rules, _, handicap, _ = game.terms
    opening = takewhile(lambda move: move.color == Color.BLACK, game.moves)
    if not handicap and not game.setup_white and len([*game.setup_black, *opening]) >= 2:
        rules = replace(rules, handicap_bonus="0")
    return rules, handicap


def split_command(command: str, is_windows: bool) -> list[str]:
    """On Windows, a backslash and an apostrophe are part of a path."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if is_windows:
        words.escape, words.quotes = "", '"'
    return list(words)


def _is_answer(line: str) -> bool:
    return line.startswith(("=", "?"))
