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
from .sight import GAIN, MOST_LIBERTIES, GoFormerSight, convolved

_PLAIN_INPUTS = 6  # who played there (2), how lately (2), the first look, and being on the board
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
    def __init__(self, width: int, pooled: int) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.pools = bool(pooled)
        if pooled:
            self.region_in = nn.Linear(width, pooled)
            self.region_out = nn.Linear(pooled, width, bias=False)

    def forward(self, points: Tensor, regions: Regions) -> Tensor:
        inner = convolved(self.first, points).relu()
        change = convolved(self.second, inner)
        if self.pools:
            change = change + self.region_out(regions.pooled(self.region_in(inner).relu()))
        return (change + points).relu_()


class GoFormerBoardHead(nn.Module):
    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__()
        self.size, width = config.board_size, config.board_width
        inputs = _PLAIN_INPUTS + config.num_hidden_layers * config.memory_size
        self.sight = GoFormerSight(inputs)
        self.stem = nn.Conv2d(inputs + 2 * MOST_LIBERTIES, width, 3, padding=1)
        self.shapes = nn.Embedding(SHAPES, width)
        self.context = nn.Linear(config.hidden_size, width)
        self.blocks = nn.ModuleList(
            GoFormerBoardBlock(width, 0 if number % 2 else config.region_width)
            for number in range(config.num_board_blocks)
        )
        self.points_out = nn.Linear(width, 2)  # a move's logit, and the point's owner
        self.summary = nn.Linear(width + config.hidden_size, 2 * width)
        self.board_out = nn.Linear(2 * width, 3)  # a pass's logit, the lead's rest, the certainty

    def forward(
        self, hidden: Tensor, logits: Tensor, planes: Tensor, ages: Tensor, *memories: Tensor
    ) -> Study:
        """Each has a row for each position. `logits` are the first look's."""
        chances = logits.detach().float().log_softmax(-1)[..., None].clamp(min=-10) / 5 + 2
        parts = [planes[..., :3], (ages[..., None] / 10).log1p() / 2, chances]
        parts += [torch.ones_like(chances), *(memory.mT / 2 for memory in memories)]
        inputs = torch.cat([part[:, :POINTS].to(hidden.dtype) for part in parts], dim=2)
        inputs = inputs.unflatten(1, (GRID, GRID))[:, -self.size :, : self.size]
        if torch.compiler.is_exporting() or not hidden.is_cpu:
            return self._study(inputs, hidden, logits.shape[1])
        pieces = zip(*(each.split(_POSITIONS_AT_ONCE) for each in (inputs, hidden)), strict=True)
        studies = [self._study(boards, states, logits.shape[1]) for boards, states in pieces]
        return Study(*map(torch.cat, zip(*studies, strict=True)))

    def _study(self, inputs: Tensor, hidden: Tensor, vocabulary: int) -> Study:
        players = (inputs[..., 0] + 2 * inputs[..., 1]).detach().int()
        seen = self.sight(inputs, players)
        points = convolved(self.stem, torch.cat([inputs, seen.planes().to(inputs.dtype)], dim=-1))
        shapes = self.shapes.weight.index_select(0, shapes_of(seen.boards).flatten())
        points = points.add(shapes.view(points.shape).to(points.dtype), alpha=GAIN)
        points = (points + self.context(hidden)[:, None, None] / GAIN).relu_()
        for block in self.blocks:
            points = block(points, seen.regions)

        moves, owners = self.points_out(points).float().unbind(-1)
        mean = points.sum((1, 2)) / self.size**2  # backward, `mean` divides every point
        summary = self.summary(torch.cat([mean, hidden], dim=1)).relu()
        passing, rest, certainty = self.board_out(summary).float().unbind(1)
        moves = functional.pad(moves, (0, GRID - self.size, GRID - self.size, 0)).flatten(1)
        corrections = GAIN * torch.cat([moves, passing[:, None]], dim=1)
        return Study(
            functional.pad(corrections, (0, vocabulary - PASS - 1)),
            players > 0,
            seen.presence,
            seen.liberties,
            owners,
            owners.detach().tanh().sum((1, 2)) + _CORRECTION_UNIT * rest,
            _CERTAINTY_UNIT * functional.softplus(certainty),
        )
