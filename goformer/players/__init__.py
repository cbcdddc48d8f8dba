"""One `Player` interface for a policy, a search and an outside GTP engine."""

from goformer.players.base import RESIGN, Player, Suggestion
from goformer.players.gtp_player import GtpPlayer
from goformer.players.loading import load_player, load_policy
from goformer.players.model_player import ModelPlayer, PlayerOptions
from goformer.players.policy import Policy, load_playout_policy

__all__ = [
    "RESIGN",
    "GtpPlayer",
    "ModelPlayer",
    "Player",
    "PlayerOptions",
    "Policy",
    "Suggestion",
    "load_player",
    "load_playout_policy",
    "load_policy",
]
