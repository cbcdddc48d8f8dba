"""Gibbs sampling: each spin in turn is redrawn with P(+1) = σ(2 × its local field)."""

import numba
import numpy as np

Seed = int | np.random.Generator | None
_HOT = 3.0  # above the critical temperature of any fitted model


@numba.njit(cache=True, nogil=True, fastmath=True)
def _sweep(
    spins: np.ndarray,
    field: np.ndarray,
    coupling: np.ndarray,
    temperatures: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    totals = np.zeros((len(spins), len(temperatures)))
    for chain, s in enumerate(spins):  # `s` has a border of zeros
        for sweep, temperature in enumerate(temperatures):
            for y in range(1, len(field) + 1):
                for x in range(1, field.shape[1] + 1):
                    sides = s[y - 1, x] + s[y + 1, x] + s[y, x - 1] + s[y, x + 1]
                    corners = s[y - 1, x - 1] + s[y - 1, x + 1] + s[y + 1, x - 1] + s[y + 1, x + 1]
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

    def run(self, field: np.ndarray | float, temperatures: np.ndarray) -> np.ndarray:
        """One sweep at each temperature. Returns `[chains, sweeps]`: the sum of the spins."""
        field = np.zeros(self.spins.shape[1:]) + field
        return _sweep(self._padded, field, self._coupling, temperatures.astype(float), self._rng)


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

    The first half of the sweeps cool the board slowly. A chain that starts cold freezes into the
    domains of its random start.
    """
    chains = GibbsChains(field.shape, coupling, count, seed)
    cooling = np.geomspace(max(_HOT, temperature), temperature, sweeps // 2)
    chains.run(field, np.append(cooling, np.full(sweeps - len(cooling), temperature)))
    return chains.spins
