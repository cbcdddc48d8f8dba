"""An Ising model of territory that holds from the first move, on any board size.

The likelihood of whole endings asks for a coupling far past the critical one, since territory comes
in blocks. An open board is then one block, and the least field tips all of it. This model is fitted
to each point's expected owner instead, and its weights change as the board fills.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import can_return_tuple

from .configuration_staged_ising import StagedIsingConfig
from .modeling_ising import IsingOutput, symmetry_classes

_FULL = 0.8  # the share of the points that have stones at the last stage
_EDGE_LINES, _ROUNDS = 4, 16
_SCORE_WEIGHT = 0.2
_TIGHTEST = 1 - 1e-6  # a bond of 1 would pass on an infinite field


def propagate_beliefs(field: Tensor, coupling: Tensor) -> Tensor:
    """Each spin's effective field, whose tanh is near its magnetization. Unlike exact inference it
    is quick, and has a gradient. `coupling` is each board's orthogonal J."""
    bond = coupling.tanh().clamp(-_TIGHTEST, _TIGHTEST)[:, None, None]
    shifts = (1, -1, 0, 0), (-1, 1, 0, 0), (0, 0, 1, -1), (0, 0, -1, 1)  # opposites side by side
    total, heard = field, [torch.zeros_like(field)] * len(shifts)
    for _ in range(_ROUNDS):
        heard = [
            functional.pad((bond * (total - heard[way ^ 1]).tanh()).atanh(), shift)
            for way, shift in enumerate(shifts)
        ]
        total = field + sum(heard)
    return total


class StagedIsingModel(PreTrainedModel):
    """Predicts each point's expected owner from the stones.

    >>> StagedIsingModel(StagedIsingConfig())(stones=torch.zeros(1, 9, 9)).magnetization.shape
    torch.Size([1, 9, 9])
    """

    config: StagedIsingConfig
    config_class = StagedIsingConfig
    main_input_name = "stones"
    accepts_loss_kwargs = False

    def __init__(self, config: StagedIsingConfig) -> None:
        super().__init__(config)
        if config.num_stages < 1 or config.kernel_size % 2 == 0:
            raise ValueError("num_stages must be 1 or more, and kernel_size odd")
        stages, lines = config.num_stages, config.kernel_size // 2 + 1
        self.w = nn.Parameter(torch.empty(stages, lines * (lines + 1) // 2))  # corner to centre
        self.gain = nn.Parameter(torch.empty(stages, _EDGE_LINES * (_EDGE_LINES + 1) // 2))
        self.tempo = nn.Parameter(torch.empty(stages))  # the whole board's field for the turn
        self.J = nn.Parameter(torch.empty(stages))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        for parameter in module.parameters():
            init.zeros_(parameter)

    def terms(self, stones: Tensor) -> tuple[Tensor, Tensor]:
        """h and the orthogonal J of each board, from the two stages that it lies between."""
        if stones.ndim != 3 or stones.shape[1] != stones.shape[2]:
            raise ValueError(f"stones must be [batch, size, size], not {list(stones.shape)}")
        stones, device = stones.to(self.w), self.w.device
        size, side, stages = stones.shape[1], self.config.kernel_size, self.config.num_stages
        # By the root, since the first stones change the most.
        stage = (stones.abs().mean((1, 2)) / _FULL).clamp(max=1).sqrt() * (stages - 1)
        shares = (1 - (stage[:, None] - torch.arange(stages, device=device)).abs()).relu()
        with torch.autocast(device.type, enabled=False):
            kernels = (shares @ self.w)[:, symmetry_classes(side, side, device)]
            spread = functional.conv2d(stones, kernels[:, None], padding="same", groups=len(stones))
            gains = (shares @ self.gain)[:, symmetry_classes(size, _EDGE_LINES, device)]
            tempo = (shares @ self.tempo)[:, None, None] / size**2
            return spread * gains.exp() + tempo, shares @ self.J

    @can_return_tuple
    def forward(self, stones: Tensor, labels: Tensor | None = None, **kwargs: Any) -> IsingOutput:
        """`stones` and `labels` are `[batch, size, size]`, from +1 (the player to move) to -1.

        The magnetization is by belief propagation. The loss is each point's log-loss, plus a little
        for the error in the score.
        """
        fields = propagate_beliefs(*self.terms(torch.as_tensor(stones)))
        owners, loss = fields.tanh(), None
        if labels is not None:
            labels = torch.as_tensor(labels).to(fields)
            loss = functional.binary_cross_entropy_with_logits(2 * fields, (1 + labels) / 2)
            loss = loss + _SCORE_WEIGHT * (owners - labels).mean((1, 2)).abs().mean()
        return IsingOutput(loss, owners.detach())


# Saved checkpoints then carry this code, and load where the package is not installed.
StagedIsingConfig.register_for_auto_class()
StagedIsingModel.register_for_auto_class("AutoModel")
