"""Policies that also give the win rate, the lead and ownership."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from goformer.errors import ModelError
from goformer.features.lines import Lines
from goformer.features.replay import Arrays, joined
from goformer.models.policy import Policy
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.runtime.running import ONLY_ON_CPU, Precision, Runner, softmax, torch_runner
from goformer.search.judgement import Evaluation

_POINTS_AT_ONCE = 3000  # on a CPU, more would no longer fit its cache


class JudgingPolicy(Policy):
    """Subclass this for a model that also judges. It can then search with `visits=N`."""

    @abstractmethod
    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        """The final position of each game. All are of one size."""

    def evaluate_lines(self, lines: Lines) -> Evaluation:
        """`evaluate` for the positions that a batched search asks about."""
        return self.evaluate(lines.positions())

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        return self.evaluate(games).probabilities


class MovesPolicy(Policy):
    """For a network whose other heads never learned. `run` gives `logits`."""

    games_at_once = 64

    def __init__(
        self,
        inputs: Callable[[Lines], Arrays],
        run: Runner,
        load: Callable[[], Any],
        points_at_once: int = _POINTS_AT_ONCE,
    ) -> None:
        self._inputs, self._run, self._load, self._points = inputs, run, load, points_at_once
        self.games_at_once *= 8 if points_at_once > 10 * _POINTS_AT_ONCE else 1

    @cached_property
    def model(self) -> Any:
        return self._load()

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        return (
            softmax(self._outputs(_checked_lines(games))["logits"]) if games else np.empty((0, 0))
        )

    def _outputs(self, lines: Lines) -> Arrays:
        batches = math.ceil(len(lines.rows) / max(1, self._points // lines.size**2))
        if batches == 1:
            return self._run(self._inputs(lines))
        parts = zip(*(np.array_split(a, batches) for a in (lines.rows, lines.counts)), strict=True)
        return joined([self._run(self._inputs(lines.at(*part))) for part in parts])


class NetworkPolicy(MovesPolicy, JudgingPolicy):
    """`run` also gives `win_rate`, `lead` and `ownership`, for the side to move."""

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        if not games:
            return Evaluation.of([], [])
        return self.evaluate_lines(_checked_lines(games))

    def evaluate_lines(self, lines: Lines) -> Evaluation:
        found, signs = self._outputs(lines), lines.signs
        seen = Evaluation(
            softmax(found["logits"]),
            0.5 + signs * (found["win_rate"].clip(0, 1) - 0.5),
            signs * found["lead"],
            signs[:, None, None] * found["ownership"],
        )
        return _within_the_board(seen, lines)


def _within_the_board(seen: Evaluation, lines: Lines) -> Evaluation:
    """On a board far smaller than any that it learned from, a network claims impossible leads."""
    points, terms = lines.size**2, lines.terms[lines.rows]
    # Under territory rules, the stones played shift the komi.
    surely_possible = np.where(terms["by_area"], points - 1, points / 2) - abs(terms["komi"])
    large = np.flatnonzero(abs(seen.black_leads) > surely_possible)
    for n, game in zip(
        large, lines.at(lines.rows[large], lines.counts[large]).positions(), strict=True
    ):
        worst, best = np.array([-points, points]) - area_komi(game)
        seen.black_leads[n] = np.clip(seen.black_leads[n], worst, best)
        if worst > 0 or best < 0:
            seen.black_win_rates[n] = best > 0
    return seen


def _checked_lines(games: Sequence[Game]) -> Lines:
    for game in games:
        game.board()  # compiled code takes the moves to be legal
    return Lines.of(games)


def torch_policy(
    model: Any, inputs: Callable[[Lines], Arrays], precision: Precision = "float32"
) -> Policy:
    if precision in ONLY_ON_CPU:
        raise ModelError(f"{precision} is for a saved model on the CPU")
    points = _POINTS_AT_ONCE if model.device.type == "cpu" else 100 * _POINTS_AT_ONCE
    points *= 2 if precision == "bfloat16" else 1
    policy = MovesPolicy if getattr(model.config, "judges", None) is False else NetworkPolicy
    return policy(inputs, torch_runner(model, precision), lambda: model, points)
