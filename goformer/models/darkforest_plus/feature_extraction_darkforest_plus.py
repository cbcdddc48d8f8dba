"""Games to the inputs of `DarkforestPlusModel`."""

from goformer.features.darkforest_plus import plus_inputs
from goformer.models.common.extraction import JudgingExtractor


class DarkforestPlusFeatureExtractor(JudgingExtractor):
    """Makes the inputs that `goformer.features.darkforest_plus` describes.

    >>> from goformer import Game
    >>> DarkforestPlusFeatureExtractor()(Game(size=9))["planes"].shape
    (1, 29, 9, 9)
    """

    model_input_names = ["planes", "shapes", "settings"]  # noqa: RUF012
    extract = plus_inputs
