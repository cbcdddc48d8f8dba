"""A 3×3 convolution and its gradients, by Winograd's F(5×5, 3×3) (Lavin and Gray, 2016).

Each 5×5 tile, with the points around it, becomes 49 terms, and each term takes one matrix product.
Planes are contiguous float32 of `[boards, size, size, channels]`, with channels in multiples of
`BLOCK_COLUMNS`. Kernels are `[TERMS, inputs, outputs]`.
"""

from typing import Any

import numpy as np

from goformer._support.jit import compiled, helper, inlined
from goformer.runtime.vectors import (
    BLOCK_ROWS,
    FLOAT_BYTES,
    TILES_AT_ONCE,
    WIDEST_BLOCK,
    combination,
    multiply_block,
    prefetch,
)

_TILE, _SPAN, TERMS = 5, 7, 49
_CACHE_LINE = 64
# Polynomials are evaluated at these points and at infinity, multiplied, and interpolated.
_POINTS = np.array([1, -1, 0, 0.5, -0.5, 2])


def _evaluation(terms: int) -> np.ndarray:
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


KERNEL_TERMS = np.kron(_evaluation(3), _evaluation(3)).astype(np.float32)


@compiled
def convolve(planes: Any, kernels: Any, bias: Any, result: Any) -> None:
    terms, products, scratch = _buffers(planes, result)
    for first in range(0, _tile_count(planes), TILES_AT_ONCE):
        count = min(TILES_AT_ONCE, _tile_count(planes) - first)
        _from_patches(planes, first, count, terms, scratch)
        _multiply(terms, kernels, products, count, planes, result, first)
        for tile in range(count):
            products[tile, 0] += bias  # the first term counts once in each point
        _to_tiles(products, first, count, result, scratch)


@compiled
def multiply(rows: Any, matrix: Any, result: Any) -> None:
    """`rows @ matrix`, for `BLOCK_ROWS` rows or more. A BLAS would start threads of its own."""
    for first in range(0, len(rows), BLOCK_ROWS):
        row = min(first, len(rows) - BLOCK_ROWS)
        left = _address(rows, row), rows.strides[0], FLOAT_BYTES
        for column in range(0, matrix.shape[1], WIDEST_BLOCK):
            right = _address(matrix, 0) + FLOAT_BYTES * column, matrix.strides[0]
            corner = _address(result, row) + FLOAT_BYTES * column, result.strides[0]
            multiply_block(left, right, corner, len(matrix), matrix.shape[1] - column, False)


@compiled
def convolve_back(gradient: Any, planes: Any, kernels: Any, to_planes: Any) -> Any:
    """Returns the gradient of `kernels`, and fills `to_planes` unless that has no boards.

    Both come from the same patches of `gradient`, so `kernels` are turned by half, and transposed.
    """
    patches, terms, scratch = _buffers(gradient, planes)
    rows, columns = kernels.shape[1:]
    to_kernels = _aligned(TERMS, rows + -rows % BLOCK_ROWS, columns)
    to_kernels[:] = 0
    for first in range(0, _tile_count(planes), TILES_AT_ONCE):
        count = min(TILES_AT_ONCE, _tile_count(planes) - first)
        _from_patches(gradient, first, count, patches, scratch)
        _from_tiles(planes, first, count, terms, scratch)
        _add_outer_products(patches, terms, to_kernels, count, planes, first)
        if len(to_planes):
            _multiply(patches, kernels, terms, count, gradient, to_planes, first)
            _to_tiles(terms, first, count, to_planes, scratch)
    return to_kernels[:, :rows]


@compiled
def _buffers(one: Any, other: Any) -> Any:
    """Terms for each, with room for a block to overhang. The scratch's last row stays zero."""
    tiles = min(_tile_count(one), TILES_AT_ONCE)
    terms = _aligned(tiles + BLOCK_ROWS, TERMS, one.shape[3])
    terms[tiles:] = 0  # what a block reads there is thrown away, but stray bits could be slow
    scratch = _aligned(1, TERMS + 2, max(one.shape[3], other.shape[3]))[0]
    scratch[-1] = 0
    return terms, _aligned(tiles + BLOCK_ROWS, TERMS, other.shape[3]), scratch


