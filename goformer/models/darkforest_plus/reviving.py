"""Giving back the channels that training has silenced. A ReLU that never fires has no gradient."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

_LEAST_AWAKE = 0.001  # the share of points at which a channel must fire
_GAIN = 1.2  # as in a new model


@torch.no_grad()
def silent_channels(model: Any, batch: Mapping[str, Tensor]) -> dict[nn.Conv2d, tuple[Tensor, ...]]:
    """For each layer inside a block, and the head's: its silent outputs, and its mean input."""
    sums: dict[nn.Conv2d, list[tuple[Tensor, Tensor, int]]] = defaultdict(list)

    def note(layer: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        fired, total = (output > 0).sum((0, 2, 3)), inputs[0].sum((0, 2, 3))
        sums[layer].append((fired, total, output[:, 0].numel()))

    layers = *(block.first for block in model.blocks), model.head
    hooks = [layer.register_forward_hook(note) for layer in layers]
    try:
        model(**batch)
    finally:
        for hook in hooks:
            hook.remove()
    found = {}
    for layer, parts in sums.items():
        fired, total, points = map(sum, zip(*parts, strict=True))
        found[layer] = fired / points < _LEAST_AWAKE, total / points
    return found  # type: ignore[return-value]


@torch.no_grad()
def revive(model: Any, batch: Mapping[str, Tensor]) -> None:
    """Draw new weights for each silent channel. Nothing reads it at first, so the answers stay."""
    width, head = model.config.hidden_size, model.config.head_size
    readers = {model.head: [model.points_out.weight, model.summary.weight[:, width : width + head]]}
    for block in model.blocks:
        readers[block.first] = [each.weight for each in (block.second, block.pooled) if each]
    for layer, (silent, mean) in silent_channels(model, batch).items():
        drawn = _GAIN * torch.randn_like(layer.weight[silent]) * layer.weight[0].numel() ** -0.5
        # Blind to the mean of its inputs, a channel fires about half of the time.
        usual = mean[:, None, None].expand_as(layer.weight[0])
        along = (drawn * usual).sum((1, 2, 3), keepdim=True) / (usual.square().sum() + 1e-12)
        layer.weight[silent], layer.bias[silent] = drawn - along * usual, 0  # type: ignore[index]
        for weight in readers[layer]:
            weight[:, silent] = 0
