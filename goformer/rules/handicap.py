"""Star points, and the fixed handicap placement of GTP 2."""

import numpy as np

from goformer.errors import GoformerError


def max_handicap(size: int) -> int:
    if size < 7:
        return 0
    return 9 if size % 2 and size > 7 else 4


def handicap_points(size: int, stones: int) -> list[int]:
    """The indices of `stones` handicap stones, in the order of the GTP specification."""
    if not 2 <= stones <= max_handicap(size):
        raise GoformerError(f"a {size}×{size} board has no fixed handicap of {stones} stones")
    near = 3 if size >= 13 else 2
    middle, far = size // 2, size - 1 - near
    corners = [(far, near), (near, far), (near, near), (far, far)]
    sides = [(middle, near), (middle, far), (far, middle), (near, middle)]
    if stones > 4 and stones % 2:
        points = [*(corners + sides)[: stones - 1], (middle, middle)]
    else:
        points = (corners + sides)[:stones]
    return [row * size + column for row, column in points]


def free_handicap_points(size: int, stones: int) -> list[int]:
    """The fixed points first, then each stone as far as it can be from the rest and the edge."""
    fixed = min(stones, max_handicap(size))
    points = handicap_points(size, fixed) if fixed else []
    rows, columns = np.divmod(np.arange(size * size), size)
    room = 2.0 * np.min([rows + 1, columns + 1, size - rows, size - columns], axis=0) - 1.5
    for number in range(stones):
        if number == len(points):
            points.append(int(room.argmax()))
        row, column = divmod(points[number], size)
        room = np.minimum(room, np.hypot(rows - row, columns - column))
    return points


def star_points(size: int) -> list[int]:
    """The points that a drawn board marks with a dot."""
    stones = min(max_handicap(size), 9 if size >= 15 else 5)
    return handicap_points(size, stones) if stones else []