@compiled
def _aligned(matrices: int, rows: int, columns: int) -> Any:
    """An empty array that starts a cache line, since a vector that lies across two costs double."""
    size = matrices * rows * columns
    room = np.empty(size + _CACHE_LINE // FLOAT_BYTES, np.float32)
    first = -_address(room, 0) % _CACHE_LINE // FLOAT_BYTES
    return room[first : first + size].reshape(matrices, rows, columns)


@inlined
def _tile_count(planes: Any) -> int:
    return len(planes) * (-(-planes.shape[1] // _TILE)) ** 2


@inlined
def _line(first: int, step: int) -> Any:
    rest = first + 4 * step, first + 5 * step, first + 6 * step
    return (first, first + step, first + 2 * step, first + 3 * step) + rest  # noqa: RUF005


@inlined
def _points(planes: Any, tile: int, row: int, column: int, off_board: int) -> Any:
    """The addresses of a line of points, from `row` and `column` of a tile."""
    size, across = planes.shape[1], -(-planes.shape[1] // _TILE)
    row, column = row + _TILE * (tile // across % across), column + _TILE * (tile % across)
    start = _address(planes, tile // across**2) + row * planes.strides[1]

    def at(n: int) -> int:
        is_on_board = 0 <= row < size and 0 <= column + n < size
        return start + (column + n) * planes.strides[2] if is_on_board else off_board

    return at(0), at(1), at(2), at(3), at(4), at(5), at(6)


@inlined
def _address(array: Any, row: int) -> int:
    return np.intp(array.ctypes.data) + row * array.strides[0]


@inlined
def _cell(array: Any, matrix: int, row: int, column: int) -> int:
    return _address(array, matrix) + row * array.strides[1] + FLOAT_BYTES * column


def _into_terms(matrix: np.ndarray) -> Any:
    combine, margin = combination(matrix), (matrix.shape[1] - _TILE) // 2

    @helper
    def transform(planes: Any, first: int, count: int, terms: Any, scratch: Any) -> None:
        width, half, zeros = terms.strides[1], _address(scratch, 0), _address(scratch, TERMS + 1)
        for tile in range(count):
            for n in range(_TILE + 2 * margin):
                points = _points(planes, first + tile, n - margin, -margin, zeros)
                combine(points, _line(half + n * width, _SPAN * width), width)
            for n in range(_SPAN):
                target = _line(_address(terms, tile) + n * width, _SPAN * width)
                combine(_line(half + n * _SPAN * width, width), target, width)

    return transform


_from_patches = _into_terms(np.linalg.inv(_evaluation(_SPAN)).T)
_from_tiles = _into_terms(_evaluation(_TILE))
_to_points = combination(_evaluation(_TILE).T)


@helper
def _to_tiles(terms: Any, first: int, count: int, planes: Any, scratch: Any) -> None:
    width, half, discarded = terms.strides[1], _address(scratch, 0), _address(scratch, TERMS)
    for tile in range(count):
        for n in range(_SPAN):
            source = _line(_address(terms, tile) + n * width, _SPAN * width)
            _to_points(source, _line(half + n * width, _SPAN * width), width)
        for n in range(_TILE):
            points = _points(planes, first + tile, n, 0, discarded)
            _to_points(_line(half + n * _SPAN * width, width), points, width)


@helper
def _multiply(
    terms: Any, kernels: Any, products: Any, count: int, source: Any, target: Any, first: int
) -> None:
    """Meanwhile it fetches the `target` of these tiles, and the next `source` and kernel."""
    inputs, outputs = kernels.shape[1:]
    blocks = TERMS * -(-count // BLOCK_ROWS) * -(-outputs // WIDEST_BLOCK)
    reading, writing = _stream(source, first + count, blocks), _stream(target, first, blocks)
    for term in range(TERMS):
        coming = _address(kernels, term + 1), -(-kernels.nbytes // (blocks * _CACHE_LINE))
        for tile in range(0, count, BLOCK_ROWS):
            left = _cell(terms, tile, term, 0), terms.strides[0], FLOAT_BYTES
            for column in range(0, outputs, WIDEST_BLOCK):
                reading, writing, coming = _fetch(reading), _fetch(writing), _fetch(coming)
                right = _address(kernels, term) + FLOAT_BYTES * column, kernels.strides[1]
                corner = _cell(products, tile, term, column), products.strides[0]
                multiply_block(left, right, corner, inputs, outputs - column, False)


@helper
def _add_outer_products(
    one: Any, other: Any, sums: Any, count: int, source: Any, first: int
) -> None:
    rows, columns = sums.shape[1:]
    blocks = TERMS * (rows // BLOCK_ROWS) * -(-columns // WIDEST_BLOCK)
    reading = _stream(source, first + count, blocks)
    for term in range(TERMS):
        for row in range(0, rows, BLOCK_ROWS):
            left = _cell(one, 0, term, row), FLOAT_BYTES, one.strides[0]
            for column in range(0, columns, WIDEST_BLOCK):
                reading = _fetch(reading)
                right = _cell(other, 0, term, column), other.strides[0]
                corner = _cell(sums, term, row, column), sums.strides[1]
                multiply_block(left, right, corner, count, columns - column, True)


@inlined
def _stream(planes: Any, tile: int, steps: int) -> tuple[int, int]:
    """Where `tile` roughly begins, and the cache lines a step that cover a batch from there."""
    share = planes.size * FLOAT_BYTES / _tile_count(planes)
    tiles = min(TILES_AT_ONCE, _tile_count(planes) - tile)
    return _address(planes, 0) + int(tile * share), int(
        np.ceil(tiles * share / steps / _CACHE_LINE)
    )


@inlined
def _fetch(stream: tuple[int, int]) -> tuple[int, int]:
    address, lines = stream
    for line in range(lines):
        prefetch(address + line * _CACHE_LINE)
    return address + lines * _CACHE_LINE, lines
