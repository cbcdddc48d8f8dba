"""KataGo's networks, for the registry."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from goformer.models.judging import JudgingKind
from goformer.models.katago.graph import write_graph
from goformer.models.katago.network_file import network_name, read_network
from goformer.models.kind import Attribution
from goformer.records import Game
from goformer.runtime.networks import Arrays, OnnxNetwork, read_weights

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.features.lines import Lines
    from goformer.models.common.distilling import JudgingExtractor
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
        from goformer.features.katago import katago_inputs

        return katago_inputs(game, counts)

    def batch_inputs(self, lines: "Lines") -> Arrays:
        from goformer.features.katago import katago_batch

        return katago_batch(lines)

    def network(self, path: Path) -> OnnxNetwork:
        read = read_network if path.is_file() else read_weights
        return OnnxNetwork(path, write_graph, self.inputs, read)

    def recipe(self) -> "type[Recipe]":
        from goformer.models.katago.recipe import KataGoRecipe

        return KataGoRecipe


KIND = KataGoKind()
