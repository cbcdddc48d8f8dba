"""A policy as a player, alone or inside a tree search."""

import copy
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from goformer.models.judging_policy import JudgingPolicy
from goformer.models.patterns.loading import bundled_playouts
from goformer.models.patterns.policy import PatternPolicy
from goformer.models.policy import Policy, among_legal, ranked_moves
from goformer.players import ending
from goformer.players.base import JUDGING_PLAYOUTS, RESIGN, Player, Suggestion, Turn, suggestions_of
from goformer.players.levels import LEVELS
from goformer.players.options import PlayerOptions
from goformer.records import Game
from goformer.rules import Board, to_vertex
from goformer.search import PlayoutPolicy, SearchResult, TreeSearch
from goformer.search.endgame import dead_by_ownership
from goformer.search.judgement import Evaluation, Evaluator, Judgement
from goformer.search.playouts import judge_by_playouts
from goformer.search.puct import Ban, PuctSearch
from goformer.search.results import Watcher
from goformer.search.settling import Fates

_OWNERSHIP_PLAYOUTS, _PLAYOUTS_AT_ONCE = 192, 16
_VISITS_A_STEP = 16
_TRUSTED_PLAYOUTS = 100  # a resignation needs at least this many


class Thought(NamedTuple):
    """What a player makes of its turn. The rest is `None` until something has judged it."""

    chances: np.ndarray  # by index; zero for illegal moves
    win_rate: float | None = None  # for the side to move
    ownership: np.ndarray | None = None


