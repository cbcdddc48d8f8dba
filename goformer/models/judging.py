"""Networks with heads for the win rate, the lead and ownership, beside that for moves."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from goformer.bundled import read_config
from goformer.errors import ModelError
from goformer.features.lines import Lines
from goformer.features.replay import joined
from goformer.models.kind import ModelKind
from goformer.models.policy import Policy
from goformer.records import Game
from goformer.runtime.networks import (
    Arrays,
    OnnxNetwork,
    Precision,
    Runner,
    is_cpu,
    softmax,
    torch_runner,
)
from goformer.search.judgement import Evaluation

if TYPE_CHECKING:
    from goformer.models.common.distilling import JudgingExtractor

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


class _MovesPolicy(Policy):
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


class _NetworkPolicy(_MovesPolicy, JudgingPolicy):
    """`run` also gives `win_rate`, `lead` and `ownership`, for the side to move."""

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        return self.evaluate_lines(_checked_lines(games)) if games else Evaluation.of([], [])

    def evaluate_lines(self, lines: Lines) -> Evaluation:
        found, signs = self._outputs(lines), lines.signs
        return Evaluation(
            softmax(found["logits"]),
            0.5 + signs * (found["win_rate"].clip(0, 1) - 0.5),
            signs * found["lead"],
            signs[:, None, None] * found["ownership"],
        )


def load_for_torch(path: Path) -> Any:
    from goformer.models.loading import load_model  # which imports torch

    return load_model(path)


def _checked_lines(games: Sequence[Game]) -> Lines:
    for game in games:
        game.board()  # compiled code takes the moves to be legal
    return Lines.of(games)


class JudgingKind(ModelKind):
    """From a folder or a file, such a kind plays on the CPU and without torch."""

    player_options: ClassVar = {"precision": Precision}

    @abstractmethod
    def inputs(self, game: Game, counts: Sequence[int]) -> Arrays:
        """The model's inputs after each of the rising `counts` of moves."""

    def batch_inputs(self, lines: Lines) -> Arrays:
        """`inputs` for the positions of many games. Override this if one call is quicker."""
        return joined([self.inputs(game, [len(game.moves)]) for game in lines.positions()])

    @abstractmethod
    def network(self, path: Path) -> OnnxNetwork: ...

    @abstractmethod
    def extractor_class(self) -> "type[JudgingExtractor]": ...

    def processor(self, model: Any) -> Any:
        return self.extractor_class()()

    def register_classes(self) -> None:
        from transformers import AutoFeatureExtractor

        super().register_classes()
        config = self.model_class().config_class
        AutoFeatureExtractor.register(config, self.extractor_class(), exist_ok=True)

    def policy(self, model: Any, **options: Any) -> Policy:
        if options.get("precision") == "int8":
            raise ModelError("int8 is for a saved model on the CPU")
        points = _POINTS_AT_ONCE if model.device.type == "cpu" else 100 * _POINTS_AT_ONCE
        points *= 2 if options.get("precision") == "bfloat16" else 1
        policy = _MovesPolicy if getattr(model.config, "judges", None) is False else _NetworkPolicy
        return policy(self.batch_inputs, torch_runner(model, **options), lambda: model, points)

    def load_policy(self, path: Path, device: str | None = None, **options: Any) -> Policy:
        if options.get("precision") == "bfloat16" or not is_cpu(device):
            return super().load_policy(path, device, **options)
        judges = path.is_file() or read_config(path).get("judges") is not False
        return (_NetworkPolicy if judges else _MovesPolicy)(
            self.batch_inputs, self.network(path).runner(**options), partial(load_for_torch, path)
        )

    def write_onnx(self, path: Path, output: Path) -> None:
        output.write_bytes(self.network(path).graph())
