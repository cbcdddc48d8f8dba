"""Networks with heads for the win rate, the lead and ownership, beside that for moves."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from goformer._checkpoints import read_config
from goformer.errors import ModelError
from goformer.features.replay import joined
from goformer.models.kind import ModelKind
from goformer.models.policy import Policy
from goformer.models.runtime import (
    Arrays,
    OnnxNetwork,
    Precision,
    Runner,
    is_cpu,
    load_for_torch,
    softmax,
    torch_runner,
)
from goformer.records import Game
from goformer.search.evaluation import Evaluation

if TYPE_CHECKING:
    from goformer.models.distilling import JudgingExtractor

_POINTS_AT_ONCE = 3000  # on a CPU, more would no longer fit its cache


class JudgingPolicy(Policy):
    """Subclass this for a model that also judges. It can then search with `visits=N`."""

    @abstractmethod
    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        """The final position of each game. All are of one size."""

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        return self.evaluate(games).probabilities


class _MovesPolicy(Policy):
    """For a network whose other heads never learned. `run` gives `logits`."""

    def __init__(
        self,
        inputs: Callable[[Game, Sequence[int]], Arrays],
        run: Runner,
        load: Callable[[], Any],
        points_at_once: int = _POINTS_AT_ONCE,
    ) -> None:
        self._inputs, self._run, self._load, self._points = inputs, run, load, points_at_once

    @cached_property
    def model(self) -> Any:
        return self._load()

    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        return softmax(self._outputs(games)["logits"]) if games else np.empty((0, 0))

    def _outputs(self, games: Sequence[Game]) -> Arrays:
        step, parts = max(1, self._points // games[0].size ** 2), []
        for start in range(0, len(games), step):
            batch = games[start : start + step]
            parts.append(self._run(joined([self._inputs(g, [len(g.moves)]) for g in batch])))
        return joined(parts)


class _NetworkPolicy(_MovesPolicy, JudgingPolicy):
    """`run` also gives `win_rate`, `lead` and `ownership`, for the side to move."""

    def evaluate(self, games: Sequence[Game]) -> Evaluation:
        if not games:
            return Evaluation.of([], [])
        found, signs = self._outputs(games), np.array([game.turn.sign for game in games])
        return Evaluation(
            softmax(found["logits"]),
            0.5 + signs * (found["win_rate"].clip(0, 1) - 0.5),
            signs * found["lead"],
            signs[:, None, None] * found["ownership"],
        )


class JudgingKind(ModelKind):
    """From a folder or a file, such a kind plays on the CPU and without torch."""

    player_options: ClassVar = {"precision": Precision}

    @abstractmethod
    def inputs(self, game: Game, counts: Sequence[int]) -> Arrays:
        """The model's inputs after each of the rising `counts` of moves."""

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
        return policy(self.inputs, torch_runner(model, **options), lambda: model, points)

    def load_policy(self, path: Path, device: str | None = None, **options: Any) -> Policy:
        if options.get("precision") == "bfloat16" or not is_cpu(device):
            return super().load_policy(path, device, **options)
        judges = path.is_file() or read_config(path).get("judges") is not False
        return (_NetworkPolicy if judges else _MovesPolicy)(
            self.inputs, self.network(path).runner(**options), partial(load_for_torch, path)
        )

    def write_onnx(self, path: Path, output: Path) -> None:
        output.write_bytes(self.network(path).graph())
