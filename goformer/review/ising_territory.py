"""What an Ising model expects of each point."""

from functools import cache
from typing import cast

import numpy as np
import torch

from goformer._support.files import StrPath
from goformer.errors import ModelError
from goformer.ising import IsingModel, StagedIsingModel
from goformer.ising.modeling_staged_ising import propagate_beliefs
from goformer.ising.sampling import sample_endings
from goformer.models.ising.kind import IsingKind
from goformer.models.loading import load_model
from goformer.models.locating import locate
from goformer.models.staged_ising.kind import StagedIsingKind

_ESTIMATE_CHAINS, _ESTIMATE_SWEEPS = 48, 300

AnyIsing = IsingModel | StagedIsingModel


def territory_model(size: int, model: StrPath | IsingModel | None = None) -> IsingModel:
    """An `IsingModel`, checked against `size`; by default the nearer bundled one, resized."""
    if model is None:
        return _bundled(size)
    loaded = (
        model if isinstance(model, IsingModel) else load_model(model, IsingKind.name, device="auto")
    )
    assert isinstance(loaded, IsingModel)
    if (known := loaded.config.board_size) != size:
        raise ModelError(f"the model is for {known}×{known}, not for {size}×{size}")
    return loaded


@cache
def _bundled(size: int) -> IsingModel:
    nearer = 9 if size <= 13 else 19
    return territory_model(nearer, f"ising-{nearer}").resized(size)


def any_model(size: int, model: StrPath | AnyIsing) -> AnyIsing:
    if isinstance(model, StagedIsingModel):
        return model
    if not isinstance(model, IsingModel):
        _, kind = locate(model, IsingKind.name, StagedIsingKind.name)
        if kind.name == StagedIsingKind.name:
            return cast(StagedIsingModel, load_model(model, device="auto"))
    return territory_model(size, model)


@torch.no_grad()
def expectations(
    ising: AnyIsing, stones: np.ndarray, temperature: float, exact: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The expected owners, the field and the couplings. +1 is the side to move, in `stones` too."""
    seen = torch.tensor(stones)[None]
    if isinstance(ising, StagedIsingModel):
        h, bond = ising.terms(seen)
        owners = propagate_beliefs(h / temperature, bond / temperature)[0].tanh()
        return owners.cpu().numpy(), h[0].cpu().numpy(), np.array([bond.item(), 0])
    field, coupling = ising.field(seen)[0].cpu().numpy(), ising.coupling.cpu().numpy()
    if exact:
        owners = ising(stones=seen, temperature=temperature).magnetization[0]
        return owners.cpu().numpy(), field, coupling
    drawn = sample_endings(
        field,
        coupling,
        _ESTIMATE_CHAINS,
        temperature=temperature,
        sweeps=_ESTIMATE_SWEEPS,
        seed=rng,
    )
    return drawn.mean(axis=0), field, coupling
