"""The playout weights as a policy. Nothing here needs torch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from goformer.models.policy import Policy
from goformer.records import Game
from goformer.search import PlayoutPolicy


class PatternPolicy(Policy):
    """The playout policy's choice of one move."""

    def __init__(self, playout_policy: PlayoutPolicy) -> None:
        self.playout_policy = playout_policy

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        stones = np.array([self.playout_policy.features(g.board()).probabilities for g in games])
        return np.column_stack([stones, ~stones.any(axis=1)])


def playout_policy_of(weights: Mapping[str, Any], config: Mapping[str, Any]) -> PlayoutPolicy:
    return PlayoutPolicy(
        weights["shape_weights"],
        weights["context_weights"] if config.get("use_context", True) else None,
        reads_fights=bool(config.get("reads_fights")),
        prior=weights["prior_weights"] if config.get("has_prior") else None,
    )
