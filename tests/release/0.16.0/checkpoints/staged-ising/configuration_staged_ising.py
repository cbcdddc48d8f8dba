"""The staged Ising model's settings."""

from transformers import PreTrainedConfig


class StagedIsingConfig(PreTrainedConfig):
    """The settings of a `StagedIsingModel`.

    Args:
        num_stages: sets of weights, from the empty board to a full one.
        kernel_size: the side of the square over which a stone's field spreads; odd.
        format_version: the checkpoint format.
    """

    model_type = "staged-ising"

    num_stages: int = 7
    kernel_size: int = 7
    format_version: int = 1
