"""What a token sequence says about the board, with no rules and so no captures.

A *step* is the start token or a move. A `>` opens no step: it shares that of the move before it.
Everything here is a function of the steps so far, so `>` and padding disturb no offset or colour.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from itertools import pairwise
from typing import ParamSpec, TypeVar

import torch
from torch import Tensor

GRID = 19
POINTS = GRID * GRID  # ids below this are points
PASS, MARK, START, END, PAD = range(POINTS, POINTS + 5)  # later ids are tokens that a user added
REACH = 5  # offsets up to this many lines each way are told apart
OFFSETS = (2 * REACH + 1) ** 2 + 1  # the last stands for "far away, or not a point"
PLANES = 4  # played by the side to move, played by the other side, how lately, and off the board
# By a number's bytes, a type that holds all of a point's planes: moving them as one is much faster.
_WHOLE_CELL = {2: torch.int64, 4: torch.complex128}
_ROUNDS = 14  # so an exported graph reads up to 16,384 tokens

P = ParamSpec("P")
R = TypeVar("R")


@dataclass
class History:
    """The steps of a batch, and the steps at which the model is to predict."""

    tokens: Tensor  # [batch, steps]: each step's token
    marked: Tensor  # [batch, steps]: 1 if `>` stood before it
    at: Tensor  # [batch, queries]: step numbers, never decreasing
    is_new: Tensor  # [batch, queries]: false where a query repeats the step before it
    planes: Tensor  # [batch, queries, POINTS + 1, PLANES]: the last cell is off the board
    ages: Tensor  # [batch, queries, POINTS + 1]: 1 for the last move; 0 if never played

    def point(self, back: int = 0) -> Tensor:
        """`[batch, queries]`: the point played `back` steps before each query, or PASS."""
        tokens = self.tokens.gather(1, (self.at - back).clamp(min=0))
        return tokens.clamp(max=PASS).masked_fill(self.at < back, PASS)

    def around(self, points: Tensor) -> Tensor:
        """`[batch, queries, ..., n * PLANES]`, for `points` of `[batch, queries, ..., n]`."""
        can_pack = self.planes.is_cpu and not torch.compiler.is_exporting()
        if can_pack and (whole := _WHOLE_CELL.get(self.planes.element_size())):
            packed = self.planes.view(whole)[..., 0].gather(2, points.flatten(2))
            return packed.view(self.planes.dtype).view(*points.shape[:-1], -1)
        cells = points.flatten(2)[..., None].expand(-1, -1, -1, PLANES)
        return self.planes.gather(2, cells).view(*points.shape[:-1], -1)


def number_steps(input_ids: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Which tokens open a step, and each token's step. `real` is false on padding."""
    opens = real & ((input_ids <= PASS) | (real.cumsum(1) == 1))
    return opens, (opens.cumsum(1) - 1).clamp(min=0)


def read_history(
    input_ids: Tensor, opens: Tensor, steps: Tensor, at: Tensor, is_new: Tensor, dtype: torch.dtype
) -> History:
    batch, count = input_ids.shape
    slots = steps.masked_fill(~opens, count)  # other tokens land in a spare column

    def by_step(values: Tensor, fill: int) -> Tensor:
        return values.new_full((batch, count + 1), fill).scatter(1, slots, values)[:, :count]

    tokens = by_step(input_ids, PASS)
    marked = by_step((input_ids == MARK).roll(1, 1).long() * (steps > 0), 0)

    # Enter each step at the first query that follows it, then carry it forward.
    numbers = torch.arange(count, device=at.device).expand(batch, -1).contiguous()
    if torch.compiler.is_exporting():
        first_query = (at[:, None, :] < numbers[..., None]).sum(2)
    else:
        first_query = torch.searchsorted(at.contiguous(), numbers)
    played = torch.zeros(
        batch, (at.shape[1] + 1) * (PASS + 1), dtype=torch.float32, device=at.device
    )
    cells = first_query * (PASS + 1) + tokens.clamp(max=PASS)
    # In floats, since MPS reduces no integers.
    played.scatter_reduce_(1, cells, numbers.float() * (tokens < PASS), "amax")
    played = _running_maximum(played.int().view(batch, -1, PASS + 1)[:, :-1])
    ages = (at[..., None].int() - played + 1) * played.sign()
    planes = _planes_by_age(count + 1, at.device).to(dtype).index_select(0, ages.flatten())
    planes = planes.view(*ages.shape, PLANES)
    planes[:, :, PASS, -1] = 1
    return History(tokens, marked, at, is_new, planes, ages)


