"""KataGo's networks, for the registry."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from goformer.bundled import read_config
from goformer.errors import ModelError
from goformer.features import human_ranks, katago
from goformer.features.katago import input_options, katago_batch, katago_inputs
from goformer.features.lines import Lines
from goformer.models.judging import OUTPUT_MEANINGS, JudgingKind
from goformer.models.katago.downloads import DOWNLOADS
from goformer.models.katago.graph import write_graph
from goformer.models.katago.network_file import network_name, read_header, read_network
from goformer.models.kind import Attribution
from goformer.records import Game
from goformer.runtime.networks import Arrays, OnnxNetwork, read_weights

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.common.extraction import JudgingExtractor
    from goformer.models.recipe import Recipe

_LATER_TERMS = (
    "The networks of KataGo's own runs are copyright David J. Wu, under the KataGo Neural Network "
    "License (https://katagotraining.org/network_license/), whose notice must go with each copy. "
    "One that somebody else trained has that person's terms."
)


class KataGoKind(JudgingKind):
    name = "katago"
    title = "KataGo"
    file_suffixes = (".bin.gz", ".txt.gz", ".bin", ".txt")
    downloads = DOWNLOADS
    player_options: ClassVar = {**JudgingKind.player_options, "rank": str}
    summary = (
        "A network of KataGo (David J. Wu, github.com/lightvector/KataGo). It gives a position's "
        "move probabilities, win rate, lead and ownership."
    )
    limits = (
        "The weights stay under the licence of the network that they came from. It lacks the "
        "outputs that only steer KataGo's own search, and cannot be written back for that program."
    )

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.models.katago import KataGoModel

        return KataGoModel

    def extractor_class(self) -> "type[JudgingExtractor]":
        from goformer.models.katago import KataGoFeatureExtractor

        return KataGoFeatureExtractor

    def processor(self, model: Any) -> Any:
        return self.extractor_class()(**input_options(model.config.to_dict()))

    def knows_file(self, file: Path) -> bool:
        return network_name(file) is not None

    def attribution(self, file: Path) -> Attribution:
        name = network_name(file) or ""
        credit = f"From the KataGo network {name}"
        if name.startswith("g170"):
            return Attribution(
                (f"{credit}, by David J. Wu, in the public domain (CC0).",), "cc0-1.0"
            )
        return Attribution((f"{credit}. {_LATER_TERMS}",), "other")

    def read_file(self, file: Path) -> "PreTrainedModel":
        from goformer.models.katago import KataGoModel

        return KataGoModel.from_katago(file)

    def inputs(self, game: Game, counts: Sequence[int]) -> Arrays:
        return katago_inputs(game, counts)

    def reader(self, config: Mapping[str, Any], **options: Any) -> Callable[[Lines], Arrays]:
        if "rank" in options:
            if not config.get("rank_sizes"):
                raise ModelError(
                    "rank is for KataGo's networks that imitate people, and this is none"
                )
            human_ranks.check_rank(options["rank"])
        return partial(katago_batch, **input_options(config), **options)

    def config_at(self, path: Path) -> Mapping[str, Any]:
        return read_header(path) if path.is_file() else read_config(path)

    def network(self, path: Path) -> OnnxNetwork:
        def inputs(game: Game, counts: Sequence[int]) -> Arrays:
            return self.reader(self.config_at(path))(Lines.along(game, counts))

        return OnnxNetwork(
            path, write_graph, inputs, read_network if path.is_file() else read_weights
        )

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.katago.pipeline import KataGoPipeline

        return KataGoPipeline

    def onnx_meanings(self) -> Mapping[str, str]:
        return OUTPUT_MEANINGS | {
            "planes": f"[batch, 22, size, size], in rows from the top left. {katago.__doc__}",
            "settings": "[batch, 19], as in the second table under planes. A network that imitates "
            f"ranks has 192 more. {human_ranks.__doc__}",
        }

    def recipe(self) -> "type[Recipe]":
        from goformer.models.katago.recipe import KataGoRecipe

        return KataGoRecipe


KIND = KataGoKind()
