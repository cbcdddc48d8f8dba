"""A position as text and as SVG."""

import textwrap
from collections.abc import Mapping
from html import escape
from typing import NamedTuple

import numpy as np

from goformer.rules.coordinates import COLUMNS
from goformer.rules.handicap import star_points

WOOD, BLACK, WHITE = "#e3b968", "#1b1b1b", "#fafafa"
NO_BREAK = "\N{NO-BREAK SPACE}"


def to_text(stones: np.ndarray, labels: Mapping[int, str] | None = None) -> str:
    """Black is `X`, White is `O` and a star point `+`. `labels` are characters for empty points."""
    size = len(stones)
    marks = np.array([".", "X", "O"])[stones.ravel()]
    for point, label in (dict.fromkeys(star_points(size), "+") | dict(labels or {})).items():
        if point < stones.size and not stones.flat[point]:
            marks[point] = label
    letters = "   " + " ".join(COLUMNS[:size])
    rows = [
        f"{size - row:2} {' '.join(line)} {size - row}"
        for row, line in enumerate(marks.reshape(size, size))
    ]
    return "\n".join([letters, *rows, letters])


class Region(NamedTuple):
    """Rows from the top, and columns from the left."""

    rows: range
    columns: range

    def points(self, size: int) -> list[int]:
        return [row * size + column for row in self.rows for column in self.columns]


def to_svg(
    stones: np.ndarray,
    last: int | None = None,
    *,
    wood: str = WOOD,
    under: str = "",
    over: str = "",
    caption: str = "",
    region: Region | None = None,
) -> str:
    """A board with coordinates, and a ring on the stone at index `last`.

    `under` and `over` are SVG for beneath the lines and above the stones, in units of one line.
    """
    size = len(stones)
    rows, columns = region = region or Region(range(size), range(size))
    left, top, span = round(columns[0] - 1.4, 1), rows[0] - 1, len(columns) + 1.4
    lines = textwrap.wrap(
        "".join(c if c.isprintable() or c == NO_BREAK else " " for c in caption), round(3.2 * span)
    )
    height = round(len(rows) + 1.4 + 0.7 * len(lines) + 0.2 * bool(lines), 1)
    parts = [f'<rect x="{left}" y="{top}" width="{span}" height="{height}" rx=".2" fill="{wood}"/>']
    parts += [
        f'<text x="{left + span / 2:g}" y="{rows.stop + 0.9 + 0.7 * row:g}" font-size=".52">'
        f"{escape(line)}</text>"
        for row, line in enumerate(lines)
    ]
    parts += [under, *_grid(size, region)]

    def circle(point: int, radius: float, style: str) -> str:
        return f'<circle cx="{point % size}" cy="{point // size}" r="{radius}" {style}/>'

    shown = region.points(size)
    parts += [circle(point, 0.1, 'fill="#4a3714"') for point in star_points(size) if point in shown]
    for point in filter(stones.item, shown):
        fill, ring = (BLACK, "#fff") if stones.flat[point] > 0 else (WHITE, "#000")
        parts.append(circle(point, 0.47, f'fill="{fill}" stroke="#333" stroke-width=".03"'))
        if point == last:
            parts.append(circle(point, 0.22, f'fill="none" stroke="{ring}" stroke-width=".07"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left} {top} {span} {height}" '
        f'width="{round(24 * span)}" font-size=".42" font-family="sans-serif" '
        f'text-anchor="middle" fill="#4a3714">{"".join(parts)}{over}</svg>'
    )


def _grid(size: int, region: Region) -> list[str]:
    """Where the board goes on beyond the region, its lines stick out."""
    rows, columns = region
    (top, bottom), (left, right) = (
        (max(lines[0] - 0.5, 0), min(lines[-1] + 0.5, size - 1)) for lines in region
    )
    path = [f"M{left} {row}H{right}" for row in rows] + [f"M{x} {top}V{bottom}" for x in columns]
    return [
        f'<path d="{"".join(path)}" stroke="#4a3714" stroke-width=".035"/>',
        *(f'<text x="{x}" y="{rows.stop + 0.05}">{COLUMNS[x]}</text>' for x in columns),
        *(f'<text x="{columns[0] - 0.95:g}" y="{y + 0.15}">{size - y}</text>' for y in rows),
    ]
