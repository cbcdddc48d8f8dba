"""A position as text and as SVG."""

import textwrap
from collections.abc import Mapping
from html import escape

import numpy as np

from goformer.rules.coordinates import COLUMNS
from goformer.rules.handicap import star_points

WOOD, BLACK, WHITE = "#e3b968", "#1b1b1b", "#fafafa"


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


def to_svg(
    stones: np.ndarray,
    last: int | None = None,
    *,
    wood: str = WOOD,
    under: str = "",
    over: str = "",
    caption: str = "",
) -> str:
    """A board with coordinates, and a ring on the stone at index `last`.

    `under` and `over` are SVG for beneath the lines and above the stones, in units of one line.
    """
    size = len(stones)
    span, end = size + 1.4, size - 1
    lines = textwrap.wrap(
        "".join(c if c.isprintable() else " " for c in caption), round(3.2 * span)
    )
    height = round(span + 0.7 * len(lines) + 0.2 * bool(lines), 1)
    parts = [f'<rect x="-1.4" y="-1" width="{span}" height="{height}" rx=".2" fill="{wood}"/>']
    parts += [
        f'<text x="{span / 2 - 1.4:g}" y="{size + 0.9 + 0.7 * row:g}" font-size=".52">'
        f"{escape(line)}</text>"
        for row, line in enumerate(lines)
    ]
    parts.append(under)
    for line in range(size):
        parts += [
            f'<path d="M0 {line}H{end}M{line} 0V{end}" stroke="#4a3714" stroke-width=".035"/>',
            f'<text x="{line}" y="{size + 0.05}">{COLUMNS[line]}</text>',
            f'<text x="-.95" y="{line + 0.15}">{size - line}</text>',
        ]

    def circle(point: int, radius: float, style: str) -> str:
        return f'<circle cx="{point % size}" cy="{point // size}" r="{radius}" {style}/>'

    parts += [circle(point, 0.1, 'fill="#4a3714"') for point in star_points(size)]
    for point in np.flatnonzero(stones).tolist():
        fill, ring = (BLACK, "#fff") if stones.flat[point] > 0 else (WHITE, "#000")
        parts.append(circle(point, 0.47, f'fill="{fill}" stroke="#333" stroke-width=".03"'))
        if point == last:
            parts.append(circle(point, 0.22, f'fill="none" stroke="{ring}" stroke-width=".07"'))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-1.4 -1 {span} {height}" '
        f'width="{round(24 * span)}" font-size=".42" font-family="sans-serif" '
        f'text-anchor="middle" fill="#4a3714">{"".join(parts)}{over}</svg>'
    )
