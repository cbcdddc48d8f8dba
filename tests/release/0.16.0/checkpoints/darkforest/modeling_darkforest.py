"""Darkforest: a fully convolutional network that predicts the next k moves (Tian and Zhu, 2016).

A 5×5 layer, a stack of 3×3 layers with batch norm and ReLU, and a 3×3 layer to k maps, each a
softmax over the board. Move n of the k weighs 1/n in the loss. There is no pass output. Residual
pairs and global pooling are options that the published network lacks.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_darkforest import DarkforestConfig


@dataclass
class DarkforestOutput(ModelOutput):
    """`logits` is `[batch, k, size * size]`, by index."""

    loss: Tensor | None = None
    logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None


class DarkforestNorm(nn.BatchNorm2d):
    """With frozen weights, as under LoRA, its statistics stay too: no adapter would save them."""

    def forward(self, hidden: Tensor) -> Tensor:
        if self.weight.requires_grad:
            return super().forward(hidden)
        statistics = self.running_mean, self.running_var
        return nn.functional.batch_norm(hidden, *statistics, self.weight, self.bias, eps=self.eps)


class DarkforestLayer(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 3) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        self.norm = DarkforestNorm(outputs)

    def forward(self, hidden: Tensor, skip: Tensor | None = None) -> Tensor:
        hidden = self.norm(self.convolution(hidden))
        return (hidden if skip is None else hidden + skip).relu()


class DarkforestPair(GradientCheckpointingLayer):
    def __init__(self, config: DarkforestConfig, inputs: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.is_residual = config.residual and inputs == width
        self.first, self.second = DarkforestLayer(inputs, width), DarkforestLayer(width, width)
        self.pooled = nn.Linear(width, width) if config.global_pooling else None

    def forward(self, hidden: Tensor) -> Tensor:
        inner = self.first(hidden)
        if self.pooled is not None:
            inner = inner + self.pooled(inner.mean((2, 3)))[:, :, None, None]
        return self.second(inner, hidden if self.is_residual else None)


class DarkforestModel(PreTrainedModel):
    """Takes the planes of `DarkforestFeatureExtractor`, on a board of any size.

    >>> DarkforestModel(DarkforestConfig())(planes=torch.zeros(2, 33, 9, 9)).logits.shape
    torch.Size([2, 3, 81])
    """

    config: DarkforestConfig
    config_class = DarkforestConfig
    main_input_name = "planes"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True

    def __init__(self, config: DarkforestConfig) -> None:
        super().__init__(config)
        if config.num_hidden_layers < 2 or config.num_hidden_layers % 2:
            raise ValueError("num_hidden_layers must be even, and at least 2")
        self.stem = DarkforestLayer(config.num_planes, config.first_size, kernel=5)
        widths = [config.first_size, *[config.hidden_size] * (config.num_hidden_layers // 2 - 1)]
        self.pairs = nn.Sequential(*(DarkforestPair(config, inputs) for inputs in widths))
        self.policy_out = nn.Conv2d(config.hidden_size, config.num_moves, 3, padding=1, bias=False)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Conv2d | nn.Linear):
            init.normal_(module.weight, std=module.weight[0].numel() ** -0.5)
            if module.bias is not None:
                init.zeros_(module.bias)
        else:
            super()._init_weights(module)

    @can_return_tuple
    def forward(
        self,
        planes: Tensor,
        labels: Tensor | None = None,
        teacher_probabilities: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> DarkforestOutput:
        """`labels` is `[batch, k]`: the next moves' indices, or -100 where there is no stone.

        `teacher_probabilities`, of `[batch, size * size]`, take the place of the first move's.
        """
        planes = planes.to(self.stem.norm.weight.dtype)
        states = [self.stem(planes.contiguous(memory_format=torch.channels_last))]
        for pair in self.pairs:
            states.append(pair(states[-1]))
        logits = self.policy_out(states[-1]).flatten(2)
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        kept = tuple(states) if output_hidden_states else None
        if labels is None:
            return DarkforestOutput(logits=logits, hidden_states=kept)
        nats = nn.functional.cross_entropy(logits.float().transpose(1, 2), labels, reduction="none")
        by_move = nats.sum(0) / (labels >= 0).sum(0).clamp(min=1)
        if teacher_probabilities is not None:
            total = -(teacher_probabilities * logits[:, 0].float().log_softmax(-1)).sum()
            by_move[0] = total / teacher_probabilities.sum().clamp(min=1)
        weights = 1 / torch.arange(1, len(by_move) + 1, device=labels.device)
        return DarkforestOutput((by_move * weights).sum(), logits, kept)


# Saved checkpoints then carry this code, and load where the package is not installed.
DarkforestConfig.register_for_auto_class()
DarkforestModel.register_for_auto_class("AutoModel")
