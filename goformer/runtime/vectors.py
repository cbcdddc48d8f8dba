"""Vector loops over float32 that Numba does not find by itself. They take addresses, and bytes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic as _intrinsic

intrinsic: Any = _intrinsic  # its stub keeps the first parameter, which callers never pass

_HAS_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2].split(",")
# The widest block's sums fill twelve of AVX2's 16 registers, or 24 of AVX-512's 32.
_LANES, BLOCK_ROWS, WIDEST_BLOCK = (16, 8, 48) if _HAS_AVX512 else (8, 6, 16)
BLOCK_COLUMNS, FLOAT_BYTES = 16, 4  # every block's width is a multiple of the first
# CPUs with AVX-512 have an L2 cache of 1 MB or more, and so few tiles' terms stay in it.
TILES_AT_ONCE = 32 if _HAS_AVX512 else 96
_VECTOR = ir.VectorType(ir.FloatType(), _LANES)
_FUSED = ["contract"]


def combination(matrix: np.ndarray) -> Any:
    """Makes `combine(sources, targets, size)`: the targets are `matrix @ sources`."""
    rows = matrix.round(9).tolist()

    def write_code(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        sources, targets = (cgutils.unpack_tuple(builder, each) for each in arguments[:2])
        size, step = arguments[2], arguments[2].type(FLOAT_BYTES * _LANES)
        with cgutils.for_range_slice(builder, size.type(0), size, step) as (offset, _):
            values = [_load(builder, builder.add(at, offset)) for at in sources[: len(rows[0])]]
            for row, target in zip(rows, targets, strict=False):
                total = _VECTOR([-0.0] * _LANES)  # which, unlike +0, is added for free
                for factor, value in zip(row, values, strict=True):
                    if factor:
                        total = _add_product(builder, total, value, _VECTOR([factor] * _LANES))
                builder.store(total, _pointer(builder, builder.add(target, offset)), align=4)

    @intrinsic
    def combine(_: Any, sources: Any, targets: Any, size: Any) -> Any:
        return types.void(sources, targets, types.intp), write_code

    return combine


@intrinsic
def multiply_block(
    _: Any, left: Any, right: Any, result: Any, depth: Any, columns: Any, adds: Any
) -> Any:
    """Sets a block of `result` to `left @ right`, or adds that to it.

    Each matrix is its address and its step between rows. `left` also has that between columns.
    The block takes as many as it can of the `columns` that remain.
    """

    def write_code(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        matrices = [cgutils.unpack_tuple(builder, each) for each in arguments[:3]]
        depth, columns, adds = arguments[3:]
        for width in range(BLOCK_COLUMNS, WIDEST_BLOCK + 1, BLOCK_COLUMNS):
            comparison = ">=" if width == WIDEST_BLOCK else "=="
            with builder.if_then(builder.icmp_signed(comparison, columns, columns.type(width))):
                _write_block(builder, matrices, depth, width, adds)

    return types.void(left, right, result, types.intp, types.intp, types.boolean), write_code


def _write_block(builder: Any, matrices: list[Any], depth: Any, width: int, adds: Any) -> None:
    left, right, result = matrices
    number, parts = depth.type, range(0, FLOAT_BYTES * width, FLOAT_BYTES * _LANES)

    def address(matrix: Any, row: Any, offset: Any) -> Any:
        return builder.add(builder.add(matrix[0], builder.mul(matrix[1], row)), offset)

    cells = [(row, part) for row in range(BLOCK_ROWS) for part in parts]
    sums = {cell: cgutils.alloca_once(builder, _VECTOR, zfill=True) for cell in cells}
    with cgutils.for_range(builder, depth) as loop:
        rights = {p: _load(builder, address(right, loop.index, number(p))) for p in parts}
        for (row, part), total in sums.items():
            at = address(left, number(row), builder.mul(left[2], loop.index))
            new = _add_product(builder, builder.load(total), _spread(builder, at), rights[part])
            builder.store(new, total)
    for (row, part), total in sums.items():
        at = address(result, number(row), number(part))
        with builder.if_then(adds):
            builder.store(builder.fadd(builder.load(total), _load(builder, at)), total)
        builder.store(builder.load(total), _pointer(builder, at), align=4)


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    """Asks for a cache line. Any address is harmless."""

    def write_code(_: Any, builder: Any, __: Any, arguments: Any) -> None:
        flag, line = ir.IntType(32), _pointer(builder, arguments[0])
        kind = ir.FunctionType(ir.VoidType(), [line.type, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [line, flag(0), flag(2), flag(1)])  # to read, into L2, as data

    return types.void(types.intp), write_code


def _pointer(builder: Any, address: Any, kind: Any = _VECTOR) -> Any:
    return builder.inttoptr(address, kind.as_pointer())


def _load(builder: Any, address: Any) -> Any:
    return builder.load(_pointer(builder, address), align=4)


def _spread(builder: Any, address: Any) -> Any:
    """One float, in every lane."""
    value, lane = builder.load(_pointer(builder, address, _VECTOR.element)), ir.IntType(32)
    first = builder.insert_element(_VECTOR(None), value, lane(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane, _LANES)(None))


def _add_product(builder: Any, total: Any, one: Any, other: Any) -> Any:
    return builder.fadd(total, builder.fmul(one, other, flags=_FUSED), flags=_FUSED)
