"""A look at the whole board, as the model makes it out, before it names a move.

A few convolutions read that board and the memories, and correct the first look's logits. Points of
one kind that touch pool their features, since 3×3 layers cannot follow a long chain.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration_goformer import GoFormerConfig
from .geometry import GRID, PASS, POINTS
from .regions import SHAPES, Regions, shapes_of
from .sight import GAIN, MOST_LIBERTIES, GoFormerSight, Seen, convolved

_PLAIN_INPUTS = 6  # who played there (2), how lately (2), the first look, and being on the board
_LAST_MOVES = 5
_FINER_INPUTS = _LAST_MOVES + 9  # and the line from the edge, and four sums for stones and for gaps
_CORRECTION_UNIT, _CERTAINTY_UNIT = 5.0, 0.2
_POSITIONS_AT_ONCE = 48  # on a CPU, more would no longer fit its cache
_LOG_LOSS = functional.binary_cross_entropy_with_logits


class Study(NamedTuple):
    """What the head made of some positions. All is for the side to move."""

    corrections: Tensor  # [positions, vocabulary], to add to the logits
    played: Tensor  # [positions, size, size]: whether a stone was ever put there
    presence: Tensor  # as in `Seen`
    liberties: Tensor
    owners: Tensor  # [positions, size, size]: ownership, before its tanh
    lead: Tensor  # [positions], in points, before komi
    certainty: Tensor  # [positions]: the log-odds of a win for each point of lead

    def judged(self) -> tuple[Tensor, Tensor, Tensor]:
        """The win rate with a lead of five points, the lead, and ownership."""
        ownership = self.owners.tanh()
        total = ownership.sum((1, 2))  # `lead` passes no gradient to it
        return (5 * self.certainty).sigmoid(), self.lead + total - total.detach(), ownership

    def board_loss(self, liberties: Tensor) -> Tensor:
        """`liberties` is 0 on an empty point."""
        is_stone = liberties > 0
        missed = _LOG_LOSS(self.presence, is_stone.float(), reduction="none") * self.played
        classes = (liberties.long() - 1).clamp(min=0)
        miscounted = functional.cross_entropy(
            self.liberties.movedim(-1, 1), classes, reduction="none"
        )
        is_counted = is_stone & (self.presence > 0)
        return (6 * missed + 0.5 * miscounted * is_counted).sum() / max(liberties.numel(), 1)

    def judging_loss(self, ownership: Tensor, verdicts: Tensor) -> Tensor:
        """`verdicts` is `[positions, 3]`: win rate, lead with komi, and komi. NaN is unknown.

        The weights are small because a game's positions all err alike, which makes for noise.
        """
        win_rate, lead, komi = verdicts.unbind(1)
        guess = self.lead + komi.nan_to_num()
        return (
            0.5 * _known(_LOG_LOSS, 2 * self.owners, (1 + ownership) / 2)
            + 0.001 * _known(functional.smooth_l1_loss, guess, lead)
            + 0.02 * _known(_LOG_LOSS, guess.detach() * self.certainty, win_rate)
        )


def _known(loss: Callable[..., Tensor], predicted: Tensor, targets: Tensor) -> Tensor:
    losses = loss(predicted, targets.nan_to_num(), reduction="none") * targets.isfinite()
    return losses.sum() / max(targets.numel(), 1)


class GoFormerBoardBlock(nn.Module):
    def __init__(self, width: int, pooled: int, pools_board: bool) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.pools = bool(pooled)
        if pooled:
            self.region_in = nn.Linear(width, pooled)
            self.region_out = nn.Linear(pooled, width, bias=False)
        self.pooled = nn.Linear(width, width, bias=False) if pools_board else None

    def forward(self, points: Tensor, regions: Regions) -> Tensor:
        inner = convolved(self.first, points).relu()
        change = convolved(self.second, inner)
        if self.pools:
            change = change + self.region_out(regions.pooled(self.region_in(inner).relu()))
        if self.pooled is not None:
            change = change + self.pooled(_mean(inner))[:, None, None]
        return (change + points).relu_()


def _mean(points: Tensor) -> Tensor:
    return points.sum((1, 2)) / points.shape[1] ** 2  # backward, `mean` divides every point


def _finer(ages: Tensor, seen: Seen) -> Tensor:
    """The last moves one by one, the line from the edge, and what lies in and beside a region."""
    lately = ages[..., None] == torch.arange(1, _LAST_MOVES + 1, device=ages.device)
    lines = torch.arange(ages.shape[1], device=ages.device)
    lines = torch.minimum(lines, lines.flip(0))
    edge = torch.minimum(lines[:, None], lines).clamp(max=6).expand_as(ages)[..., None] / 6
    kinds = functional.one_hot(seen.boards.long(), 3).bool()
    sums = seen.regions.pooled(torch.cat([kinds, lately[..., :1]], dim=-1).float()) / 2
    is_gap = kinds[..., :1]
    return torch.cat([lately, edge, sums * is_gap, sums * ~is_gap], dim=-1)


class GoFormerBoardHead(nn.Module):
    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__()
        self.size, width = config.board_size, config.board_width
        inputs = _PLAIN_INPUTS + config.num_hidden_layers * config.memory_size
        self.sight = GoFormerSight(inputs)
        self.first_look_weight, outlet = config.first_look_weight, config.outlet_size
        inputs += 2 * MOST_LIBERTIES + (_FINER_INPUTS if outlet else 0)
        self.stem = nn.Conv2d(inputs, width, 3, padding=1)
        self.shapes = nn.Embedding(SHAPES, width)
        self.context = nn.Linear(config.hidden_size, width)
        self.blocks = nn.ModuleList(
            GoFormerBoardBlock(
                width, 0 if number % 2 else config.region_width, outlet > 0 and number % 2 == 1
            )
            for number in range(config.num_board_blocks)
        )
        self.outlet = nn.Linear(width, outlet) if outlet else None
        self.points_out = nn.Linear(outlet or width, 2)  # a move's logit, and the point's owner
        self.summary = nn.Linear(width + outlet + config.hidden_size, 2 * width)
        self.board_out = nn.Linear(2 * width, 3)  # a pass's logit, the lead's rest, the certainty

    def forward(
        self, hidden: Tensor, logits: Tensor, planes: Tensor, ages: Tensor, *memories: Tensor
    ) -> Study:
        """Each has a row for each position. `logits` are the first look's."""
        chances = logits.detach().float().log_softmax(-1)[..., None].clamp(min=-10) / 5 + 2
        parts = [planes[..., :3], (ages[..., None] / 10).log1p() / 2, chances]
        parts += [torch.ones_like(chances), *(memory.mT / 2 for memory in memories)]
        inputs = torch.cat([part[:, :POINTS].to(hidden.dtype) for part in parts], dim=2)
        rows = self._board(inputs), self._board(ages), hidden, logits
        if torch.compiler.is_exporting() or not hidden.is_cpu:
            return self._study(*rows)
        pieces = zip(*(each.split(_POSITIONS_AT_ONCE) for each in rows), strict=True)
        return Study(*map(torch.cat, zip(*(self._study(*each) for each in pieces), strict=True)))

    def _board(self, values: Tensor) -> Tensor:
        """From a value for each token. A small board is the lower left corner of the large one."""
        return values[:, :POINTS].unflatten(1, (GRID, GRID))[:, -self.size :, : self.size]

    def _study(self, inputs: Tensor, ages: Tensor, hidden: Tensor, logits: Tensor) -> Study:
        players = (inputs[..., 0] + 2 * inputs[..., 1]).detach().int()
        seen = self.sight(inputs, players)
        parts = [inputs, seen.planes(), *([_finer(ages, seen)] if self.outlet else [])]
        points = convolved(self.stem, torch.cat([part.to(inputs.dtype) for part in parts], dim=-1))
        shapes = self.shapes.weight.index_select(0, shapes_of(seen.boards).flatten())
        points = points.add(shapes.view(points.shape).to(points.dtype), alpha=GAIN)
        points = (points + self.context(hidden)[:, None, None] / GAIN).relu_()
        for block in self.blocks:
            points = block(points, seen.regions)

        whole = [_mean(points)]
        if self.outlet:
            points = self.outlet(points).relu_()
            whole.append(points.flatten(1, 2).max(1).values)
        moves, owners = self.points_out(points).float().unbind(-1)
        summary = self.summary(torch.cat([*whole, hidden], dim=1)).relu()
        passing, rest, certainty = self.board_out(summary).float().unbind(1)
        dropped = (1 - self.first_look_weight) * logits
        moves, passing = GAIN * moves - self._board(dropped), GAIN * passing - dropped[:, PASS]
        moves = functional.pad(moves, (0, GRID - self.size, GRID - self.size, 0)).flatten(1)
        corrections = torch.cat([moves, passing[:, None]], dim=1)
        return Study(
            functional.pad(corrections, (0, logits.shape[1] - PASS - 1)),
            players > 0,
            seen.presence,
            seen.liberties,
            owners,
            owners.detach().tanh().sum((1, 2)) + _CORRECTION_UNIT * rest,
            _CERTAINTY_UNIT * functional.softplus(certainty),
        )
