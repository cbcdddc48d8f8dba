"""Networks with heads for the win rate, the lead and ownership, beside that for moves."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from goformer.bundled import read_config
from goformer.features.lines import Lines
from goformer.features.replay import Arrays, joined
from goformer.models.judging_policy import MovesPolicy, NetworkPolicy, torch_policy
from goformer.models.kind import ModelKind
from goformer.models.policy import Policy
from goformer.records import Game
from goformer.runtime.networks import OnnxNetwork, is_cpu
from goformer.runtime.running import Precision

if TYPE_CHECKING:
    from goformer.models.common.extraction import JudgingExtractor

OUTPUT_MEANINGS = {
    "logits": "[batch, size * size + 1]: the side to move's points, in rows from the top left, and "
    "then the pass. Illegal moves are not removed.",
    "win_rate": "[batch]: the chance that the side to move wins.",
    "lead": "[batch]: the side to move's lead in points, komi included.",
    "ownership": "[batch, size, size]: from +1 (the side to move's) to -1 (the opponent's).",
}


def load_for_torch(path: Path) -> Any:
    from goformer.models.loading import load_model  # which imports torch

    return load_model(path)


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

    def reader(self, config: Mapping[str, Any], **options: Any) -> Callable[[Lines], Arrays]:
        """`batch_inputs`. Override this if settings or the kind's own options change them."""
        return self.batch_inputs

    def config_at(self, path: Path) -> Mapping[str, Any]:
        """The settings that `reader` needs."""
        return {} if path.is_file() else read_config(path)

    def usual_precision(self, config: Mapping[str, Any]) -> Precision:
        """That of a saved model on the CPU."""
        return "float32"

    def policy(self, model: Any, **options: Any) -> Policy:
        precision = options.pop("precision", "float32")
        return torch_policy(model, self.reader(model.config.to_dict(), **options), precision)

    def load_policy(self, path: Path, device: str | None = None, **options: Any) -> Policy:
        if options.get("precision") == "bfloat16" or not is_cpu(device):
            return super().load_policy(path, device, **options)
        config = self.config_at(path)
        precision = options.pop("precision", self.usual_precision(config))
        return (MovesPolicy if config.get("judges") is False else NetworkPolicy)(
            self.reader(config, **options),
            self.network(path).runner(precision),
            partial(load_for_torch, path),
        )

    def write_onnx(self, path: Path, output: Path) -> None:
        output.write_bytes(self.network(path).graph())
