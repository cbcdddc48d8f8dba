"""Running a `Graph` by NumPy, with Winograd's convolution, which onnxruntime lacks.

Planes have ONNX's shape, `[boards, channels, size, size]`, but lie in memory with the channels
last. NumPy keeps that order from one operator to the next.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from goformer.features.replay import Arrays, joined
from goformer.runtime.graph import Graph, Node, Value
from goformer.runtime.running import softmax
from goformer.runtime.tiled_convolution import KERNEL_TERMS, TERMS, convolve, multiply
from goformer.runtime.vectors import BLOCK_COLUMNS, BLOCK_ROWS

_LEAST_POINTS = 700  # for a thread; with fewer, its time goes in fetching the kernels
_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": np.add,
    "Cast": lambda values, to: values.astype(np.float32),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Div": np.divide,
    "Flatten": lambda values: values.reshape(len(values), -1),
    "Gather": lambda values, indices, axis=0: values.take(indices, axis),
    "Gemm": lambda rows, weight, bias=0, **_: np.einsum("ri,oi->ro", rows, weight) + bias,
    "GlobalAveragePool": lambda planes: np.einsum("bcij->bc", planes) / planes[0, 0].size,
    "GlobalMaxPool": lambda planes: planes.max((2, 3)),
    "Identity": np.ascontiguousarray,
    "MatMul": np.matmul,
    "Mul": np.multiply,
    "Neg": np.negative,
    "ReduceSum": lambda values, axes, keepdims: values.sum(tuple(axes), keepdims=bool(keepdims)),
    "Relu": lambda values: values.clip(0, np.inf),
    "Shape": lambda values, start: np.array(values.shape[start:]),
    "Sigmoid": lambda values: 0.5 + 0.5 * np.tanh(0.5 * values),
    "Softmax": lambda logits: softmax(logits).astype(np.float32),
    "Softplus": lambda values: np.logaddexp(values, 0),
    "Sub": np.subtract,
    "Sum": lambda *terms: sum(terms),
    "Tanh": np.tanh,
    "Transpose": lambda values, perm: values.transpose(perm),
    "Unsqueeze": lambda values, axes: np.expand_dims(values, tuple(axes)),
}


def can_run(node: Node) -> bool:
    return node.operator == "Conv" or node.operator in _OPERATORS


class Interpreter:
    """A `Runner`. Its threads divide the boards of a batch."""

    def __init__(self, graph: Graph, outputs: Mapping[str, Value], threads: int = 1) -> None:
        nodes, self._threads = graph.nodes_for(outputs), threads
        self._pool = ThreadPoolExecutor(threads)
        last_use = {operand: node.result for node in nodes for operand in node.operands}
        self._steps: list[tuple[Callable[..., Any], list[Value], Value, set[Value]]] = []
        self._constants: Arrays = {}
        for operator, operands, result, attributes in nodes:
            step: Callable[..., Any]
            if operator == "Conv":
                step = _Convolution(*(graph.constants[name] for name in operands[1:]))
                operands = operands[:1]
            else:
                step = partial(_OPERATORS[operator], **attributes)
            self._constants |= {n: graph.constants[n] for n in operands if n in graph.constants}
            spent = {name for name in operands if last_use[name] == result}
            self._steps.append((step, operands, result, spent))
        self._outputs = list(outputs)

    def __call__(self, inputs: Arrays) -> Arrays:
        shares = min(self._threads, inputs["planes"][:, 0].size // _LEAST_POINTS)
        if shares < 2:
            return self._run(inputs)
        cut = zip(*(np.array_split(array, shares) for array in inputs.values()), strict=True)
        parts = [dict(zip(inputs, part, strict=True)) for part in cut]
        return joined(list(self._pool.map(self._run, parts)))

    def _run(self, inputs: Arrays) -> Arrays:
        values = self._constants | inputs
        with np.errstate(all="ignore"):  # the caller checks what comes out
            for step, operands, result, spent in self._steps:
                values[result] = step(*[values[name] for name in operands])
                for name in spent:
                    del values[name]
        return {name: values[name] for name in self._outputs}


class _Convolution:
    """The kernels check no bounds, so every shape is checked or made here."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        self._outputs, self._inputs, self._span, _ = weight.shape
        if weight.shape[3] != self._span or bias.shape != (self._outputs,):
            raise ValueError(f"a convolution has weights of {weight.shape} and {bias.shape}")
        self._bias, weight = _in_blocks(bias), weight.transpose(2, 3, 1, 0)
        if self._span == 3:
            weight = _in_blocks(_in_blocks(weight).swapaxes(2, 3)).swapaxes(2, 3)
            terms = np.einsum("tk,kw->tw", KERNEL_TERMS, weight.reshape(9, -1))
            self._weight = terms.reshape(TERMS, *weight.shape[2:])
        else:
            self._weight = _in_blocks(weight.reshape(-1, self._outputs))

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        if planes.shape[1] != self._inputs:
            raise ValueError(f"a convolution of {self._inputs} channels got {planes.shape[1]}")
        planes = planes.transpose(0, 2, 3, 1)
        if self._span == 3:
            result = np.empty((*planes.shape[:3], len(self._bias)), np.float32)
            convolve(_in_blocks(planes), self._weight, self._bias, result)
        else:
            result = self._by_windows(planes).reshape(*planes.shape[:3], -1)
        return result[..., : self._outputs].transpose(0, 3, 1, 2)

    def _by_windows(self, planes: np.ndarray) -> np.ndarray:
        if margin := self._span // 2:
            planes = np.pad(planes, [(0, 0), (margin, margin), (margin, margin), (0, 0)])
            planes = np.moveaxis(sliding_window_view(planes, (self._span,) * 2, (1, 2)), 3, -1)
        rows = np.ascontiguousarray(planes, np.float32).reshape(-1, len(self._weight))
        count = len(rows)
        rows = rows if count >= BLOCK_ROWS else np.resize(rows, (BLOCK_ROWS, rows.shape[1]))
        result = np.empty((len(rows), len(self._bias)), np.float32)
        multiply(rows, self._weight, result)
        return result[:count] + self._bias


def _in_blocks(values: np.ndarray) -> np.ndarray:
    """Contiguous, with zeros that make the last axis a multiple of `BLOCK_COLUMNS`."""
    *shape, count = values.shape
    if not count % BLOCK_COLUMNS:
        return np.ascontiguousarray(values, np.float32)
    padded = np.zeros((*shape, count + -count % BLOCK_COLUMNS), np.float32)
    padded[..., :count] = values
    return padded
