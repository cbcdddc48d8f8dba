"""The blocks' results. Tokens may share a query, so these go from queries back to tokens."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .geometry import GRID, POINTS, History


@dataclass
class Reading:
    """What the blocks made of a batch, by query: one for each step, or one for each new token."""

    history: History
    queries: Tensor | None  # [batch, tokens]: each token's query, if tokens share them
    opens: Tensor  # [batch, new tokens]: which open a step
    last: Tensor
    states: list[Tensor] | None
    attentions: list[Tensor] | None
    memories: list[Tensor] | None

    def by_token(self, values: Tensor) -> Tensor:
        if self.queries is None:
            return values
        rows = values.shape[1] * torch.arange(len(values), device=values.device)[:, None]
        chosen = values.flatten(0, 1).index_select(0, (rows + self.queries).flatten())
        return chosen.unflatten(0, self.queries.shape)

    def studied(self, head: nn.Module, logits: Tensor, tokens: Tensor | None) -> list[Tensor]:
        """What the board head finds, with a row for each of the masked `tokens`."""
        parts = self.last, logits, self.history.planes, self.history.ages, *(self.memories or ())
        rows = [part.flatten(0, 1) for part in parts]
        if self.queries is None and tokens is None:
            return list(head(*rows))
        numbers = torch.arange(len(rows[0]), device=logits.device).view(logits.shape[:2])
        numbers = self.by_token(numbers).flatten()
        numbers = numbers if tokens is None else numbers[tokens.flatten()]
        numbers, places = numbers.unique(return_inverse=True)  # `>` and padding repeat a query
        found = head(*(part.index_select(0, numbers) for part in rows))
        return [part.index_select(0, places) for part in found]

    def asked_for(self, size: int) -> dict[str, Any]:
        """The optional outputs. A small board is the lower left corner of the large one."""
        boards = [
            memory[..., :POINTS].unflatten(3, (GRID, GRID))[..., -size:, :size]
            for memory in self.memories or ()
        ]
        parts = {"hidden_states": self.states, "attentions": self.attentions}
        parts["memories"] = self.memories and boards
        return {
            name: tuple(map(self.by_token, values))
            for name, values in parts.items()
            if values is not None
        }


def spread(rows: Tensor, tokens: Tensor | None, like: Tensor) -> Tensor:
    """From a row for each of the masked `tokens` to `[batch, tokens, ...]`."""
    if tokens is None:
        return rows.unflatten(0, like.shape[:2])
    return rows.new_zeros(*tokens.shape, *rows.shape[1:]).index_put((tokens,), rows)
