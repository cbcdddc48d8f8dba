"""Pictures of territory, of the parameters and of the magnet. Arrays are +1 for Black."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from .physics import Hysteresis, TemperatureSweep

_WOOD, _INK = "#dcb268", "#4a3714"
_COLUMNS = "ABCDEFGHJKLMNOPQRST"
Panel = tuple[str, np.ndarray, np.ndarray]  # a title, the stones and the ownership


def draw_territory(axes: Axes, title: str, stones: np.ndarray, ownership: np.ndarray) -> None:
    """A board with a square on each point, whose size is the certainty of its owner."""
    size = len(stones)
    axes.set(facecolor=_WOOD, xlim=(-0.7, size - 0.3), ylim=(size - 0.3, -0.7), aspect="equal")
    axes.set_xticks(range(size), list(_COLUMNS[:size]))
    axes.set_yticks(range(size), [str(size - row) for row in range(size)])
    axes.tick_params(length=0, labelsize=7)
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.spines[:].set_visible(False)
    for draw_lines in axes.hlines, axes.vlines:
        draw_lines(range(size), 0, size - 1, color=_INK, linewidth=0.5, zorder=1)

    def marks(
        values: np.ndarray, widths: np.ndarray, shape: Outline, edge: str, layer: int
    ) -> None:
        rows, columns = np.nonzero(values)
        paths = [
            shape.transformed(Affine2D().scale(widths[y, x]).translate(x, y))
            for y, x in zip(rows.tolist(), columns.tolist(), strict=True)
        ]
        colors = np.where(values[rows, columns] > 0, "#161616", "#fcfcfc").tolist()
        axes.add_collection(
            PathCollection(paths, facecolors=colors, edgecolors=edge, linewidths=0.5, zorder=layer),
            autolim=False,
        )

    square = Outline.unit_rectangle().transformed(Affine2D().translate(-0.5, -0.5))
    marks(stones, np.full(stones.shape, 0.47), Outline.unit_circle(), "#333", 2)
    marks(ownership * (ownership * stones <= 0), 0.52 * np.abs(ownership) ** 0.5, square, "none", 3)


def territory_figure(rows: Sequence[Sequence[Panel]]) -> Figure:
    inches = 2.7 if len(rows[0][0][1]) <= 9 and len(rows) * len(rows[0]) > 1 else 4.8
    figure = Figure((inches * len(rows[0]), (inches + 0.2) * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(rows[0]), squeeze=False)
    for axes, panel in zip_longest(grid.flat, (panel for row in rows for panel in row)):
        if panel:
            draw_territory(axes, *panel)
        else:
            axes.remove()
    return figure


def save_animation(frames: Sequence[Panel], path: Path, frames_per_second: int = 4) -> None:
    """A GIF with one board in each frame."""
    figure, writer = Figure((4.8, 5)), PillowWriter(frames_per_second)
    axes = figure.add_axes((0.06, 0.05, 0.92, 0.88))
    with writer.saving(figure, str(path), dpi=90):
        for frame in frames:
            axes.clear()
            draw_territory(axes, *frame)
            writer.grab_frame()


def parameter_figure(models: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Figure:
    """A row for each named model's kernel, bias and coupling."""
    figure = Figure((10.5, 3.6 * len(models)), layout="constrained")
    grid = figure.subplots(len(models), 3, squeeze=False)
    for row, (name, (kernel, bias, coupling)) in zip(grid, models.items(), strict=True):
        side, corner = coupling
        bonds = np.array([[corner, side, corner], [side, 0, side], [corner, side, corner]])
        for axes, symbol, values in zip(row, "wbJ", (kernel, bias, bonds), strict=True):
            limit = max(np.abs(values).max(), 1e-3)
            axes.imshow(values, cmap="RdBu_r", vmin=-limit, vmax=limit)
            axes.set(title=f"{symbol}, {name}", xticks=[], yticks=[])
            for (y, x), value in np.ndenumerate(values if len(values) <= 9 else np.zeros((0, 0))):
                color = "white" if abs(value) > 0.6 * limit else "black"
                points = 6.5 if len(values) > 5 else 10
                axes.text(x, y, f"{value:.2f}", ha="center", va="center", color=color, size=points)
    return figure


def susceptibility_figure(sweep: TemperatureSweep) -> Figure:
    figure = Figure((9, 3.4), layout="constrained")
    curves = {"⟨|M|⟩ / N": sweep.magnetization, "susceptibility χ": sweep.susceptibility}
    for axes, (label, values) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        axes.plot(sweep.temperatures, values, "o-", markersize=3)
        axes.axvline(1, color="grey", linestyle=":", label="the fitted model")
        critical = sweep.critical_temperature
        axes.axvline(critical, color="firebrick", linestyle="--", label=f"Tc = {critical:.2f}")
        axes.set(xlabel="temperature", ylabel=label)
        axes.legend()
    return figure


def hysteresis_figure(loops: Sequence[Hysteresis]) -> Figure:
    figure = Figure((5.5, 3.6), layout="constrained")
    axes = figure.subplots()
    for loop in loops:
        label = f"T = {loop.temperature:g}: remanence {abs(loop.remanence):.0%}"
        axes.plot(loop.fields, loop.magnetization, "o-", markersize=3, label=label)
    axes.axvline(0, color="grey", linewidth=0.5)
    axes.set(xlabel="uniform field H", ylabel="⟨M⟩ / N")
    axes.legend(loc="lower right", fontsize=8)
    return figure
