"""The shape of one of KataGo's networks."""

from typing import Any

from transformers import PreTrainedConfig


class KataGoConfig(PreTrainedConfig):
    """The defaults are those of g170's b6c96.

    Args:
        network_name, network_version: as the file gave them.
        hidden_size, stem_kernel: channels of the trunk, and the width of the first layer.
        blocks: each has an `inner_size`. One with a `pooled_size` pools the whole board, and one
            with `blocks` of its own is a nested bottleneck. In a transformer, a block instead has
            the arguments of `KataGoAttention` or `KataGoFeedForward`.
        hidden_act: `relu`, `mish` or `silu`.
        tip_norm, tip_epsilon: the trunk's last norm divides by the root mean square over each
            `point` or the whole `board`, if it has one of those.
        rank_sizes: the two hidden layers that read the players, if it imitates human ranks.
        area_with_suicide: its inputs take a group as safe only if suicide could not kill it.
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
    tip_norm: str | None = None
    tip_epsilon: float = 1e-6
    rank_sizes: list[int] | None = None
    area_with_suicide: bool = False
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
