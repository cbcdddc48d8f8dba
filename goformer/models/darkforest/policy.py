"""Darkforest as a policy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from goformer.errors import GoformerError
from goformer.features.darkforest import extract_planes
from goformer.models.darkforest.ranks import with_learned_ranks
from goformer.models.policy import Policy
from goformer.records import Game
from goformer.records.fields import rank_strength, read_rank
from goformer.runtime.running import Runner, softmax, torch_runner

if TYPE_CHECKING:
    from goformer.models.darkforest import DarkforestModel

_PASS_PROBABILITY = 1e-4  # the network has no pass; the endgame rule decides that
_BATCH = 64


class DarkforestPolicy(Policy):
    """`rank` is shown as the opponent's, in place of the learned rank nearest to the record's."""

    model: Any

    def __init__(self, model: "DarkforestModel", rank: str | None = None) -> None:
        self.model = model
        self._start(torch_runner(model), model.config.to_dict(), rank)

    def _start(self, run: Runner, config: dict[str, Any], rank: str | None) -> None:
        if rank is not None and rank_strength(read_rank(rank)) is None:
            raise GoformerError(f"{rank!r} is not a rank such as 4k, 2d or 9p")
        self._run, self._rank = run, rank
        self._planes, self._levels = config["planes"], config.get("dan_levels")

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        if not games:
            return np.empty((0, 0))
        return self._predict(np.concatenate([self._extract(g, [len(g.moves)]) for g in games]))

    def replay(self, game: Game) -> np.ndarray:
        return self._predict(self._extract(game, range(len(game.moves))))

    def _extract(self, game: Game, counts: Sequence[int]) -> np.ndarray:
        return extract_planes(
            with_learned_ranks(game, self._levels), counts, self._planes, self._rank
        )

    def _predict(self, planes: np.ndarray) -> np.ndarray:
        logits = np.empty((len(planes), planes.shape[-1] ** 2))
        for start in range(0, len(planes), _BATCH):
            batch = slice(start, start + _BATCH)
            logits[batch] = self._run({"planes": planes[batch]})["logits"][:, 0]
        stones = (1 - _PASS_PROBABILITY) * softmax(logits)
        return np.pad(stones, ((0, 0), (0, 1)), constant_values=_PASS_PROBABILITY)
