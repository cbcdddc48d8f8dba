"""The fitted coupling as a magnet: an empty board, heated or pushed by a uniform field."""

from dataclasses import dataclass

import numpy as np

from .sampling import GibbsChains, Seed


@dataclass(frozen=True)
class TemperatureSweep:
    temperatures: np.ndarray
    magnetization: np.ndarray  # <|M|> / N
    susceptibility: np.ndarray  # (<M²> - <|M|>²) / (N T)

    @property
    def critical_temperature(self) -> float:
        """Where the susceptibility peaks."""
        return float(self.temperatures[self.susceptibility.argmax()])


@dataclass(frozen=True)
class Hysteresis:
    temperature: float
    fields: np.ndarray  # up from -4 to +4, and down again
    magnetization: np.ndarray  # <M> / N

    @property
    def remanence(self) -> float:
        """What is left of the magnetization at zero field, on the way down."""
        down = slice(self.fields.argmax(), None)
        return float(self.magnetization[down][np.abs(self.fields[down]).argmin()])


def temperature_sweep(
    size: int,
    coupling: np.ndarray,
    temperatures: np.ndarray | None = None,
    *,
    chains: int = 256,
    burn_in: int = 300,
    sweeps: int = 1000,
    seed: Seed = None,
) -> TemperatureSweep:
    """The chains go from hot to cold, so that none is left frozen in stripes."""
    temperatures = np.linspace(0.25, 4, 31) if temperatures is None else np.sort(temperatures)
    board, points = GibbsChains((size, size), coupling, chains, seed), size * size
    means, variances = np.empty((2, len(temperatures)))
    for number in reversed(range(len(temperatures))):
        totals = np.abs(
            board.run(0.0, np.full(burn_in + sweeps, temperatures[number]))[:, burn_in:]
        )
        means[number], variances[number] = totals.mean(), totals.var()
    return TemperatureSweep(temperatures, means / points, variances / (points * temperatures))


def hysteresis(
    size: int,
    coupling: np.ndarray,
    temperature: float = 1.0,
    *,
    chains: int = 256,
    sweeps: int = 100,
    seed: Seed = None,
) -> Hysteresis:
    rising = np.linspace(-4, 4, 41)
    fields = np.append(rising, rising[-2::-1])
    board = GibbsChains((size, size), coupling, chains, seed)
    means = [board.run(h, np.full(sweeps, temperature))[:, sweeps // 2 :].mean() for h in fields]
    return Hysteresis(temperature, fields, np.array(means) / size**2)
