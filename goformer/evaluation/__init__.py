"""Move prediction, matches and ratings."""

from goformer.evaluation.arena import run_match, run_tournament
from goformer.evaluation.comparison import Comparison, ComparisonRow, compare_players
from goformer.evaluation.held_out import evaluate
from goformer.evaluation.results import Score, Standing, TournamentResult, load_results
from goformer.players.together import play_game

__all__ = [
    "Comparison",
    "ComparisonRow",
    "Score",
    "Standing",
    "TournamentResult",
    "compare_players",
    "evaluate",
    "load_results",
    "play_game",
    "run_match",
    "run_tournament",
]
