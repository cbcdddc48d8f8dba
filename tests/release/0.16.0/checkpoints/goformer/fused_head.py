"""GoFormer under TRL, whose trainers replace `forward` to score tokens by a "fused head".

That multiplies the last hidden state by the output layer's weights, which would leave out most of
GoFormer's head. So it is shown a model whose hidden state is the logits, and whose output layer is
the identity.
"""

import inspect
from functools import wraps
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_outputs import BaseModelOutput

from .geometry import END, MARK

_IGNORED = -100


class _WithLoss(torch.autograd.Function):
    """The logits as they are, but a backward pass through them also lowers `loss`."""

    @staticmethod
    def forward(context: Any, logits: Tensor, loss: Tensor) -> Tensor:
        return logits.clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor]:
        return gradients[0], gradients[0].new_ones((), dtype=torch.float32)


class _AsLinear:
    """What the fused head asks of a model. `scored` masks the tokens whose logits it needs."""

    def __init__(self, model: Any, scored: Tensor) -> None:
        self._model, self._scored = model, scored

    def base_model(self, *args: Any, **kwargs: Any) -> BaseModelOutput:
        # With no label to learn, the model's loss is only that which keeps its judgement true.
        nothing = torch.full_like(self._scored, _IGNORED, dtype=torch.long)
        kwargs |= {"labels": nothing, "studied": self._scored, "return_dict": True}
        output = type(self._model).forward(self._model, *args, **kwargs)
        return BaseModelOutput(_WithLoss.apply(output.logits, output.loss.float()))

    def get_output_embeddings(self) -> nn.Module:
        weight = self._model.get_output_embeddings().weight
        layer = nn.Linear(len(weight), len(weight), bias=False, device="meta")
        identity = torch.eye(len(weight), dtype=weight.dtype, device=weight.device)
        layer.weight = nn.Parameter(identity, requires_grad=False)
        return layer


def with_whole_head(forward: Any) -> Any:
    """`forward`, which is about to replace a model's own; mended, if it is TRL's."""
    fused = getattr(forward, "__func__", None)
    if not inspect.isfunction(fused):
        return forward
    if "fused_lm_head" not in inspect.signature(fused, follow_wrapped=False).parameters:
        return forward

    @wraps(fused)
    def mended(model: Any, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("fused_lm_head"):
            return fused(model, *args, **kwargs)
        name = "labels" if kwargs.get("shift_labels") is None else "shift_labels"
        # GoFormer writes no `>`, `<s>` or `</s>`. DPO appends the last to both its answers, and
        # would learn to tell them apart by that in place of the move.
        labels = kwargs[name].masked_fill((kwargs[name] >= MARK) & (kwargs[name] <= END), _IGNORED)
        scored = labels != _IGNORED
        scored = functional.pad(scored[:, 1:], (0, 1)) if name == "labels" else scored
        return fused(_AsLinear(model, scored), *args, **kwargs | {name: labels})

    return MethodType(mended, forward.__self__)
