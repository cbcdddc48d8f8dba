"""The board as the model makes it out: which played stones are left, and their liberties.

Only the true board teaches these layers. In layers that both shared, its gradients would drown
those of the moves.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .regions import Regions

MOST_LIBERTIES = 4  # more count as this many
GAIN = 4  # on the layers at either end, whose steps under AdamW would be too short
_WIDTH, _POOLED = 16, 4


def convolved(layer: nn.Conv2d, points: Tensor) -> Tensor:
    """Channels come last everywhere, which is also the fastest layout for a convolution."""
    return layer(points.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Seen(NamedTuple):
    presence: Tensor  # [positions, size, size]: the log-odds that a played stone is still there
    liberties: Tensor  # [positions, size, size, MOST_LIBERTIES]: logits
    boards: Tensor
    regions: Regions

    def planes(self) -> Tensor:
        """For each side's stones, the chance of each count of liberties."""
        chances = self.liberties.detach().movedim(-1, 0).softmax(0).movedim(0, -1)
        return torch.cat([chances * (self.boards == side)[..., None] for side in (1, 2)], dim=-1)


class GoFormerSight(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, _WIDTH, 3, padding=1)
        self.second = nn.Conv2d(_WIDTH, _WIDTH, 3, padding=1)
        self.pool_in, self.pool_out = nn.Linear(_WIDTH, _POOLED), nn.Linear(_POOLED + 1, _WIDTH)
        self.presence_out = nn.Linear(_WIDTH, 1)
        self.count = nn.Linear(3, _WIDTH)
        self.liberties_out = nn.Linear(_WIDTH, MOST_LIBERTIES)

    def forward(self, inputs: Tensor, players: Tensor) -> Seen:
        """`players` is a board of who played last at each point, as if nothing were captured."""
        inner = convolved(self.first, inputs).relu()
        shares = torch.cat([self.pool_in(inner).relu(), (players == 0)[..., None]], dim=-1)
        inner = convolved(self.second, inner) + self.pool_out(Regions(players).pooled(shares))
        presence = 3 + GAIN * self.presence_out(inner.relu())[..., 0].float()  # most stones stay

        boards = players * (presence > 0)
        regions = Regions(boards)
        kinds = functional.one_hot(boards.long(), 3).to(inputs.dtype)
        counted = self.count(GAIN * (regions.pooled(kinds) - 1)).relu()
        return Seen(presence, GAIN * self.liberties_out(counted).float(), boards, regions)
