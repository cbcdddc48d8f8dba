"""Games to the inputs of `KataGoModel`."""

from goformer.features.katago import katago_inputs
from goformer.models.common.distilling import JudgingExtractor


class KataGoFeatureExtractor(JudgingExtractor):
    """Makes the inputs that `goformer.features.katago` describes.

    >>> from goformer import Game
    >>> KataGoFeatureExtractor()(Game(size=9))["planes"].shape
    (1, 22, 9, 9)
    """

    model_input_names = ["planes", "settings"]  # noqa: RUF012
    extract = katago_inputs
