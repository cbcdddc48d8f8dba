"""What an Ising model of either kind expects of each point."""

from typing import Any

import numpy as np
import torch

from goformer.errors import ModelError
from goformer.ising.modeling_staged_ising import propagate_beliefs
from goformer.ising.sampling import Seed, sample_endings
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.search.territory import Territory, check_sampling

_ESTIMATE_CHAINS, _ESTIMATE_SWEEPS = 48, 300


def check_board(ising: Any, size: int) -> None:
    if (known := getattr(ising.config, "board_size", size)) != size:
        raise ModelError(f"the model is for {known}×{known}, not for {size}×{size}")


def ising_territory(
    game: Game,
    ising: Any,
    *,
    temperature: float = 1.0,
    endings: int = 0,
    exact: bool = True,
    seed: Seed = None,
) -> Territory:
    check_sampling(temperature, endings)
    check_board(ising, game.size)
    stones, sign, rng = game.board().stones, game.turn.sign, np.random.default_rng(seed)
    owners, field, coupling = _expectations(ising, sign * stones, temperature, exact, rng)
    drawn = sample_endings(field, coupling, endings, temperature=temperature, seed=rng)
    score = sign * float(owners.sum()) - area_komi(game)
    return Territory(stones, sign * owners, score, sign * drawn)


@torch.no_grad()
def _expectations(
    ising: Any, stones: np.ndarray, temperature: float, exact: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The expected owners, the field and the couplings. +1 is the side to move, in `stones` too."""
    seen = torch.tensor(stones)[None]
    if hasattr(ising, "terms"):  # in a repository, its class may be that of another copy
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
