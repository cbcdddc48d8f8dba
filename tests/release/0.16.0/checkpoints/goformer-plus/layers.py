"""GoFormer's embedding and blocks."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.cache_utils import Cache
from transformers.modeling_layers import GradientCheckpointingLayer

from .configuration_goformer import GoFormerConfig
from .geometry import OFFSETS, PLANES, History, offset_table, window_table
from .memory import GoFormerMemory

_STAGES, _MOVES_PER_STAGE = 64, 4


class GoFormerEmbedding(nn.Module):
    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__()
        self.radius = config.window_radius
        self.token = nn.Embedding(config.vocab_size, config.hidden_size)
        self.side = nn.Embedding(4, config.hidden_size)  # colour, and whether it is marked
        self.stage = nn.Embedding(_STAGES, config.hidden_size)
        self.offsets = nn.ModuleList(
            nn.Embedding(OFFSETS, config.hidden_size) for _ in range(config.num_offsets)
        )
        inputs = (2 * self.radius + 1) ** 2 * PLANES
        self.window = nn.Linear(inputs, config.hidden_size, bias=False)

    def forward(self, history: History, embedded: Tensor | None = None) -> Tensor:
        """`[batch, queries, hidden]`. `embedded` takes the place of the tokens' own vectors."""
        at, point = history.at, history.point()
        hidden = self.token(history.tokens.gather(1, at)) if embedded is None else embedded
        hidden = hidden + self.side(at % 2 * 2 + history.marked.gather(1, at))
        hidden = hidden + self.stage((at // _MOVES_PER_STAGE).clamp(max=_STAGES - 1))
        for back, embedding in enumerate(self.offsets, 1):
            hidden = hidden + embedding(offset_table(at.device)[history.point(back), point])
        return hidden + self.window(history.around(window_table(self.radius, at.device)[point]))


class GoFormerAttention(nn.Module):
    def __init__(self, config: GoFormerConfig, slot: int) -> None:
        super().__init__()
        self.slot, self.heads = slot, config.num_attention_heads
        self.norm = nn.LayerNorm(config.hidden_size)
        self.query_key_value = nn.Linear(config.hidden_size, 3 * config.hidden_size, bias=False)
        self.out = nn.Linear(config.hidden_size, config.hidden_size, bias=False)

    def forward(
        self,
        hidden: Tensor,
        at: Tensor,
        visible: Tensor | None,
        cache: Cache | None,
        attentions: list[Tensor] | None = None,
    ) -> Tensor:
        packed = self.query_key_value(self.norm(hidden)).unflatten(2, (3 * self.heads, -1))
        paired, value = packed.transpose(1, 2).split(2 * self.heads, dim=1)
        query, key = _rotate(paired, at).chunk(2, dim=1)
        if cache is not None:
            key, value = cache.update(key, value, self.slot)
        if attentions is None:
            mixed = functional.scaled_dot_product_attention(
                query, key, value, attn_mask=visible, is_causal=visible is None
            )
        else:
            assert visible is not None
            scores = (query @ key.mT * query.shape[-1] ** -0.5).float()
            weights = scores.masked_fill(~visible, torch.finfo(scores.dtype).min).softmax(-1)
            attentions.append(weights.to(value.dtype))
            mixed = attentions[-1] @ value
        return self.out(mixed.transpose(1, 2).flatten(2))


def _rotate(heads: Tensor, at: Tensor) -> Tensor:
    """Rotary positions. The fastest turns half a circle a move, and so tells the colour."""
    first, second = heads.chunk(2, dim=-1)
    speeds = torch.pi * 2000 ** -torch.linspace(0, 1, first.shape[-1], device=at.device)
    angles = at[:, None, :, None] * speeds
    cos, sin = angles.cos().to(heads.dtype), angles.sin().to(heads.dtype)
    return torch.cat([first * cos - second * sin, first * sin + second * cos], dim=-1)


class GoFormerBlock(GradientCheckpointingLayer):
    """Has two slots in the cache. The last block's memory is left to the head."""

    def __init__(self, config: GoFormerConfig, number: int) -> None:
        super().__init__()
        later = config.num_hidden_layers - 1 - number
        attends = later < config.num_attention_layers
        self.attention = GoFormerAttention(config, 1 + 2 * number) if attends else None
        self.mlp_norm = nn.LayerNorm(config.hidden_size)
        self.mlp_in = nn.Linear(config.hidden_size, config.intermediate_size, bias=False)
        self.mlp_out = nn.Linear(config.intermediate_size, config.hidden_size, bias=False)
        self.memory = None
        if config.memory_size and later:
            self.memory = GoFormerMemory(config, 2 + 2 * number)
            inputs = config.memory_size * (2 * config.memory_radius + 1) ** 2
            self.recall = nn.Linear(inputs, config.hidden_size, bias=False)

    def forward(
        self,
        hidden: Tensor,
        history: History,
        visible: Tensor | None,
        cache: Cache | None,
        attentions: list[Tensor] | None = None,
        memories: list[Tensor] | None = None,
    ) -> Tensor:
        """Adds its own to `attentions` and `memories`, where those are given."""
        if self.attention:
            hidden = hidden + self.attention(hidden, history.at, visible, cache, attentions)
        active = self.mlp_in(self.mlp_norm(hidden)).relu()
        hidden = hidden + self.mlp_out(active * active)
        if self.memory:
            board = self.memory(hidden, history, cache, memories)
            hidden = hidden + self.recall(self.memory.around_move(board, history))
        return hidden
