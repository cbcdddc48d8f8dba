"""One batch for boards of several sizes, which can be cut between any rows, as `DataParallel` does.

Its tensors are padded to the largest board, and `sizes` has each row's own.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from goformer.rules import pass_index


def padded(batches: Mapping[int, Mapping[str, Tensor]]) -> dict[str, Tensor]:
    """The batch of each size, in one."""
    sizes = torch.tensor([size for size, batch in batches.items() for _ in batch["labels"]])
    mixed = {"sizes": sizes}
    for name, largest in batches[max(batches)].items():
        mixed[name] = largest.new_zeros(len(sizes), *largest.shape[1:])
        for size, batch in batches.items():
            _cropped(name, mixed[name], size)[sizes == size] = batch[name]
    return mixed


def by_size(batch: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A batch for each size, without its padding."""
    rest = {name: values for name, values in batch.items() if name != "sizes"}
    if "sizes" not in batch:
        yield rest
        return
    for size in batch["sizes"].unique().tolist():
        rows = batch["sizes"] == size
        yield {name: _cropped(name, v, size)[rows] for name, v in rest.items() if v is not None}


def mean_loss(forward: Callable[..., Any], **batch: Any) -> Tensor:
    losses = [len(part["labels"]) * forward(**part)[0] for part in by_size(batch)]
    return torch.stack(losses).sum() / len(batch["sizes"])


def _cropped(name: str, values: Tensor, size: int) -> Tensor:
    if name == "labels":
        return values[:, : pass_index(size) + 1]
    return values[..., :size, :size] if values.ndim > 2 else values
