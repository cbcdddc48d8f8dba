"""A policy as a player, alone or inside the tree search."""

import copy
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goformer.errors import GoformerError
from goformer.players.base import RESIGN, Player, Suggestion
from goformer.players.policy import PatternPolicy, Policy, bundled_playouts
from goformer.records import Game
from goformer.rules import Board, to_vertex
from goformer.search import PlayoutPolicy, SearchResult, TreeSearch
from goformer.search.endgame import playable_moves, read_endgame
from goformer.search.tree import Watcher

_LATE = 0.7  # games are seldom over before this many moves for each point of the board
_OWNERSHIP_PLAYOUTS, _PLAYOUTS_AT_ONCE = 192, 16
_TRUSTED_PLAYOUTS = 100  # a resignation needs at least this many


@dataclass(frozen=True, kw_only=True)
class PlayerOptions:
    """How a policy is played. Each is also an option of a PLAYER: `patterns,playouts=1000`.

    Attributes:
        playouts, seconds: limits on each move's search. With neither, there is no search.
        threads: playout threads.
        parallel: let playouts go on while the network evaluates batches of leaves.
        temperature: 0 plays the best move; 1 draws moves by their probability.
        top_k: draw only among this many best moves; `temperature` then defaults to 1.
        resign: resign when the win rate falls below this.
        exploration: the weight of the priors in the search.
    """

    playouts: int | None = None
    seconds: float | None = None
    threads: int = 1
    parallel: bool = False
    seed: int | None = None
    temperature: float | None = None
    top_k: int | None = None
    resign: float = 0.0
    exploration: float | None = None

    def __post_init__(self) -> None:
        bounds = {"playouts": (1, 10**8), "seconds": (0.001, 10**6), "threads": (1, 1024)}
        bounds |= {"seed": (0, 2**64), "temperature": (0, 1000), "top_k": (1, 10**6)}
        for name, (low, high) in (bounds | {"resign": (0, 1), "exploration": (0, 1000)}).items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise GoformerError(f"{name} must be from {low:,} to {high:,}, not {value}")


