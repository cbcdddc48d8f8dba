"""Star points, and the fixed handicap placement of GTP 2."""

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


def star_points(size: int) -> list[int]:
    """The points that a drawn board marks with a dot."""
    stones = min(max_handicap(size), 9 if size >= 15 else 5)
    return handicap_points(size, stones) if stones else []
