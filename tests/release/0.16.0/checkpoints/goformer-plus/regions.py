"""Geometry on a board that the model has drawn for itself. Nothing here knows a rule of Go.

A board is `[positions, size, size]` of 0 (empty), 1 (the side to move) and 2. A *region* is a set
of points of one kind that touch.
"""

import torch
from torch import Tensor
from torch.nn import functional

from .geometry import cached_table

SHAPES = 3321  # 3×3 windows, up to symmetry
_OFF_BOARD = 3
_ROUNDS = 10  # each doubles the reach, so a spiral over the whole board is joined


def windows_of(boards: Tensor) -> list[Tensor]:
    """The 3×3 window of each point, in reading order."""
    size, padded = boards.shape[-1], functional.pad(boards, (1, 1, 1, 1), value=_OFF_BOARD)
    return [padded[:, r : r + size, c : c + size] for r in range(3) for c in range(3)]


def shapes_of(boards: Tensor) -> Tensor:
    """A number below `SHAPES` for each point's window."""
    codes = torch.zeros_like(boards)
    for points in windows_of(boards):
        codes = 4 * codes + points
    return _shape_table(boards.device)[codes.long()]


@cached_table
def _shape_table(device: torch.device) -> Tensor:
    boards = torch.cartesian_prod(*[torch.arange(3)] * 9).view(-1, 3, 3)
    edge, corner = boards.clone(), boards.clone()
    edge[:, 0] = corner[:, 0] = corner[:, :, 0] = _OFF_BOARD
    windows = torch.cat([boards, edge, corner])
    turned = [each.rot90(n, (1, 2)) for each in (windows, windows.mT) for n in range(4)]
    codes = (torch.stack(turned).flatten(2) * 4 ** torch.arange(9)).sum(2)
    is_first = torch.zeros(4**9, dtype=torch.long).index_fill(0, codes.amin(0), 1)
    numbers = (is_first.cumsum(0) - 1)[codes.amin(0)]
    return torch.zeros_like(is_first).scatter(0, codes.flatten(), numbers.repeat(8)).to(device)


class Regions:
    """The regions of some boards, whose points are numbered as one flat list."""

    def __init__(self, boards: Tensor) -> None:
        size, window = boards.shape[-1], windows_of(boards)
        points = torch.arange(boards.numel(), device=boards.device)
        sides = [(window[n], step) for n, step in ((1, -size), (3, -1), (5, 1), (7, size))]
        links = [points + step * (kind == boards).flatten() for kind, step in sides]
        self.firsts = _join(points, links, points // size**2 * size**2)
        """For each point, the first point of its region."""

        touched, is_new = [self.firsts], [points >= 0]
        for kind, step in sides:
            other = self.firsts.index_select(0, points + step * (kind != _OFF_BOARD).flatten())
            is_new.append(is_new[0])
            for earlier in touched:
                is_new[-1] = is_new[-1] & (other != earlier)
            touched.append(other)
        pairs = torch.cat(is_new).nonzero()[:, 0]
        self._senders = points.repeat(len(touched)).index_select(0, pairs)
        self._receivers = torch.cat(touched).index_select(0, pairs)

    def pooled(self, values: Tensor) -> Tensor:
        """At each point of `[..., channels]`: log(1 + the sum over its region and its border)."""
        flat = values.flatten(0, -2)
        senders, receivers, firsts = (
            points[:, None].expand(-1, flat.shape[1])
            for points in (self._senders, self._receivers, self.firsts)
        )
        sums = torch.zeros_like(flat).scatter_add(0, receivers, flat.gather(0, senders))
        return sums.log1p().gather(0, firsts).view(values.shape)


def _join(firsts: Tensor, links: list[Tensor], corners: Tensor) -> Tensor:
    """`links` has, for each side, every point's like neighbour there, or else the point.

    `corners` has the first point of each point's board.
    """
    for _ in range(_ROUNDS):
        lowest = firsts
        for link in links:
            lowest = torch.minimum(lowest, firsts.index_select(0, link))
        if not torch.compiler.is_exporting() and lowest.equal(firsts):
            break
        places = (lowest - corners).float()  # MPS reduces no integers; these are small and exact
        lowest = places.scatter_reduce(0, firsts, places, "amin").long() + corners
        firsts = lowest.index_select(0, lowest.index_select(0, lowest))
    return firsts