class ModelPlayer(Player):
    """Plays its policy's best legal move, or its search's, until there is nothing left to play.

    Args:
        playout_policy: judges endgames and scores the search's leaves; by default `patterns`.
    """

    def __init__(
        self,
        policy: Policy,
        options: PlayerOptions | None = None,
        playout_policy: PlayoutPolicy | None = None,
    ) -> None:
        self.policy, self.options = policy, options or PlayerOptions()
        self.board_size = policy.board_size
        self._is_patterns = playout_policy is None and isinstance(policy, PatternPolicy)
        own = policy.playout_policy if isinstance(policy, PatternPolicy) else None
        self._playouts = playout_policy or own or bundled_playouts()
        self._rng = np.random.default_rng(self.options.seed)

    def with_options(self, **changes: Any) -> "ModelPlayer":
        """A player with the same weights, and a search of its own."""
        twin = copy.copy(self)
        twin.options = replace(self.options, **changes)
        twin.reset()
        return twin

    def reset(self, seed: int | None = None) -> None:
        super().reset()
        seeds = [part for part in (self.options.seed, seed) if part is not None]
        self._rng = np.random.default_rng(seeds or None)

    def analyze(
        self, game: Game, playouts: int | None = None, seconds: float | None = None
    ) -> SearchResult:
        return self._tree(game).run(game, playouts, seconds)

    def suggest(self, game: Game) -> list[Suggestion]:
        if self._searches:
            result = self.analyze(game, self.options.playouts, self.options.seconds)
            return _suggestions(result, game.size)
        legal = game.board().legal_mask()
        chances = self._chances(game, legal)
        ranked = [point for point in np.argsort(-chances, kind="stable").tolist() if legal[point]]
        return [Suggestion(to_vertex(point, game.size), float(chances[point])) for point in ranked]

    def choose(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        cleanup: bool = False,
        watch: Watcher | None = None,
    ) -> str:
        board, options = game.board(), self.options
        deadline = time.monotonic() + (np.inf if seconds is None else seconds)
        ownership, win_rate = None, 0.5
        if self._searches:
            limit = min(filter(None, (options.seconds, seconds)), default=seconds)
            result = self._tree(game).run(
                game, options.playouts, limit, not self._temperature, watch
            )
            chances = np.zeros(game.size**2 + 1)
            for rank, candidate in enumerate(result.candidates, 1):
                chances[candidate.point] = candidate.visits + 0.01 / rank  # keeps their order
            if result.playouts >= _TRUSTED_PLAYOUTS:
                ownership, win_rate = result.ownership, result.win_rate
        else:
            chances = self._chances(game, board.legal_mask())

        is_late = len(game.moves) >= _LATE * game.size**2
        might_end = is_late or cleanup or game.passes > 0 or chances.argmax() == game.size**2
        # A stone between the two sides needs no playouts to show that the game goes on.
        is_plain = not (cleanup or game.passes or options.resign) and _contests(board, chances)
        if might_end and ownership is None and not is_plain:
            ownership, win_rate = self._estimate(board, game.scoring_komi, deadline)
        if win_rate < options.resign:
            return RESIGN
        allowed = board.legal_mask()[:-1]
        if might_end and ownership is not None:
            allowed = self._worth_playing(board, ownership, game.passes > 0, cleanup)
        if not allowed.any():
            return "pass"
        return to_vertex(self._pick(chances[:-1], allowed), game.size)

    def _worth_playing(
        self, board: Board, ownership: np.ndarray, after_pass: bool, cleanup: bool
    ) -> np.ndarray:
        endgame = read_endgame(board, ownership)
        if cleanup and not endgame.unsettled.any():
            return endgame.cleanup
        if after_pass or not (endgame.unsettled.any() or endgame.is_invaded):
            return endgame.unsettled
        # The game goes on, and the policy may see a threat that playouts miss.
        return playable_moves(board)[0]

    def _estimate(self, board: Board, komi: float, deadline: float) -> tuple[np.ndarray, float]:
        """Ownership, and the win rate of the side to move, from playouts alone."""
        batches = [self._playouts.run(board, _PLAYOUTS_AT_ONCE, self._rng)]
        while (
            len(batches) * _PLAYOUTS_AT_ONCE < _OWNERSHIP_PLAYOUTS and time.monotonic() < deadline
        ):
            batches.append(self._playouts.run(board, _PLAYOUTS_AT_ONCE, self._rng))
        results = np.concatenate([batch.results(komi) for batch in batches]) * board.turn.sign
        win_rate = (1 + results.mean()) / 2 if len(results) >= _TRUSTED_PLAYOUTS else 0.5
        return np.mean([batch.ownership for batch in batches], axis=0), win_rate

    @property
    def _searches(self) -> bool:
        return bool(self.options.playouts or self.options.seconds)

    @property
    def _temperature(self) -> float:
        if self.options.temperature is None:
            return 1.0 if self.options.top_k else 0.0
        return self.options.temperature

    def _pick(self, chances: np.ndarray, allowed: np.ndarray) -> int:
        points = self._rng.permutation(np.flatnonzero(allowed))  # so that ties fall at random
        points = points[np.argsort(-chances[points], kind="stable")][: self.options.top_k]
        if not self._temperature:
            return int(points[0])
        logits = np.log(chances[points] + 1e-300) / self._temperature
        return int(points[np.argmax(logits + self._rng.gumbel(size=len(points)))])

    def _chances(self, game: Game, legal: np.ndarray) -> np.ndarray:
        self.policy.check_size(game.size)
        chances = (self.policy.probabilities([game])[0] + 1e-300) * legal
        return chances / chances.sum()

    def _tree(self, game: Game) -> TreeSearch:
        self.policy.check_size(game.size)
        self._analyst = self._analyst or TreeSearch(
            self._playouts,
            priors=None if self._is_patterns else self.policy.probabilities,
            parallel=self.options.parallel,
            threads=self.options.threads,
            seed=self._rng,
            exploration=self.options.exploration,
        )
        return self._analyst


def _contests(board: Board, chances: np.ndarray) -> bool:
    """Whether the best move is a safe one in a region that touches both sides."""
    best = int(chances.argmax())
    if best == board.size**2 or board.ownership().flat[best]:
        return False
    return bool(playable_moves(board)[1][best])


def _suggestions(result: SearchResult, size: int) -> list[Suggestion]:
    total = sum(candidate.visits for candidate in result.candidates)
    found = []
    for candidate in result.candidates:
        line = tuple(to_vertex(point, size) for point in candidate.variation)
        win_rate = candidate.win_rate if candidate.visits else None
        found.append(
            Suggestion(line[0], candidate.visits / total, candidate.visits, win_rate, line)
        )
    return found
