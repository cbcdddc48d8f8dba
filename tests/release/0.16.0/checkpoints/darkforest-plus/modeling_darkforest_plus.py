"""A residual network for any board size, with heads for moves, ownership, lead and win rate.

- The first layer adds an embedding of each point's 3×3 shape, and of komi and rules.
- There is no batch norm: each block starts silent, so boards of several sizes can share a step.
- The lead is the sum of the ownership, plus komi, plus a learned correction. Hundreds of targets a
  position then teach it, in place of one.
- The win rate is the lead times a learned certainty, so the two always name the same leader.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_darkforest_plus import DarkforestPlusConfig

_KOMI_UNIT, _CORRECTION_UNIT, _CERTAINTY_UNIT = 20.0, 5.0, 0.2


@dataclass
class DarkforestPlusOutput(ModelOutput):
    """All is for the side to move."""

    loss: Tensor | None = None
    logits: Tensor | None = None  # [batch, size * size + 1], by index
    win_rate: Tensor | None = None  # [batch]
    lead: Tensor | None = None  # [batch], in points
    ownership: Tensor | None = None  # [batch, size, size], from +1 (own) to -1
    hidden_states: tuple[Tensor, ...] | None = None


class DarkforestPlusBlock(GradientCheckpointingLayer):
    def __init__(self, width: int, pools: bool) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.pooled = nn.Linear(width, width, bias=False) if pools else None

    def forward(self, hidden: Tensor) -> Tensor:
        inner = self.first(hidden).relu_()
        change = self.second(inner)
        if self.pooled is not None:
            change += self.pooled(_mean(inner))[:, :, None, None]
        return change.add_(hidden).relu_()


def _mean(planes: Tensor) -> Tensor:
    return planes.sum((2, 3)) / planes[0, 0].numel()  # backward, `mean` divides every point


class DarkforestPlusModel(PreTrainedModel):
    """Takes the inputs of `DarkforestPlusFeatureExtractor`.

    >>> from goformer import DarkforestPlusFeatureExtractor, Game
    >>> inputs = DarkforestPlusFeatureExtractor()(Game(size=9), return_tensors="pt")
    >>> DarkforestPlusModel(DarkforestPlusConfig())(**inputs).logits.shape
    torch.Size([1, 82])
    """

    config: DarkforestPlusConfig
    config_class = DarkforestPlusConfig
    main_input_name = "planes"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True

    def __init__(self, config: DarkforestPlusConfig) -> None:
        super().__init__(config)
        width, head = config.hidden_size, config.head_size
        self.stem = nn.Conv2d(config.num_planes, width, 3, padding=1, bias=False)
        self.stem_shapes = nn.Embedding(config.num_shapes, width)
        self.stem_settings = nn.Linear(config.num_settings, width)
        self.blocks = nn.ModuleList(
            DarkforestPlusBlock(width, pools=number % 2 == 1) for number in range(config.num_blocks)
        )
        self.head = nn.Conv2d(width, head, 1)
        self.points_out = nn.Conv2d(head, 2, 1)  # a move's logit, and the point's owner
        self.summary = nn.Linear(width + head + config.num_settings, 2 * head)
        self.board_out = nn.Linear(2 * head, 3)  # a pass's logit, the correction, the certainty
        self.post_init()
        if config.judges is None and config.architectures:  # saved before this was recorded
            config.judges = True
        self.anchor = None
        with suppress(ImportError):  # by name, since a saved copy of this code needs no goformer
            self.anchor = import_module("goformer.models.common.anchor").Anchor(bool(config.judges))

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Conv2d | nn.Linear):
            ends = [part for block in self.blocks for part in (block.second, block.pooled)]
            gain = 0.1 if module in (*ends, self.points_out, self.board_out) else 1.2
            init.normal_(module.weight, std=gain * module.weight[0].numel() ** -0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.05)

    @can_return_tuple
    def forward(
        self,
        planes: Tensor | None = None,
        shapes: Tensor | None = None,
        settings: Tensor | None = None,
        labels: Tensor | None = None,
        win_rate_labels: Tensor | None = None,
        lead_labels: Tensor | None = None,
        ownership_labels: Tensor | None = None,
        sizes: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> DarkforestPlusOutput:
        """`labels` are moves' indices or probabilities. The other targets may be NaN, or left out.

        With `sizes`, the rows are padded boards of several sizes, and only a loss is given.
        """
        inputs = {"planes": planes, "shapes": shapes, "settings": settings}
        if sizes is not None:
            inputs |= {"labels": labels, "win_rate_labels": win_rate_labels}
            inputs |= {"lead_labels": lead_labels, "ownership_labels": ownership_labels}
            mean_loss = import_module("goformer.models.common.mixed_sizes").mean_loss
            # Not `self(...)`: accelerate wraps that in one autocast, which cannot be entered twice.
            forward = partial(DarkforestPlusModel.forward, self)
            return DarkforestPlusOutput(loss=mean_loss(forward, sizes=sizes, **inputs))
        if planes is None or shapes is None or settings is None:
            raise ValueError("DarkforestPlusModel needs planes, shapes and settings")
        dtype = self.stem.weight.dtype
        komi, settings = _KOMI_UNIT * settings[:, 0].float(), settings.to(dtype)
        hidden = self.stem(planes.to(dtype).contiguous(memory_format=torch.channels_last))
        embedded = self.stem_shapes.weight.index_select(0, shapes.flatten())
        hidden += embedded.view(*shapes.shape, -1).to(hidden.dtype).permute(0, 3, 1, 2)
        states = [hidden.add_(self.stem_settings(settings)[:, :, None, None]).relu_()]
        for block in self.blocks:
            states.append(block(states[-1]))
        head = self.head(states[-1]).relu_()
        moves, owners = self.points_out(head).float().unbind(1)
        peaks = functional.adaptive_max_pool2d(head, 1).flatten(1)
        summary = self.summary(torch.cat([_mean(states[-1]), peaks, settings], dim=1)).relu()
        passing, correction, certainty = self.board_out(summary).float().unbind(1)

        logits, ownership = torch.cat([moves.flatten(1), passing[:, None]], dim=1), owners.tanh()
        lead = ownership.sum((1, 2)) + komi + _CORRECTION_UNIT * correction
        odds = lead.detach() * _CERTAINTY_UNIT * functional.softplus(certainty)
        loss = None
        if labels is not None:
            loss = functional.cross_entropy(logits, labels)
            if win_rate_labels is not None:
                loss = loss + 0.3 * _known(_LOG_LOSS, odds, win_rate_labels)
            if lead_labels is not None:
                loss = loss + 0.01 * _known(functional.smooth_l1_loss, lead, lead_labels)
            if ownership_labels is not None:
                loss = loss + 25 * _known(_LOG_LOSS, 2 * owners, (1 + ownership_labels) / 2)
        if loss is not None and self.anchor:
            loss = loss + self.anchor.loss(
                self,
                (odds.sigmoid(), lead, ownership),
                (win_rate_labels, lead_labels, ownership_labels),
                lambda start: DarkforestPlusModel.forward(start, **inputs)[1:4],
            )
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        kept = tuple(states) if output_hidden_states else None
        return DarkforestPlusOutput(loss, logits, odds.sigmoid(), lead, ownership, kept)


_LOG_LOSS = functional.binary_cross_entropy_with_logits


def _known(loss: Any, predicted: Tensor, targets: Tensor) -> Tensor:
    return (loss(predicted, targets.nan_to_num(), reduction="none") * targets.isfinite()).mean()


# Saved checkpoints then carry this code, and load where the package is not installed.
DarkforestPlusConfig.register_for_auto_class()
DarkforestPlusModel.register_for_auto_class("AutoModel")
