"""The Ising model's settings."""

from transformers import PreTrainedConfig


class IsingConfig(PreTrainedConfig):
    """The settings of an `IsingModel`.

    Args:
        board_size: 2 to 19.
        coupled: false for the baseline, in which each point is on its own.
        objective: the loss in training mode, `exact` or `pseudo`. Otherwise it is always exact.
        format_version: the checkpoint format.
    """

    model_type = "ising"

    board_size: int = 9
    coupled: bool = True
    objective: str = "exact"
    format_version: int = 1
