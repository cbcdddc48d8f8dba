"""Maximum likelihood by L-BFGS. The loss is convex, but for the few neutral points."""

import torch
from torch import Tensor, distributed

from .modeling_ising import IsingModel


def fit(model: IsingModel, stones: Tensor, labels: Tensor, max_steps: int = 200) -> float:
    """Fit `model` in place to all positions at once, by its `objective`. Returns the last loss.

    Under torch.distributed, each rank passes its own share of the positions.
    """
    stones, labels = stones.to(model.device), labels.to(model.device)
    parameters = list(model.train().parameters())
    # A step of one means much more for a weight that all points share than for the centre's bias.
    with torch.enable_grad():
        reach = torch.autograd.grad(model.bias.mean(), model.b)[0]
    scales = [
        reach**-0.5 if weights is model.b else torch.ones_like(weights) for weights in parameters
    ]
    scaled = [
        (weights.detach() / scale).requires_grad_()
        for weights, scale in zip(parameters, scales, strict=True)
    ]
    optimizer = torch.optim.LBFGS(
        scaled, max_iter=max_steps, tolerance_change=2e-7, line_search_fn="strong_wolfe"
    )

    def write_back() -> None:
        for weights, free, scale in zip(parameters, scaled, scales, strict=True):
            weights.data = free.detach() * scale

    def measure() -> Tensor:
        write_back()
        points = labels.abs().sum().to(model.dtype)
        total = model(stones=stones, labels=labels).loss * points
        sums = [points, total.detach(), *torch.autograd.grad(total, parameters)]
        if distributed.is_available() and distributed.is_initialized():
            for part in sums:
                distributed.all_reduce(part)
        for free, scale, gradient in zip(scaled, scales, sums[2:], strict=True):
            free.grad = gradient * scale / sums[0]
        return sums[1] / sums[0]

    optimizer.step(measure)
    loss = float(measure())
    model.eval()
    return loss
