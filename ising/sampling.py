"""Gibbs sampling: each spin in turn is redrawn with P(+1) = σ(2 × its local field)."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

Seed = int | np.random.Generator | None
_HOT = 3.0  # above the critical temperature of any fitted model
_WEAK_COUPLING = 0.38  # the critical one is 0.44
_WARM_SWEEPS, _COLD_SWEEPS, _COLD = 200, 3, 0.2


def _compiled(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(nogil=True, fastmath=True)(function)
    with suppress(RuntimeError):  # there may be nowhere to write
        dispatcher.enable_caching()
    return dispatcher


@numba.njit(inline="always")
def _neighbours(s: np.ndarray, y: int, x: int) -> tuple[int, int]:
    sides = s[y - 1, x] + s[y + 1, x] + s[y, x - 1] + s[y, x + 1]
    return sides, s[y - 1, x - 1] + s[y - 1, x + 1] + s[y + 1, x - 1] + s[y + 1, x + 1]


@_compiled
def _flip_cluster(
    s: np.ndarray,
    field: np.ndarray,
    coupling: np.ndarray,
    temperature: float,
    rng: np.random.Generator,
) -> None:
    """Wolff's move on the orthogonal bonds, accepted by Metropolis' rule for the other terms."""
    bond = max(coupling[0], 0.0)
    joining = 1 - np.exp(-2 * bond / temperature)
    first = int(rng.integers(0, len(field))) + 1, int(rng.integers(0, field.shape[1])) + 1
    spin, cluster, cost = s[first], [first], 0.0
    s[first] = 0  # so that it joins only once, and bonds within the cluster count for nothing
    for y, x in cluster:
        for beside in (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1):
            if s[beside] == spin and rng.random() < joining:
                s[beside] = 0
                cluster.append(beside)
    for y, x in cluster:
        sides, corners = _neighbours(s, y, x)
        cost += field[y - 1, x - 1] + (coupling[0] - bond) * sides + coupling[1] * corners
    is_accepted = rng.exponential() * temperature > 2 * spin * cost
    for y, x in cluster:
        s[y, x] = -spin if is_accepted else spin


@_compiled
def _sweep(
    spins: np.ndarray,
    field: np.ndarray,
    coupling: np.ndarray,
    temperatures: np.ndarray,
    clusters: bool,
    rng: np.random.Generator,
) -> np.ndarray:
    totals = np.zeros((len(spins), len(temperatures)))
    for chain, s in enumerate(spins):  # `s` has a border of zeros
        for sweep, temperature in enumerate(temperatures):
            if clusters:
                _flip_cluster(s, field, coupling, temperature, rng)
            for y in range(1, len(field) + 1):
                for x in range(1, field.shape[1] + 1):
                    sides, corners = _neighbours(s, y, x)
                    local = field[y - 1, x - 1] + coupling[0] * sides + coupling[1] * corners
                    against = np.exp(min(-2 * local / temperature, 50.0))
                    s[y, x] = 1 if rng.random() * (1 + against) < 1 else -1
                    totals[chain, sweep] += s[y, x]
    return totals


class GibbsChains:
    """Independent chains on one board, from random spins."""

    def __init__(
        self, shape: tuple[int, ...], coupling: np.ndarray, chains: int, seed: Seed = None
    ) -> None:
        self._rng, self._coupling = np.random.default_rng(seed), np.array(coupling, dtype=float)
        spins = self._rng.choice(np.array([-1, 1], np.int8), (chains, *shape))
        self._padded = np.pad(spins, ((0, 0), (1, 1), (1, 1)))

    @property
    def spins(self) -> np.ndarray:
        """`[chains, rows, columns]`."""
        return self._padded[:, 1:-1, 1:-1].copy()

    def run(
        self, field: np.ndarray | float, temperatures: np.ndarray, *, clusters: bool = False
    ) -> np.ndarray:
        """One sweep at each temperature. Returns `[chains, sweeps]`: the sum of the spins.

        With `clusters`, each sweep also tries to flip a whole region, and hysteresis is lost.
        """
        field = np.zeros(self.spins.shape[1:]) + field
        return _sweep(
            self._padded, field, self._coupling, temperatures.astype(float), clusters, self._rng
        )


def endings_around(owners: np.ndarray, count: int, seed: Seed = None) -> np.ndarray:
    """`[count, rows, columns]` spins from the Ising model that expects these `owners`.

    A coupling strong enough to make blocks of territory would tip the whole board to one side.
    So they are drawn with a weak one, and a short frost then lets stray points join their blocks.
    """
    if not count:
        return np.zeros((0, *owners.shape), np.int8)
    chains = GibbsChains(owners.shape, np.array([_WEAK_COUPLING, 0]), count, seed)
    chains.run(_field_for(owners, _WEAK_COUPLING), np.ones(_WARM_SWEEPS))
    chains.run(_certainty(owners), np.full(_COLD_SWEEPS, _COLD))
    return chains.spins


def _certainty(owners: np.ndarray) -> np.ndarray:
    return np.arctanh(owners.clip(-0.9999, 0.9999))


def _field_for(owners: np.ndarray, coupling: float) -> np.ndarray:
    """The field that gives these expected `owners`, by Bethe's approximation run backwards."""
    sure = _certainty(owners)
    pull = np.tanh(coupling)
    field = sure.copy()
    for one, other in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        forward = backward = np.zeros_like(sure[one])  # the messages along each bond
        for _ in range(20):
            forward = np.arctanh(pull * np.tanh(sure[one] - backward))
            backward = np.arctanh(pull * np.tanh(sure[other] - forward))
        field[one] -= backward
        field[other] -= forward
    return field


def sample_endings(
    field: np.ndarray,
    coupling: np.ndarray,
    count: int,
    *,
    temperature: float = 1.0,
    sweeps: int = 1000,
    seed: Seed = None,
) -> np.ndarray:
    """`[count, rows, columns]` spins, each from a chain of its own.

    Spin by spin, a cold chain stays frozen in the domains of its random start. So the first half
    of the sweeps cool the board slowly, and whole regions may flip.
    """
    chains = GibbsChains(field.shape, coupling, count, seed)
    cooling = np.geomspace(max(_HOT, temperature), temperature, sweeps // 2)
    chains.run(
        field, np.append(cooling, np.full(sweeps - len(cooling), temperature)), clusters=True
    )
    return chains.spins
