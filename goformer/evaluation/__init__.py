"""Move prediction, matches and ratings."""

from goformer.evaluation.arena import run_match, run_tournament
from goformer.evaluation.held_out import evaluate
from goformer.evaluation.referee import play_game
from goformer.evaluation.results import Score, Standing, TournamentResult, load_results

__all__ = [
    "Score",
    "Standing",
    "TournamentResult",
    "evaluate",
    "load_results",
    "play_game",
    "run_match",
    "run_tournament",
]
