"""The one interface of everything that plays."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from goformer.errors import GoformerError
from goformer.models.patterns.loading import bundled_playouts
from goformer.models.policy import Policy
from goformer.players.options import PlayerOptions
from goformer.records import Game
from goformer.rules import Board, pass_index, to_index, to_vertex
from goformer.search import SearchResult, TreeSearch
from goformer.search.endgame import find_dead_stones
from goformer.search.judgement import Evaluation, Evaluator, Judgement
from goformer.search.playouts import judge_by_playouts
from goformer.search.results import Watcher

RESIGN = "resign"
DEFAULT_PLAYER = "darkforest-plus"  # wherever a player or a judge is needed and none is named
STRONGER_JUDGE = "katago-b10c128"
JUDGING_PLAYOUTS = 400
_PLAYOUTS_A_STEP = 250


@dataclass(frozen=True)
class Suggestion:
    """A legal move. After a search, `probability` is its share of the visits."""

    move: str  # a vertex, or "pass"
    probability: float
    visits: int | None = None
    win_rate: float | None = None  # for the side to move
    variation: tuple[str, ...] = ()
    lead: float | None = None  # for the side to move, in points


class Turn(NamedTuple):
    """A player is to move in one of many games. `board` is that of `game`."""

    player: "Player"
    game: Game
    board: Board
    cleanup: bool = False


def suggestions_of(result: SearchResult, size: int) -> list[Suggestion]:
    total = sum(move.visits for move in result.candidates)
    priors = sum(move.prior for move in result.candidates)
    found = []
    for move in result.candidates:
        line = tuple(to_vertex(point, size) for point in move.variation)
        share = move.visits / total if total else move.prior / priors
        win_rate, lead = (move.win_rate, move.lead) if move.visits else (None, None)
        found.append(Suggestion(line[0], share, move.visits, win_rate, line, lead))
    return found


class Player(ABC):
    """A player is handed the whole game each time, so it can be asked about any position.

    >>> from goformer import Game, load_player
    >>> with load_player("patterns,playouts=200") as player:
    ...     game = Game(size=9)
    ...     game = game.play(player.choose(game))
    """

    board_size: int | None = None
    """The only size that the player knows, or `None` if it plays on all."""

    games_at_once: int = 1
    """How many games are best played side by side: see `for_game` and `choose_together`."""

    _analyst: TreeSearch | None = None

    @abstractmethod
    def suggest(self, game: Game) -> list[Suggestion]:
        """Legal moves with probabilities, best first."""

    def choose(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        cleanup: bool = False,
        watch: Watcher | None = None,
    ) -> str:
        """The move to play: a vertex, `"pass"` or `"resign"`.

        Args:
            seconds: the most time that the move may take.
            cleanup: do not pass while the opponent has dead stones on the board.
            watch: called with the state of the search, if there is one, while it runs.
        """
        return self.suggest(game)[0].move

    def judge(self, game: Game) -> Judgement:
        """Who is winning: by a network's heads if the player has them, and else by playouts.

        Unless a clock limits a search, the same position always gets the same answer.
        """
        judged = judge_by_playouts(game, bundled_playouts(), JUDGING_PLAYOUTS)
        return replace(judged, stones=game.board().stones)

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        """Move probabilities and judgements for positions of one size; batched, where that pays."""
        if not games:
            return Evaluation.of([], [])
        chances, judged = np.zeros((len(games), pass_index(games[0].size) + 1)), []
        for game, row in zip(games, chances, strict=True):
            for suggestion in self.suggest(game):
                row[to_index(suggestion.move, game.size)] = suggestion.probability
            judged.append(self.judge(game))
        return Evaluation.of(list(chances), judged)

    def analyze(
        self, game: Game, playouts: int | None = None, seconds: float | None = None
    ) -> SearchResult:
        """Search the position; `playouts` are visits in PUCT. Asking again goes deeper."""
        self._analyst = self._analyst or TreeSearch(bundled_playouts())
        return self._analyst.run(game, playouts, seconds)

    def analyze_in_steps(
        self, game: Game, playouts: int | None, seconds: float | None, proceed: Callable[[], None]
    ) -> SearchResult:
        """`analyze`, which calls `proceed` now and then. That may raise to stop the search."""
        left, deadline = playouts or math.inf, time.monotonic() + (seconds or math.inf)
        while True:
            proceed()
            result = self.analyze(game, int(min(self._search_step, left)))
            left -= self._search_step
            if left <= 0 or time.monotonic() >= deadline:
                return result

    @property
    def _search_step(self) -> int:
        return _PLAYOUTS_A_STEP

    def dead_stones(self, game: Game) -> list[int]:
        """The indices of the stones that the player takes to be dead."""
        if not game.scoring_rules.removes_dead:
            return []
        return find_dead_stones(game.board(), bundled_playouts())

    def own_policy(self) -> Policy | None:
        """The policy that the player is built on, if it has one."""
        return None

    def plain_policy(self) -> Policy | None:
        """`own_policy`, if the player ranks moves by that alone, with no search."""
        return None

    def network_evaluator(self) -> Evaluator | None:
        """One look at positions, with no search, by the player's network if that judges."""
        return None

    def player_options(self) -> PlayerOptions | None:
        """Those that `with_options` can change; `None` if the player takes none."""
        return None

    def with_options(self, **changes: Any) -> "Player":
        """A player with the same weights, and a search of its own."""
        raise GoformerError(f"a {type(self).__name__} takes no options")

    def for_game(self, seed: int) -> "Player":
        """The player of a new game: this one, or a copy if `games_at_once` is more than one."""
        self.reset(seed)
        return self

    def choose_together(self, turns: Sequence[Turn]) -> list[str]:
        """`choose` in games of one size, whose players are of this one's class and policy."""
        return [turn.player.choose(turn.game, cleanup=turn.cleanup) for turn in turns]

    def reset(self, seed: int | None = None) -> None:
        """Forget the last game, and draw the next one's random choices from `seed`."""
        self._analyst = None

    def close(self) -> None:
        self._analyst = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
