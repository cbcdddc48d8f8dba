"""A 3×3 convolution as matrix products over 4×4 tiles: F(4×4, 3×3) of Lavin and Gray (2016).

It takes less than half the multiplications. That pays only for wide layers and for batches, since
its weights are four times as large.
"""

from collections.abc import Callable

import numpy as np

_TILE, _SPAN = 4, 6
# Polynomials are evaluated at these points and at infinity, multiplied, and interpolated.
_POINTS = np.array([0.0, 1, -1, 2, -2])


def _evaluation(terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _line_transforms(size: int) -> tuple[np.ndarray, np.ndarray]:
    """`[span * tiles, size]` into the tiles of one padded line, and `[size, span * tiles]` back."""
    tiles = -(-size // _TILE)
    inward, outward = (
        np.zeros((_SPAN, tiles, _TILE * tiles + 2)),
        np.zeros((_TILE * tiles, _SPAN, tiles)),
    )
    for tile in range(tiles):
        start = _TILE * tile
        inward[:, tile, start : start + _SPAN] = np.linalg.inv(_evaluation(_SPAN)).T
        outward[start : start + _TILE, :, tile] = _evaluation(_TILE).T
    return inward[:, :, 1 : size + 1].reshape(-1, size), outward[:size].reshape(size, -1)


def tiled_convolution(add: Callable[..., str], planes: str, weight: np.ndarray, size: int) -> str:
    """`add` is a `Graph`, and `planes` is `[batch, channels, size, size]`."""
    (inward, outward), (outputs, inputs) = _line_transforms(size), weight.shape[:2]
    lines, tiles = len(inward), len(inward) // _SPAN

    def regrouped(values: str, split: list[int], shape: list[int]) -> str:
        return add(
            "Reshape", add("Transpose", add("Reshape", values, split), perm=[0, 2, 1, 3]), shape
        )

    values = add("Reshape", add("Transpose", planes, perm=[2, 3, 0, 1]), [size, -1])
    values = add("MatMul", inward, add("Reshape", add("MatMul", inward, values), [lines, size, -1]))
    values = regrouped(values, [_SPAN, tiles, _SPAN, -1], [_SPAN**2, -1, inputs])
    kernels = (_evaluation(3) @ weight @ _evaluation(3).T).transpose(2, 3, 1, 0)
    values = add("MatMul", values, kernels.reshape(-1, inputs, outputs))
    values = regrouped(values, [_SPAN, _SPAN, tiles, -1], [lines, lines, -1])
    values = add("MatMul", outward, add("Reshape", add("MatMul", outward, values), [lines, -1]))
    return add("Transpose", add("Reshape", values, [size, size, -1, outputs]), perm=[2, 3, 0, 1])
