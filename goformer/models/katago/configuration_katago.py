"""The shape of one of KataGo's networks."""

from typing import Any

from transformers import PreTrainedConfig


class KataGoConfig(PreTrainedConfig):
    """The defaults are those of g170's b6c96.

    Args:
        network_name, network_version: as the file gave them.
        hidden_size, stem_kernel: channels of the trunk, and the width of the first layer.
        blocks: each has an `inner_size`. One with a `pooled_size` pools the whole board, and one
            with `blocks` of its own is a nested bottleneck.
        hidden_act: `relu` or `mish`.
        lead_scale: points for each unit of the lead's output.
        judges: whether the win rate, lead and ownership have been learned. Training sets it.
        format_version: the checkpoint format.
    """

    model_type = "katago"

    network_name: str = "untrained"
    network_version: int = 8
    hidden_size: int = 96
    stem_kernel: int = 5
    blocks: list[dict[str, Any]] | None = None
    hidden_act: str = "relu"
    policy_size: int = 32
    policy_pooled_size: int = 32
    value_size: int = 32
    value_hidden_size: int = 64
    lead_scale: float = 20.0
    judges: bool | None = None
    format_version: int = 1

    def __post_init__(self, **kwargs: Any) -> None:
        if self.blocks is None:
            third = self.hidden_size // 3
            plain = {"inner_size": self.hidden_size}
            pooling = {"inner_size": 2 * third, "pooled_size": third}
            self.blocks = [plain, plain, pooling, plain, pooling, plain]
        super().__post_init__(**kwargs)
