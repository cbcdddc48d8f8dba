"""Keeping a network's judgements true while it learns from games that have no labels.

The heads share their layers with the moves, so they go astray unless something teaches them too.
Wherever a target is missing, that is a frozen copy of the network as it started. This is part of
the model's own loss, so that it also holds under a stock `Trainer`, and under LoRA.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import smooth_l1_loss

# The win rate, the lead in points, and ownership. Each has a row for each position.
Judged = Sequence[Tensor]
_WIN_RATE_WEIGHT, _LEAD_WEIGHT, _OWNERSHIP_WEIGHT = 5.0, 0.2, 40.0


class Anchor:
    """One model's memory of how it judged. It also keeps `config.judges` true to its training.

    Attributes:
        holds: whether the model could judge before this training.
        was_taught: whether it has since had a teacher's judgements.
    """

    def __init__(self, holds: bool) -> None:
        self.holds, self.was_taught = holds, False
        self._start: Any = None
        self._by_device: dict[torch.device, Any] = {}  # for `DataParallel`, whose replicas share us

    def fix(self, model: Any) -> None:
        """Hold to the weights of now, and not to those of the first batch that lacks a target."""
        self._start, self._by_device = self._frozen(model) if self.holds else None, {}

    @torch.compiler.disable
    def loss(
        self,
        model: Any,
        judged: Judged,
        targets: Sequence[Tensor | None],
        judge: Callable[[Any], Judged],
    ) -> Tensor | float:
        """How far `judged` has moved, where its `targets` are NaN or `None`. 0 without gradients.

        Args:
            judge: gives what `judged` is, for another copy of the model.
        """
        if not torch.is_grad_enabled() or not len(judged[0]):
            return 0.0
        gaps = [
            torch.ones_like(found, dtype=torch.bool) if target is None else target.isnan()
            for found, target in zip(judged, targets, strict=True)
        ]
        self.was_taught = self.was_taught or not all(gap.all() for gap in gaps)
        model.config.judges = self.holds or self.was_taught
        if not self.holds or not any(gap.any() for gap in gaps):
            return 0.0
        device = judged[0].device
        if device not in self._by_device:
            self._by_device[device] = self._frozen(self._start or model).to(device)
        with torch.no_grad():
            before = judge(self._by_device[device])
        win_rate, lead, ownership = (
            (now - then) * gap for now, then, gap in zip(judged, before, gaps, strict=True)
        )
        return (
            _WIN_RATE_WEIGHT * win_rate.square().mean()
            + _LEAD_WEIGHT * smooth_l1_loss(lead, torch.zeros_like(lead))
            + _OWNERSHIP_WEIGHT * ownership.square().mean()
        )

    def _frozen(self, model: Any) -> Any:
        # A replica's weights are plain attributes with a history, which `deepcopy` refuses.
        values = [value for module in model.modules() for value in vars(module).values()]
        copies = {id(each): each.detach().clone() for each in values if isinstance(each, Tensor)}
        return deepcopy(model, copies | {id(self): Anchor(False)}).eval().requires_grad_(False)
