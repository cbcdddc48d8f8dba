"""One `Player` interface for a policy, a search and an outside GTP engine."""

from goformer.models.judging_policy import JudgingPolicy
from goformer.models.patterns.loading import load_playout_policy
from goformer.models.policy import Policy
from goformer.players.base import DEFAULT_PLAYER, RESIGN, Player, Suggestion
from goformer.players.gtp_player import GtpPlayer
from goformer.players.loading import load_player, load_policy
from goformer.players.model_player import ModelPlayer
from goformer.players.options import PlayerOptions
from goformer.search import Evaluation, Judgement

__all__ = [
    "DEFAULT_PLAYER",
    "RESIGN",
    "Evaluation",
    "GtpPlayer",
    "Judgement",
    "JudgingPolicy",
    "ModelPlayer",
    "Player",
    "PlayerOptions",
    "Policy",
    "Suggestion",
    "load_player",
    "load_playout_policy",
    "load_policy",
]
