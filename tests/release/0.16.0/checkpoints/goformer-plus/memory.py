"""A memory with a few numbers for each point of the board, which moves write and read.

A move overwrites part of what lies around it, through learned gates, and leaves the rest. This is
a gated linear recurrence over the moves, and the model learns for itself what to store. It gives
a whole-board view at the cost of a local one: a corner keeps its verdict until it is played again.
"""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.cache_utils import Cache

from .configuration_goformer import GoFormerConfig
from .geometry import PASS, History, doubling_rounds, window_table


class _Recurrence(torch.autograd.Function):
    """`state[t] = kept[t] * state[t - 1] + added[t]`, for `[batch, t, channels, points]`.

    Autograd would record each step, at several times the cost.
    """

    @staticmethod
    def forward(context: Any, kept: Tensor, added: Tensor) -> Tensor:
        states = added.clone()
        _accumulate(states.unbind(1), kept.unbind(1)[1:])
        context.save_for_backward(kept, states)
        return states

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        kept, states = context.saved_tensors
        for_added = gradients[0].clone(memory_format=torch.contiguous_format)
        _accumulate(for_added.unbind(1)[::-1], kept.unbind(1)[:0:-1])
        for_kept = torch.zeros_like(kept)
        for_kept[:, 1:] = (for_added[:, 1:] * states[:, :-1]).sum(2, keepdim=True)
        return for_kept, for_added


def _accumulate(states: tuple[Tensor, ...], factors: tuple[Tensor, ...]) -> None:
    for before, state, factor in zip(states, states[1:], factors, strict=False):
        state.addcmul_(before, factor)


def _recur(kept: Tensor, added: Tensor) -> Tensor:
    if not torch.compiler.is_exporting():
        return _Recurrence.apply(kept, added)
    kept, added = (nn.functional.pad(each, (0, 0, 0, 0, 1, 0)) for each in (kept, added))
    for earlier in doubling_rounds(kept):  # the padding is the empty memory before the game
        added = added + kept * added.index_select(1, earlier)
        kept = kept * kept.index_select(1, earlier)
    return added[:, 1:]


def forget_memories(cache: Cache, tokens: int) -> None:
    """Keep the memories of only the last `tokens` tokens. Older ones serve only for `crop`."""
    layer: Any
    for layer in cache.layers[2::2]:
        if layer.get_seq_length() > tokens:
            layer.keys, layer.values = layer.keys[:, :, -tokens:], layer.values[:, :, -tokens:]


def color_signs(history: History, channels: int, dtype: torch.dtype) -> Tensor:
    """`[batch, queries, channels, 1]`. Odd channels change sign with the side to move, so that
    what one colour learns about "mine" and "theirs" serves the other."""
    odd = torch.arange(channels, device=history.at.device) % 2
    return (1 - 2 * (history.at % 2)[..., None] * odd).to(dtype)[..., None]


class GoFormerMemory(nn.Module):
    def __init__(self, config: GoFormerConfig, slot: int) -> None:
        super().__init__()
        self.channels, self.radius, self.slot = config.memory_size, config.memory_radius, slot
        self.norm = nn.LayerNorm(config.hidden_size)
        outputs = (1 + self.channels) * (2 * self.radius + 1) ** 2
        self.geometry_out = nn.Linear(config.hidden_size, outputs)

    def forward(
        self,
        hidden: Tensor,
        history: History,
        cache: Cache | None,
        memories: list[Tensor] | None = None,
    ) -> Tensor:
        """`[batch, queries, channels, POINTS + 1]`: the memory after each query has written.

        It is also added to `memories`, as the side to move sees it.
        """
        written = self.geometry_out(self.norm(hidden)).unflatten(2, (1 + self.channels, -1))
        gate, values = written.split([1, self.channels], dim=2)
        span = torch.arange(-self.radius, self.radius + 1, device=hidden.device).float()
        # Gates start wider near a move.
        nearness = 1.5 - (span[:, None] ** 2 + span**2).sqrt().flatten()
        gate = (gate + nearness.to(gate.dtype)).sigmoid()
        values = values * gate * color_signs(history, self.channels, gate.dtype)

        window = window_table(self.radius, hidden.device)[history.point()]
        # What falls off the board, or comes from a token that is no move, lands in the spare cell.
        window = window.masked_fill(~history.is_new[..., None], PASS)[:, :, None]
        kept = gate.new_ones(*gate.shape[:3], PASS + 1).scatter_(3, window, 1 - gate)
        added = values.new_zeros(*values.shape[:3], PASS + 1)
        added = added.scatter_(3, window.expand_as(values), values)
        if cache is not None and cache.get_seq_length(self.slot):
            earlier: Any = cache.layers[self.slot]
            added[:, 0] += kept[:, 0] * earlier.keys[:, :, -1]
        states = _recur(kept, added)
        if cache is not None:
            cache.update(states.transpose(1, 2), states.transpose(1, 2)[..., :1], self.slot)
        if memories is not None:
            memories.append(states * color_signs(history, self.channels, states.dtype))
        return states

    def around_move(self, states: Tensor, history: History) -> Tensor:
        """`[batch, queries, channels * window]`, from the side of the player to move."""
        window = window_table(self.radius, states.device)[history.point()][:, :, None]
        seen = states.gather(3, window.expand(-1, -1, self.channels, -1))
        signs = color_signs(history, self.channels, seen.dtype)
        return (seen * signs * (window != PASS)).flatten(2)
