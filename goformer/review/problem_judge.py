"""Judging a problem's record by the fate of its group, whatever else is larger on the board."""

from goformer.players import Suggestion
from goformer.records import Game
from goformer.review.findings import PositionReview
from goformer.review.judge import Judge
from goformer.review.solving import Solver
from goformer.search.proof import ALIVE, DEAD, KO, SEKI, UNKNOWN

_SECONDS = 2.0
_DEFENDERS_SHARE = {ALIVE: 1.0, SEKI: 0.8, KO: 0.5, UNKNOWN: 0.5, DEAD: 0.0}


def judge_locally(problem: Game, game: Game, judge: Judge) -> PositionReview:
    """The win rate is the share of the fight that Black gets, and the lead is that in points."""
    solver = Solver(judge.player, problem.upto(0), None, judge.proceed)
    found, fight = solver.solve(game, _SECONDS * judge.depth), solver.fight
    stake = fight.group if fight.zone is None else fight.zone
    owner = fight.defender.sign * (2 * _DEFENDERS_SHARE[found.status] - 1)
    line = ("pass",) if found.is_settled else found.line
    return PositionReview(
        round((1 + owner) / 2, 2),
        line,
        {},
        black_lead=round(owner * int(stake.sum()), 1) + 0.0,
        choices=(Suggestion(line[0], 1.0),),
        searched=True,
        ownership=tuple((owner * stake).ravel().round(2).tolist()),
        status=found.status,
    )
