"""KataGo's network (Wu, 2019): a residual trunk with heads for moves, result, lead and ownership.

- Each convolution comes after a norm and an activation. A network file holds the norms' statistics
  as constants, so here a norm is a scale and a bias for each channel, in training too.
- Some blocks pool the whole board into a bias, and newer networks nest blocks in a bottleneck.
- In the newest, the blocks are those of a transformer.
- Pooling is scaled by the board's size, so one network serves all sizes.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.activations import ACT2FN
from transformers.modeling_layers import GradientCheckpointingLayer
from transformers.utils import ModelOutput, can_return_tuple

from .attention import KataGoAttention, KataGoFeedForward
from .configuration_katago import KataGoConfig

_PLANES, _SETTINGS, _PLAYER_INPUTS = 22, 19, 192
_SUPERKO, _TERRITORY = 6, 9  # among the settings


@dataclass
class KataGoOutput(ModelOutput):
    """All is for the side to move. In the win rate, a game without a result is half a win."""

    loss: Tensor | None = None
    logits: Tensor | None = None  # [batch, size * size + 1], by index
    win_rate: Tensor | None = None  # [batch]
    lead: Tensor | None = None  # [batch], in points
    ownership: Tensor | None = None  # [batch, size, size], from +1 (own) to -1
    hidden_states: tuple[Tensor, ...] | None = None


def _convolution(inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)


def _extent(planes: Tensor) -> float:
    return (planes.shape[-1] - 14) / 10


class KataGoNorm(nn.Module):
    """The norm and the activation after it."""

    def __init__(self, config: KataGoConfig, width: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.empty(width)), nn.Parameter(torch.empty(width))
        self.activation = ACT2FN[config.hidden_act]

    def forward(self, hidden: Tensor) -> Tensor:
        # Under autocast, float32 factors would widen every plane again.
        bias, scale = (each.to(hidden.dtype)[:, None, None] for each in (self.bias, self.weight))
        return self.activation(torch.addcmul(bias, hidden, scale))


class KataGoPooling(nn.Module):
    def __init__(
        self, config: KataGoConfig, inputs: int, width: int, outputs: int, kernel: int
    ) -> None:
        super().__init__()
        self.convolution, self.norm = _convolution(inputs, width, kernel), KataGoNorm(config, width)
        self.to_bias = nn.Linear(3 * width, outputs, bias=False)

    def forward(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        """The pooled board, and the bias made from it."""
        hidden = self.norm(self.convolution(hidden))
        mean = hidden.mean((2, 3))
        pooled = torch.cat([mean, mean * _extent(hidden), hidden.amax((2, 3))], dim=1)
        return pooled, self.to_bias(pooled)[:, :, None, None]


class KataGoBlock(GradientCheckpointingLayer):
    def __init__(
        self,
        config: KataGoConfig,
        width: int,
        inner_size: int,
        pooled_size: int = 0,
        blocks: list[dict[str, Any]] | None = None,
    ) -> None:
        super().__init__()
        kernel = 1 if blocks else 3
        self.first_norm = KataGoNorm(config, width)
        self.first = _convolution(width, inner_size, kernel)
        self.pooling = None
        if pooled_size:
            self.pooling = KataGoPooling(config, width, pooled_size, inner_size, kernel)
        self.blocks = nn.Sequential(*(_block(config, inner_size, b) for b in blocks or ()))
        self.second_norm = KataGoNorm(config, inner_size)
        self.second = _convolution(inner_size, width, kernel)

    def forward(self, hidden: Tensor) -> Tensor:
        normed = self.first_norm(hidden)
        inner = self.blocks(self.first(normed))
        if self.pooling:
            inner = inner + self.pooling(normed)[1]
        return hidden + self.second(self.second_norm(inner))


def _block(config: KataGoConfig, width: int, shape: dict[str, Any]) -> nn.Module:
    if "heads" in shape:
        return KataGoAttention(width, **shape)
    if "gated_size" in shape:
        return KataGoFeedForward(width, **shape)
    return KataGoBlock(config, width, **shape)


def _player_reader(config: KataGoConfig, first: int, second: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(_PLAYER_INPUTS, first),
        ACT2FN[config.hidden_act],
        nn.Linear(first, second),
        ACT2FN[config.hidden_act],
        nn.Linear(second, config.hidden_size, bias=False),
    )


class KataGoPolicyHead(nn.Module):
    def __init__(self, config: KataGoConfig) -> None:
        super().__init__()
        trunk, width, pooled = config.hidden_size, config.policy_size, config.policy_pooled_size
        self.first = _convolution(trunk, width, 1)
        self.pooling = KataGoPooling(config, trunk, pooled, width, 1)
        self.norm, self.policy_out = KataGoNorm(config, width), _convolution(width, 1, 1)
        self.pass_hidden = nn.Linear(3 * pooled, width) if config.network_version >= 15 else None
        self.pass_out = nn.Linear(width if self.pass_hidden else 3 * pooled, 1, bias=False)

    def forward(self, hidden: Tensor) -> Tensor:
        pooled, bias = self.pooling(hidden)
        points = self.policy_out(self.norm(self.first(hidden) + bias))
        if self.pass_hidden:
            pooled = self.norm.activation(self.pass_hidden(pooled))
        return torch.cat([points.flatten(1), self.pass_out(pooled)], dim=1).float()


class KataGoValueHead(nn.Module):
    def __init__(self, config: KataGoConfig) -> None:
        super().__init__()
        width, hidden = config.value_size, config.value_hidden_size
        self.first, self.norm = (
            _convolution(config.hidden_size, width, 1),
            KataGoNorm(config, width),
        )
        self.hidden = nn.Linear(3 * width, hidden)
        self.result_out, self.lead_out = nn.Linear(hidden, 3), nn.Linear(hidden, 1)
        self.ownership_out = _convolution(width, 1, 1)

    def forward(self, hidden: Tensor) -> tuple[Tensor, ...]:
        """The logits of a win, a loss and no result; the lead; and the owners before their tanh."""
        inner = self.norm(self.first(hidden))
        mean, extent = inner.mean((2, 3)), _extent(inner)
        pooled = torch.cat([mean, mean * extent, mean * (extent**2 - 0.1)], dim=1)
        pooled = self.norm.activation(self.hidden(pooled))
        outputs = self.result_out(pooled), self.lead_out(pooled), self.ownership_out(inner)
        return tuple(output.float().squeeze(1) for output in outputs)


class KataGoModel(PreTrainedModel):
    """Takes the inputs of `KataGoFeatureExtractor`. `from_katago` reads a network file."""

    config: KataGoConfig
    config_class = KataGoConfig
    main_input_name = "planes"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True

    def __init__(self, config: KataGoConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.stem = _convolution(_PLANES, width, config.stem_kernel)
        self.stem_settings = nn.Linear(_SETTINGS, width, bias=False)
        self.stem_players = (
            _player_reader(config, *config.rank_sizes) if config.rank_sizes else None
        )
        self.blocks = nn.ModuleList(_block(config, width, b) for b in config.blocks or ())
        self.norm = KataGoNorm(config, width)
        self.policy, self.value = KataGoPolicyHead(config), KataGoValueHead(config)
        self.post_init()
        if config.judges is None and config.architectures:  # saved before this was recorded
            config.judges = True
        self.anchor = None
        with suppress(ImportError):  # by name, since a saved copy of this code needs no goformer
            self.anchor = import_module("goformer.models.common.anchor").Anchor(bool(config.judges))

    @classmethod
    def from_katago(cls, file: str | PathLike[str]) -> Self:
        """The network in a `.bin.gz`, `.txt.gz`, `.bin` or `.txt` file of KataGo's."""
        # By name, or transformers would demand goformer of all who load a saved copy of this code.
        reader = import_module("goformer.models.katago.network_file")
        config, weights = reader.read_network(Path(file))
        with torch.device("meta"):
            model = cls(KataGoConfig(**config | {"judges": True}))
        model.load_state_dict({name: torch.tensor(w) for name, w in weights.items()}, assign=True)
        return model.eval()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Conv2d | nn.Linear):
            init.normal_(module.weight, std=0.7 * module.weight[0].numel() ** -0.5)
        elif isinstance(module, KataGoNorm | nn.RMSNorm):
            init.ones_(module.weight)
        elif isinstance(module, KataGoAttention):
            init.normal_(module.turns, std=0.5)
        if isinstance(bias := getattr(module, "bias", None), Tensor):
            init.zeros_(bias)

    @can_return_tuple
    def forward(
        self,
        planes: Tensor | None = None,
        settings: Tensor | None = None,
        labels: Tensor | None = None,
        win_rate_labels: Tensor | None = None,
        lead_labels: Tensor | None = None,
        ownership_labels: Tensor | None = None,
        sizes: Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> KataGoOutput:
        """`labels` are moves' indices or probabilities. The other targets may be NaN, or left out.

        With `sizes`, the rows are padded boards of several sizes, and only a loss is given.
        """
        inputs = {"planes": planes, "settings": settings}
        if sizes is not None:
            inputs |= {"labels": labels, "win_rate_labels": win_rate_labels}
            inputs |= {"lead_labels": lead_labels, "ownership_labels": ownership_labels}
            mean_loss = import_module("goformer.models.common.mixed_sizes").mean_loss
            # Not `self(...)`: accelerate wraps that in one autocast, which cannot be entered twice.
            forward = partial(KataGoModel.forward, self)
            return KataGoOutput(loss=mean_loss(forward, sizes=sizes, **inputs))
        if planes is None or settings is None:
            raise ValueError("KataGoModel needs planes and settings")
        dtype = self.stem.weight.dtype
        bias = self.stem_settings(settings[:, :_SETTINGS].to(dtype))
        if self.stem_players:
            if settings.shape[1] == _SETTINGS:
                raise ValueError("this network needs KataGoFeatureExtractor(imitates_ranks=True)")
            bias = bias + self.stem_players(settings[:, _SETTINGS:].to(dtype))
        stem = self.stem(planes.to(dtype, memory_format=torch.channels_last))
        states = [stem + bias[:, :, None, None]]
        for block in self.blocks:
            states.append(block(states[-1]))
        hidden = states[-1]
        if self.config.tip_norm:
            over = (1,) if self.config.tip_norm == "point" else (1, 2, 3)
            squares = hidden.float().square().mean(over, keepdim=True)
            hidden = hidden * (squares + self.config.tip_epsilon).rsqrt().to(hidden.dtype)
        hidden = self.norm(hidden)
        logits, (results, lead, owners) = self.policy(hidden), self.value(hidden)

        must_end = settings[:, _SUPERKO] * (1 - settings[:, _TERRITORY])
        results = results - 1e5 * functional.pad(must_end[:, None].float(), (2, 0))
        won, _, void = results.softmax(1).unbind(1)
        win_rate, lead = won + void / 2, self.config.lead_scale * lead * (1 - void)
        loss = None
        if labels is not None:
            loss = functional.cross_entropy(logits, labels)
            for weight, measure, predicted, targets in (
                (1, _LOG_LOSS, win_rate.logit(1e-6), win_rate_labels),
                (0.04, functional.smooth_l1_loss, lead, lead_labels),
                (3, _owner_loss, owners, ownership_labels),
            ):
                if targets is not None:
                    each = measure(predicted, targets.nan_to_num(), reduction="none")
                    loss = loss + weight * (each * targets.isfinite()).mean()
        if loss is not None and self.anchor:
            loss = loss + self.anchor.loss(
                self,
                (win_rate, lead, owners.tanh()),
                (win_rate_labels, lead_labels, ownership_labels),
                lambda start: KataGoModel.forward(start, **inputs)[1:4],
            )
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        kept = tuple(states) if output_hidden_states else None
        return KataGoOutput(loss, logits, win_rate, lead, owners.tanh(), kept)


_LOG_LOSS: Any = functional.binary_cross_entropy_with_logits


def _owner_loss(owners: Tensor, targets: Tensor, reduction: str) -> Tensor:
    return _LOG_LOSS(2 * owners, (1 + targets) / 2, reduction=reduction)


# Saved checkpoints then carry this code, and load where the package is not installed.
KataGoConfig.register_for_auto_class()
KataGoModel.register_for_auto_class("AutoModel")
