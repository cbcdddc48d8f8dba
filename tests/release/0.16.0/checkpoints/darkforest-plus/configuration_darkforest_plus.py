"""The settings of `darkforest-plus`."""

from transformers import PreTrainedConfig


class DarkforestPlusConfig(PreTrainedConfig):
    """
    Args:
        hidden_size: channels of the trunk.
        num_blocks: residual blocks of two 3×3 layers. Every second one pools the whole board.
        head_size: channels of the layer that the heads share.
        num_planes, num_shapes, num_settings: the sizes of the inputs.
        judges: whether the win rate, lead and ownership have been learned. Training sets it.
        format_version: the checkpoint format.
    """

    model_type = "darkforest-plus"

    hidden_size: int = 48
    num_blocks: int = 6
    head_size: int = 32
    num_planes: int = 29
    num_shapes: int = 3321
    num_settings: int = 9
    judges: bool | None = None
    format_version: int = 1
