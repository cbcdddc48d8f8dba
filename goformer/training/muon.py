"""Muon for a network's hidden matrices, and AdamW for the rest, as one optimizer.

torch's own Muon works in bfloat16, which most CPUs emulate slowly, and takes no convolutions.

The inputs of a layer that follows a ReLU and no norm have a large mean, and neighbouring points are
alike. A plain step then mostly shifts whole channels, and can silence them for good. *Whitening*
takes the step as if the inputs were uncorrelated, by the covariance of the gradient's rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from goformer.models.recipe import Recipe
from goformer.models.registry import kind_of_type

_MOMENTUM = 0.95
_FEW_OUTPUTS = 3  # a layer with no more is the end of a head
_QUINTIC = (3.4445, -4.7750, 2.0315)  # Jordan et al. 2024
_ADAM_RMS = 0.2  # scaling to AdamW's usual step lets one learning rate serve both (Liu et al. 2025)
_COVARIANCE_STEPS, _DAMPING = 50, 0.3  # how far back it looks; a share of its mean eigenvalue
_EARLY_STEPS = 4, 16  # at which it is still changing fast
_WHITENED_GAIN = 2.0  # such a step changes the outputs less


def orthogonalize(matrices: Tensor) -> Tensor:
    """Bring the singular values of each of `[n, rows, columns]` near 1, by Newton-Schulz."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    a, b, c = _QUINTIC
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


def _whitener(state: dict[str, Any], gradient: Tensor) -> Tensor:
    """The inverse root of the rows' covariance. Unlike inputs, gradients agree on all ranks."""
    if "covariance" not in state:
        state["covariance"] = gradient.new_zeros(gradient.shape[1], gradient.shape[1])
    step, rows = int(state["step"]), gradient / (gradient.norm() + 1e-30)
    share = 1 / min(step + 1, _COVARIANCE_STEPS)
    state["covariance"].addmm_(rows.T, rows, beta=1 - share, alpha=share)
    if step % _COVARIANCE_STEPS == 0 or step in _EARLY_STEPS:
        # A diverged run is named by whoever checks the weights.
        values, vectors = torch.linalg.eigh(state["covariance"].double().nan_to_num())
        values = values.clamp(min=0) / (values.mean() + 1e-30) + _DAMPING
        state["whitener"] = ((vectors * values.rsqrt()) @ vectors.T).to(gradient.dtype)
    return state["whitener"]


class Muon(torch.optim.AdamW):
    """`output_layers` are the ends of the names of layers that go to AdamW, as all with three
    outputs or fewer do. `whitened_layers` are the beginnings of names. Both are by default those
    of the model's recipe."""

    def __init__(
        self,
        model: nn.Module,
        lr: float,
        weight_decay: float,
        *,
        output_layers: Sequence[str] | None = None,
        whitened_layers: Sequence[str] | None = None,
        **adam: Any,
    ) -> None:
        recipe = _recipe_of(model)
        outputs = tuple(recipe.output_layers if output_layers is None else output_layers)
        whitened = tuple(recipe.whitened_layers if whitened_layers is None else whitened_layers)
        self._whitened = {p for name, p in model.named_parameters() if name.startswith(whitened)}
        hidden = [
            module.weight
            for name, module in model.named_modules()
            if _is_wide_matrix(module)
            and not name.endswith(outputs)
            and module.weight.requires_grad
        ]
        rest = [p for p in model.parameters() if all(p is not matrix for matrix in hidden)]
        groups = [
            {"params": rest, "weight_decay": 0.0},
            {"params": hidden, "weight_decay": weight_decay},
        ]
        super().__init__(groups, lr=lr, **adam)
        # Fused AdamW tells a GradScaler that it unscales, and skips overflows, itself. We do not.
        self._step_supports_amp_scaling = False

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                state = self.state[weight]
                if not state:  # AdamW expects a step count in each state that it loads
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
                state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
                direction = weight.grad.lerp(state["momentum"], _MOMENTUM).flatten(1)
                if weight in self._whitened:
                    direction = direction @ _whitener(state, weight.grad.flatten(1))
                    state["step"] += 1
                by_shape[direction.shape].append((weight, direction))
                weight.grad = None  # so that AdamW passes over it
        for shape, pairs in by_shape.items():
            updates = orthogonalize(torch.stack([direction for _, direction in pairs]).float())
            rate = group["lr"] * _ADAM_RMS * max(shape) ** 0.5
            for (weight, _), update in zip(pairs, updates, strict=True):
                if weight in self._whitened:
                    whitened = update @ self.state[weight]["whitener"].float()
                    update = whitened * (_WHITENED_GAIN * update.norm() / (whitened.norm() + 1e-30))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=rate)
        super().step()


def _is_wide_matrix(module: nn.Module) -> bool:
    # GPT-2's Conv1D is a linear layer.
    return isinstance(module, nn.Linear | nn.Conv2d | Conv1D) and len(module.weight) > _FEW_OUTPUTS


def _recipe_of(model: nn.Module) -> type[Recipe]:
    kind = kind_of_type(model.config.model_type) if isinstance(model, PreTrainedModel) else None
    return kind.recipe() if kind and kind.trains else Recipe
