"""Faster 3×3 convolutions for torch on one CPU thread, where it has no Winograd kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from goformer.runtime.tiled_convolution import KERNEL_TERMS, convolve, convolve_back
from goformer.runtime.vectors import BLOCK_COLUMNS

_KERNEL_TERMS = torch.from_numpy(KERNEL_TERMS)


class TiledConvolutions(TorchFunctionMode):
    """Inside `with`, the convolutions that gain by it are tiled. All else is left to torch."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is not torch.conv2d or kwargs or not _gains(*args):
            return func(*args, **kwargs or {})
        planes, weight, bias = args[:3]
        if missing := -planes.shape[1] % BLOCK_COLUMNS:
            planes, weight = (functional.pad(x, (0, 0, 0, 0, 0, missing)) for x in (planes, weight))
        return _Convolution.apply(planes, weight, bias)


def _gains(planes: Tensor, weight: Tensor, bias: Any = None, *geometry: Any) -> bool:
    return (
        geometry == ((1, 1), (1, 1), (1, 1), 1)  # stride, padding, dilation and groups
        and weight.shape[1:] == (planes.shape[1], 3, 3)
        and len(weight) % BLOCK_COLUMNS == 0
        and planes.shape[2:] == (planes.shape[-1],) * 2
        and planes.dtype == weight.dtype == torch.float32
        and planes.is_cpu
        and torch.get_num_threads() == 1
        and not torch.is_autocast_enabled("cpu")
    )


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, planes: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(planes, weight)
        result = _empty(len(planes), len(weight), *planes.shape[2:])
        offsets = np.zeros(len(weight), np.float32) if bias is None else bias.detach().numpy()
        convolve(_array(planes), _kernels(weight.permute(2, 3, 1, 0)), offsets, _array(result))
        return result

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (planes, weight), (for_planes, _, for_bias) = ctx.saved_tensors, ctx.needs_input_grad
        to_bias = gradient.permute(0, 2, 3, 1).flatten(0, 2).sum(0) if for_bias else None
        kernels = _kernels(weight.permute(2, 3, 0, 1).flip(0, 1))
        to_planes = _empty(len(planes) if for_planes else 0, *planes.shape[1:])
        to_kernels = convolve_back(_array(gradient), _array(planes), kernels, _array(to_planes))
        turned = _KERNEL_TERMS.T @ torch.from_numpy(to_kernels).flatten(1)
        return to_planes if for_planes else None, turned.flip(0).T.reshape(weight.shape), to_bias


def _kernels(weight: Tensor) -> np.ndarray:
    """From `[3, 3, inputs, outputs]` to a matrix for each term."""
    return (_KERNEL_TERMS @ weight.detach().reshape(9, -1)).view(-1, *weight.shape[2:]).numpy()


def _empty(*shape: int) -> Tensor:
    return torch.empty(shape, dtype=torch.float32, memory_format=torch.channels_last)


def _array(planes: Tensor) -> np.ndarray:
    return planes.detach().permute(0, 2, 3, 1).contiguous().numpy()
