"""The two blocks of KataGo's transformers. Each point is a token, and each block norms its input.

A point's place reaches the attention only by turning pairs of channels in its query and its key.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_layers import GradientCheckpointingLayer


class KataGoTokenBlock(GradientCheckpointingLayer):
    def __init__(self, width: int, epsilon: float) -> None:
        super().__init__()
        self.norm = nn.RMSNorm(width, epsilon)

    def forward(self, hidden: Tensor) -> Tensor:
        points = hidden.permute(0, 2, 3, 1).to(self.norm.weight.dtype)  # [batch, y, x, width]
        return hidden + self.change(self.norm(points)).permute(0, 3, 1, 2)

    def change(self, points: Tensor) -> Tensor:
        raise NotImplementedError


class KataGoAttention(KataGoTokenBlock):
    """Several heads may share one head of keys and values."""

    def __init__(
        self, width: int, epsilon: float, heads: int, key_heads: int, key_size: int, value_size: int
    ) -> None:
        super().__init__(width, epsilon)
        self.heads, self.key_heads = heads, key_heads
        self.first = nn.Linear(width, heads * key_size, bias=False)  # the queries
        self.key = nn.Linear(width, key_heads * key_size, bias=False)
        self.value = nn.Linear(width, key_heads * value_size, bias=False)
        self.second = nn.Linear(heads * value_size, width, bias=False)
        # The angle that each pair turns for a step to the right, and for a step down.
        self.turns = nn.Parameter(torch.empty(key_heads, key_size // 2, 2))

    def change(self, points: Tensor) -> Tensor:
        lines = torch.arange(points.shape[1], device=points.device)
        shared = self.heads // self.key_heads
        right, down = self.turns.float().unbind(-1)
        angles = lines[:, None, None] * right + lines[:, None, None, None] * down
        queries = _turned(self.first(points), angles.repeat_interleave(shared, 2))
        keys = _turned(self.key(points), angles)
        values = self.value(points).unflatten(-1, (self.key_heads, -1))
        by_head = (each.flatten(1, 2).transpose(1, 2) for each in (queries, keys, values))
        query, key, value = (each.to(values.dtype) for each in by_head)
        mixed = functional.scaled_dot_product_attention(
            query, key.repeat_interleave(shared, 1), value.repeat_interleave(shared, 1)
        )
        return self.second(mixed.transpose(1, 2).reshape(*points.shape[:3], -1))


def _turned(channels: Tensor, angles: Tensor) -> Tensor:
    """`angles` is `[y, x, heads, pairs]`. A pair's channels lie half a head apart."""
    one, other = channels.unflatten(-1, (angles.shape[2], 2, -1)).unbind(-2)
    cos, sin = angles.cos(), angles.sin()
    return torch.cat([one * cos - other * sin, one * sin + other * cos], dim=-1)


class KataGoFeedForward(KataGoTokenBlock):
    def __init__(self, width: int, epsilon: float, gated_size: int) -> None:
        super().__init__(width, epsilon)
        self.first, self.gate = (nn.Linear(width, gated_size, bias=False) for _ in range(2))
        self.second = nn.Linear(gated_size, width, bias=False)

    def change(self, points: Tensor) -> Tensor:
        return self.second(functional.silu(self.first(points)) * self.gate(points))
