"""Chains, empty regions and area scoring, on an array of +1 (Black), -1 (White) and 0."""

import numpy as np

from goformer._support.jit import compiled


@compiled
def label_regions(stones: np.ndarray) -> np.ndarray:
    """Give the points of each chain, and of each empty region, the lowest index among them."""
    size = len(stones)
    labels = np.full((size, size), -1, dtype=np.int64)
    stack = np.empty(size * size, dtype=np.int64)
    for start in range(size * size):
        if labels[start // size, start % size] >= 0:
            continue
        labels[start // size, start % size] = stack[0] = start
        depth = 1
        while depth:
            depth -= 1
            row, column = divmod(stack[depth], size)
            for y, x in (
                (row - 1, column),
                (row + 1, column),
                (row, column - 1),
                (row, column + 1),
            ):
                inside = 0 <= y < size and 0 <= x < size
                if inside and labels[y, x] < 0 and stones[y, x] == stones[row, column]:
                    labels[y, x] = start
                    stack[depth] = y * size + x
                    depth += 1
    return labels


def touching(points: np.ndarray) -> np.ndarray:
    """The points next to at least one of the boolean array `points`."""
    padded = np.zeros((len(points) + 2, len(points) + 2), points.dtype)  # `np.pad` is far slower
    padded[1:-1, 1:-1] = points
    return padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def area_owners(stones: np.ndarray) -> np.ndarray:
    """Each side's stones, and the empty regions that touch only its stones."""
    labels = label_regions(stones)
    by_black, by_white = (np.isin(labels, labels[touching(stones == sign)]) for sign in (1, -1))
    return np.where(stones == 0, by_black.astype(np.int8) - by_white, stones).astype(np.int8)


def chain_means(stones: np.ndarray, ownership: np.ndarray) -> np.ndarray:
    """For each stone, how far `ownership` leaves its chain to its side: from +1 down to -1."""
    labels = label_regions(stones)
    totals = np.bincount(labels.ravel(), (stones * ownership).ravel())
    return totals[labels] / np.bincount(labels.ravel())[labels]


def dead_stones(stones: np.ndarray, ownership: np.ndarray, threshold: float = 0.3) -> list[int]:
    """The indices of the chains that `ownership` (+1 Black to -1 White) gives to the opponent.

    The threshold keeps stones in seki alive: estimates leave them near zero.
    """
    return np.flatnonzero(chain_means(stones, ownership) < -threshold).tolist()
