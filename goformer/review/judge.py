"""Any player as a judge: a first look at positions, a search of one, and the count of a game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from goformer.models.policy import ranked_moves
from goformer.players import Player, Suggestion
from goformer.players.base import suggestions_of
from goformer.players.ending import FinalCount, final_count
from goformer.records import Game
from goformer.review.findings import Ending, PositionReview
from goformer.rules import to_vertex
from goformer.search import Judgement

VISITS, PLAYOUTS = 48, 500  # of a search, by a network that judges and by any other
_POSITIONS_AT_ONCE = 16
_CHOICES, _SHORTEST_LINE, _LONGEST_LINE = 5, 5, 8
_SURELY_OWNED, _MOST_LEFT_OPEN = 0.7, 4
_MOST_NEUTRAL = 0.15  # of the board
_LEAST_DOUBT = 0.1
# Positions share these objects, which takes a quarter of the memory.
_HUNDREDTHS = np.array([number / 100 for number in range(-100, 101)], object)

Proceed = Callable[..., None]  # called between pieces of work, or as a `Watcher`; raises to stop


@dataclass(frozen=True)
class Judge:
    """Unless a clock limits the player, the same position always gets the same answer.

    Attributes:
        effort: the visits or playouts of a search, for a player that was given none of its own.
        depth: multiplies the effort.
    """

    player: Player
    effort: int | None = None
    depth: int = 1
    proceed: Proceed = lambda: None

    @property
    def batch(self) -> int:
        """How many positions to give `glance` at once."""
        return _POSITIONS_AT_ONCE if self._has_heads and not self._always_searches else 1

    def glance(self, games: Sequence[Game]) -> list[PositionReview]:
        if self._always_searches:
            return list(map(self.study, games))
        self.proceed()
        seen = self.player.evaluate(games)
        return [
            _position(seen.judgement(number), _ranked(game, seen.probabilities[number]), False)
            for number, game in enumerate(games)
        ]

    def study(self, game: Game) -> PositionReview:
        self.proceed()
        if not (options := self.player.player_options()):
            return _position(self.player.judge(game), self.player.suggest(game), True)
        usual = self.effort or (VISITS if self._has_heads else PLAYOUTS)
        effort = options.effort if options.searches else usual
        afresh = self.player.with_options(seed=options.seed or 0)
        result = afresh.analyze_in_steps(
            game, effort and effort * self.depth, options.seconds, self.proceed
        )
        return _position(result.judgement(game.turn), suggestions_of(result, game.size), True)

    def lengthened(self, game: Game, line: tuple[str, ...]) -> tuple[str, ...]:
        """A short line, carried on by the policy's first choices."""
        if not (policy := self.player.own_policy()):
            return line
        game = game.flattened().play(*line)
        while len(line) < _SHORTEST_LINE and line[-1] != "pass":
            self.proceed()
            line += (_ranked(game, policy.probabilities([game])[0])[0].move,)
            game = game.play(line[-1])
        return line

    def count(self, game: Game, dead: Sequence[int] | None = None) -> PositionReview | None:
        """The count, if the game ends with two passes, or was counted and its borders are closed.

        Args:
            dead: the dead stones, if the record marks them.
        """
        was_counted = game.margin is not None
        is_passed_out = game.passes >= 2 and (was_counted or not game.winner)
        if not is_passed_out and not was_counted:
            return None
        if dead is None:
            final = final_count(self.player, game)
            if not is_passed_out and not final.added and self._is_left_open(game, final.dead):
                return None
        else:
            final = FinalCount(game.count(dead), sorted(dead) * game.scoring_rules.removes_dead)
        count, rules = final.count, game.scoring_rules.name
        unsure = [point for chain in final.doubtful for point in chain]
        lifted, doubtful = (
            tuple(to_vertex(p, game.size) for p in at) for at in (final.dead, unsure)
        )
        is_upset = game.margin is not None and np.sign(count.black_lead) != np.sign(game.margin)
        is_doubtful = dead is None and bool(doubtful or is_upset)
        points = count.black_points, count.white_points
        ending = Ending(count.result, rules, *points, lifted, count.sums, is_doubtful, doubtful)
        win_rate = (1 + float(np.sign(count.black_lead))) / 2
        if is_doubtful:
            estimate = self.player.judge(game).black_win_rate
            win_rate = round(float(np.clip(estimate, _LEAST_DOUBT, 1 - _LEAST_DOUBT)), 4)
        return PositionReview(
            win_rate,
            ("pass",),
            {},
            black_lead=count.black_lead,
            searched=True,
            ending=ending,
            ownership=tuple(count.ownership.ravel().astype(float).tolist()),
        )

    def _is_left_open(self, game: Game, dead: list[int]) -> bool:
        """Many records stop before the last moves, where a count would miss whole territories."""
        neutral = game.board().ownership(dead) == 0
        if neutral.mean() > _MOST_NEUTRAL:
            return True
        owners = self.player.judge(game).ownership
        missed = 0 if owners is None else (abs(owners[neutral]) > _SURELY_OWNED).sum()
        return bool(missed > _MOST_LEFT_OPEN)

    @property
    def _has_heads(self) -> bool:
        return self.player.network_evaluator() is not None

    @property
    def _always_searches(self) -> bool:
        """Playouts alone see too few mistakes to choose the positions that deserve a search."""
        options = self.player.player_options()
        return options is not None and (options.searches or not self._has_heads)


def _ranked(game: Game, chances: np.ndarray) -> list[Suggestion]:
    best = ranked_moves(game, chances)[:_CHOICES]
    return [Suggestion(to_vertex(point, game.size), round(share, 4)) for point, share in best]


def _position(seen: Judgement, moves: list[Suggestion], searched: bool) -> PositionReview:
    # Rounded here, so that the points lost are exactly the difference of the leads that are shown.
    owners = seen.ownership
    return PositionReview(
        round(float(seen.black_win_rate), 4),
        moves[0].variation[:_LONGEST_LINE] or (moves[0].move,),
        {},
        black_lead=round(float(seen.black_lead), 1) + 0.0,
        choices=tuple(moves[:_CHOICES]),
        searched=searched,
        ownership=None
        if owners is None
        else tuple(_HUNDREDTHS[(100 * owners.clip(-1, 1) + 100).round().astype(int)].flat),
    )