def doubling_rounds(values: Tensor) -> tuple[Tensor, ...]:
    """The places 1, 2, 4... before each along dimension 1, or else the first place.

    A graph cannot loop over a length that it does not know, but can scan it in these few rounds.
    """
    places = torch.arange(values.shape[1], device=values.device)
    gaps = torch.tensor([2**number for number in range(_ROUNDS)], device=values.device)
    return (places - gaps[:, None]).clamp(min=0).unbind()


def _running_maximum(values: Tensor) -> Tensor:
    if torch.compiler.is_exporting():
        for earlier in doubling_rounds(values):
            values = torch.maximum(values, values.index_select(1, earlier))
    else:
        for before, after in pairwise(values.unbind(1)):  # cummax is several times slower
            torch.maximum(before, after, out=after)
    return values


def _planes_by_age(ages: int, device: torch.device) -> Tensor:
    """Row 0 is a point never played, and row 1 the last move."""
    age = torch.arange(ages, device=device)
    odd, lately = (age % 2).float(), 2 * torch.exp(-age.float() / 6)
    planes = torch.stack([1 - odd, odd, lately, 0 * odd], dim=1)
    return planes * (age > 0)[:, None]


def _coordinates(device: torch.device) -> tuple[Tensor, Tensor]:
    ids = torch.arange(POINTS, device=device)
    return ids // GRID, ids % GRID


def cached_table(make: Callable[P, R]) -> Callable[P, R]:
    """Caches a table, but not the fake one of an export."""
    known: dict[object, R] = {}

    @wraps(make)
    def table(*args: P.args, **kwargs: P.kwargs) -> R:
        if (key := (*args, *kwargs.items())) not in known:
            if torch.compiler.is_exporting():
                return make(*args, **kwargs)
            with torch.inference_mode(False):  # it may later serve in training
                known[key] = make(*args, **kwargs)
        return known[key]

    return table


@cached_table
def offset_table(device: torch.device) -> Tensor:
    """`[POINTS + 1, POINTS + 1]`: the class of the offset from one point to another."""
    down, right = (line[None, :] - line[:, None] for line in _coordinates(device))
    near = torch.maximum(down.abs(), right.abs()) <= REACH
    classes = torch.where(near, (down + REACH) * (2 * REACH + 1) + right + REACH, OFFSETS - 1)
    return torch.nn.functional.pad(classes, (0, 1, 0, 1), value=OFFSETS - 1)


@cached_table
def window_table(radius: int, device: torch.device) -> Tensor:
    """`[POINTS + 1, (2 * radius + 1) ** 2]`: the points around each point; PASS off the board."""
    span = torch.arange(-radius, radius + 1, device=device)
    row, column = _coordinates(device)
    rows, columns = row[:, None, None] + span[:, None], column[:, None, None] + span
    inside = (rows >= 0) & (rows < GRID) & (columns >= 0) & (columns < GRID)
    windows = torch.where(inside, rows * GRID + columns, PASS).flatten(1)
    return torch.nn.functional.pad(windows, (0, 0, 0, 1), value=PASS)


@cached_table
def folded_window_table(radius: int, size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Each point's window and place, once the board is turned to bring it into one octant.

    The eight copies of an edge shape then look alike, and are learned once.
    """
    row, column = _coordinates(device)
    row = row - (GRID - size)
    windows = window_table(radius, device)[:POINTS].view(POINTS, 2 * radius + 1, -1)
    windows = torch.where((2 * row >= size)[:, None, None], windows.flip(1), windows)
    windows = torch.where((2 * column >= size)[:, None, None], windows.flip(2), windows)
    row, column = (torch.minimum(line, size - 1 - line).clamp(min=0) for line in (row, column))
    windows = torch.where((row > column)[:, None, None], windows.mT, windows)
    return windows.flatten(1), torch.minimum(row, column) * GRID + torch.maximum(row, column)
