"""Reading playout weights without torch."""

from functools import cache

from goformer._support.files import StrPath
from goformer.errors import ModelError, first_line
from goformer.models.locating import locate
from goformer.models.patterns.policy import playout_policy_of
from goformer.runtime.networks import read_weights
from goformer.search import PlayoutPolicy


def load_playout_policy(model: StrPath = "patterns") -> PlayoutPolicy:
    """The playouts of a `PatternModel` checkpoint, read without torch."""
    folder, _ = locate(model, "patterns")
    config, weights = read_weights(folder)
    try:
        return playout_policy_of(weights, config)
    except (KeyError, TypeError) as error:
        raise ModelError(f"{model} is damaged: {first_line(error)}") from None


@cache
def bundled_playouts() -> PlayoutPolicy:
    return load_playout_policy()
