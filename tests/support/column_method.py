"""The Ising model's log Z by the transfer matrix between whole columns, as in the source study."""

import itertools

import torch


def log_partition(field, coupling):
    """For `[batch, rows, columns]` fields, with scaled matrix products."""
    states = torch.tensor(
        list(itertools.product((-1, 1), repeat=field.shape[1])), dtype=field.dtype
    )
    within = coupling[0] * (states[:, 1:] * states[:, :-1]).sum(1)
    diagonal = states[:, 1:] @ states[:, :-1].T
    transfer = (coupling[0] * states @ states.T + coupling[1] * (diagonal + diagonal.T)).exp()
    weights, total = None, 0
    for column in field.unbind(2):
        energy = column @ states.T + within
        top = energy.detach().amax(1, keepdim=True)
        weights = (energy - top).exp() * (1 if weights is None else weights @ transfer)
        scale = weights.detach().sum(1, keepdim=True)
        weights, total = weights / scale, total + top + scale.log()
    return total[:, 0] + weights.sum(1).log()