class ModelPlayer(Player):
    """Plays its policy's best legal move, or its search's, until there is nothing left to play.

    A policy that can judge also decides when to resign and to pass, and which stones are dead.

    Args:
        playout_policy: does that for other policies, and scores UCT's leaves; by default
            `patterns`.
    """

    def __init__(
        self,
        policy: Policy,
        options: PlayerOptions | None = None,
        playout_policy: PlayoutPolicy | None = None,
    ) -> None:
        self.policy, self.options = policy, options or PlayerOptions()
        self.board_size = policy.board_size
        self._heads = policy if isinstance(policy, JudgingPolicy) else None
        self._is_patterns = playout_policy is None and isinstance(policy, PatternPolicy)
        own = policy.playout_policy if isinstance(policy, PatternPolicy) else None
        self._playouts = playout_policy or own or bundled_playouts()
        self._rng = np.random.default_rng(self.options.seed)
        self._puct: PuctSearch | None = None

    @property
    def games_at_once(self) -> int:  # type: ignore[override]
        is_plain = type(self).choose is ModelPlayer.choose and not self.options.searches
        return self.policy.games_at_once if is_plain else 1

    def own_policy(self) -> Policy:
        return self.policy

    def plain_policy(self) -> Policy | None:
        is_plain = type(self).suggest is ModelPlayer.suggest and not self.options.searches
        return self.policy if is_plain else None

    def network_evaluator(self) -> Evaluator | None:
        return self._heads.evaluate if self._heads else None

    def player_options(self) -> PlayerOptions:
        return self.options

    def for_game(self, seed: int) -> Self:
        player = copy.copy(self) if self.games_at_once > 1 else self
        player.reset(seed)
        return player

    def with_options(self, **changes: Any) -> Self:
        twin = copy.copy(self)
        twin.options = replace(self.options, **changes)
        twin.reset()
        return twin

    def reset(self, seed: int | None = None) -> None:
        self.close()
        seeds = [part for part in (self.options.seed, seed) if part is not None]
        self._rng = np.random.default_rng(seeds or None)

    def close(self) -> None:
        self._analyst = self._puct = None

    def analyze(
        self,
        game: Game,
        playouts: int | None = None,
        seconds: float | None = None,
        bans: Sequence[Ban] = (),
    ) -> SearchResult:
        game = self._accepted(game)
        if bans:
            return self._puct_search().run(game, playouts, seconds, bans=bans)
        return self._search().run(game, playouts, seconds)

    def suggest(self, game: Game) -> list[Suggestion]:
        if self.options.searches:
            result = self.analyze(game, self.options.effort, self.options.seconds)
            return suggestions_of(result, game.size)
        game = self._accepted(game)
        ranked = ranked_moves(game, self.policy.probabilities([game])[0])
        return [Suggestion(to_vertex(point, game.size), chance) for point, chance in ranked]

    def judge(self, game: Game) -> Judgement:
        if game.passes >= 2 and not game.scoring_rules.removes_dead:
            return Judgement.of_count(self._accepted(game).count(), game.board().stones)
        return replace(self.evaluate([game]).judgement(), stones=game.board().stones)

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        games = list(map(self._accepted, games))
        if games and not self.options.searches:
            return self._evaluate(games, JUDGING_PLAYOUTS, seed=0)
        chances, judged = [], []
        for game in games:
            afresh = self.with_options(seed=self.options.seed or 0)
            result = afresh.analyze(game, self.options.effort, self.options.seconds)
            chances.append(result.shares(game.size))
            judged.append(result.judgement(game.turn))
        return Evaluation.of(chances, judged)

    def dead_stones(self, game: Game) -> list[int]:
        game = self._accepted(game)
        network = self.network_evaluator()
        owners = network([game]).ownership if network and game.scoring_rules.removes_dead else None
        if network and owners is not None and self.policy.sees_board:
            return Fates(network, game.board()).settle()
        if owners is not None:
            return dead_by_ownership(game.board(), owners[0])
        return super().dead_stones(game)

    def choose(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        cleanup: bool = False,
        watch: Watcher | None = None,
    ) -> str:
        deadline = time.monotonic() + (np.inf if seconds is None else seconds)
        game = self._accepted(game)
        turn = Turn(self, game, game.board(), cleanup)
        if self.options.searches:
            return self._decide(turn, self._search_for(game, seconds, watch), deadline)
        return self._decide(turn, self._look_at([turn])[0], deadline)

    def choose_together(self, turns: Sequence[Turn]) -> list[str]:
        if self.games_at_once == 1:
            return super().choose_together(turns)
        turns = [turn._replace(game=self._accepted(turn.game)) for turn in turns]
        return [
            cast(ModelPlayer, turn.player)._decide(turn, thought)
            for turn, thought in zip(turns, self._look_at(turns), strict=True)
        ]

    def _decide(self, turn: Turn, thought: Thought, deadline: float = np.inf) -> str:
        _, game, board, cleanup = turn
        cleanup = cleanup or self.options.cleanup or not game.scoring_rules.removes_dead
        might_end = cleanup or ending.might_end(game, thought.chances)
        if might_end and thought.ownership is None:
            is_urgent = cleanup or game.passes or self.options.resign
            if is_urgent or not ending.plainly_goes_on(board, thought.chances):
                thought = Thought(thought.chances, *self._estimate(game, deadline))
        is_lost = thought.win_rate is not None and thought.win_rate < self.options.resign
        if is_lost and ending.may_resign(game, board):
            return RESIGN
        allowed = board.legal_mask(suicide=False)[:-1]
        if thought.ownership is not None and (might_end or self._heads):
            allowed = self._worth_playing(game, board, thought, cleanup)
        return to_vertex(self._pick(thought.chances[:-1], allowed), game.size)

    def _search_for(self, game: Game, seconds: float | None, watch: Watcher | None) -> Thought:
        options = self.options
        limit = min((s for s in (options.seconds, seconds) if s is not None), default=None)
        result = self._search().run(game, options.effort, limit, not options.heat, watch)
        chances = result.shares(game.size)
        is_trusted = result.playouts >= _TRUSTED_PLAYOUTS or (self._heads and self._uses_puct)
        if is_trusted and result.ownership.any():
            return Thought(chances, result.win_rate, result.ownership)
        return Thought(chances, result.win_rate if is_trusted else None)

    def _look_at(self, turns: Sequence[Turn]) -> list[Thought]:
        games, legal = [turn.game for turn in turns], [turn.board.legal_mask() for turn in turns]
        if not self._heads:
            return list(map(Thought, map(among_legal, legal, self.policy.probabilities(games))))
        seen = self._heads.evaluate(games)
        judged = map(seen.judgement, range(len(games)))
        return [
            Thought(among_legal(mask, chances), each.win_rate(game.turn), each.ownership)
            for game, mask, chances, each in zip(
                games, legal, seen.probabilities, judged, strict=True
            )
        ]

    def _estimate(self, game: Game, deadline: float) -> tuple[float | None, np.ndarray]:
        """The win rate of the side to move, and ownership, from playouts alone."""
        batches: list[Any] = []
        while len(batches) * _PLAYOUTS_AT_ONCE < _OWNERSHIP_PLAYOUTS:
            batches.append(judge_by_playouts(game, self._playouts, _PLAYOUTS_AT_ONCE, self._rng))
            if time.monotonic() >= deadline:
                break
        win_rate = float(np.mean([batch.win_rate(game.turn) for batch in batches]))
        is_trusted = len(batches) * _PLAYOUTS_AT_ONCE >= _TRUSTED_PLAYOUTS
        return win_rate if is_trusted else None, np.mean([b.ownership for b in batches], axis=0)

    def _worth_playing(
        self, game: Game, board: Board, thought: Thought, cleanup: bool
    ) -> np.ndarray:
        assert thought.ownership is not None
        after_pass = game.passes > 0
        if not self._heads:
            return ending.worth_playing(board, thought.ownership, after_pass, cleanup)
        if not after_pass and ending.plainly_goes_on(board, thought.chances):
            return board.legal_mask(suicide=False)[:-1]
        owners, agreed = thought.ownership, ending.by_agreement(game)
        if agreed is not game and (seen := self._heads.evaluate([agreed])).ownership is not None:
            owners = seen.ownership[0]
        waiting = self._heads.evaluate([agreed.play("pass")]).judgement().ownership
        owners = owners if waiting is None else ending.agreed_ownership(owners, waiting)
        return ending.worth_playing(board, owners, after_pass, cleanup, thought.chances)

    def _pick(self, chances: np.ndarray, allowed: np.ndarray) -> int:
        """Among the `allowed` points; a pass if there are none."""
        options = self.options
        if not allowed.any():
            return len(allowed)
        if options.level:
            allowed = LEVELS[options.level - 1].overlooking(chances, allowed, self._rng)
        points = self._rng.permutation(np.flatnonzero(allowed))  # so that ties fall at random
        points = points[np.argsort(-chances[points], kind="stable")][: options.top_k]
        if not options.heat:
            return int(points[0])
        logits = np.log(chances[points] + 1e-300) / options.heat
        return int(points[np.argmax(logits + self._rng.gumbel(size=len(points)))])

    def _accepted(self, game: Game) -> Game:
        self.policy.check_size(game.size)
        return game.flattened()

    def _evaluate(
        self, games: Sequence[Game], playouts: int = _PLAYOUTS_AT_ONCE, seed: int | None = None
    ) -> Evaluation:
        if self._heads:
            return self._heads.evaluate(games)
        source = self._rng if seed is None else seed
        judged = [judge_by_playouts(game, self._playouts, playouts, source) for game in games]
        return Evaluation.of(list(self.policy.probabilities(games)), judged)

    @property
    def _uses_puct(self) -> bool:
        return not self.options.playouts and bool(self._heads or self.options.effort)

    @property
    def _search_step(self) -> int:
        return _VISITS_A_STEP if self._uses_puct else super()._search_step

    def _search(self) -> TreeSearch | PuctSearch:
        if self._uses_puct:
            return self._puct_search()
        self._analyst = self._analyst or TreeSearch(
            self._playouts if self.options.prior else self._playouts._without_prior(),
            priors=None if self._is_patterns else self.policy.probabilities,
            parallel=self.options.parallel,
            threads=self.options.threads,
            seed=self._rng,
            exploration=self.options.exploration,
        )
        return self._analyst

    def _puct_search(self) -> PuctSearch:
        self._puct = self._puct or PuctSearch(
            self._evaluate, exploration=self.options.exploration, caution=self.options.caution
        )
        return self._puct
