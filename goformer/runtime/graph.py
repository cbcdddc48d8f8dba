"""Writing a convolutional network in ONNX's operators, straight from its weights and without torch.

Given the `ranges` that a float graph's `probes` reached on typical inputs, the same calls write its
wide convolutions in int8. Each channel gets a scale of its own, folded into the weights beside it,
where onnxruntime's quantizer has one for a whole layer.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

_OPSET, _IR_VERSION = 18, 8
_LEVELS = 127
# The least value of each activation, and the levels that an input keeps for values below zero.
_DIPS, _LEVELS_BELOW = {"relu": 0.0, "mish": 0.31, "silu": 0.28}, 12
Value = str  # the name of a tensor in the graph


class Node(NamedTuple):
    operator: str
    operands: list[Value]
    result: Value
    attributes: dict[str, Any]


class Graph:
    def __init__(self, ranges: Sequence[np.ndarray] | None = None) -> None:
        self.probes: list[Value] = []  # each is the largest magnitude of each channel
        self._ranges = None if ranges is None else iter(ranges)
        self.constants: dict[Value, np.ndarray] = {}
        self._nodes: list[Node] = []
        self._inputs: dict[Value, tuple[np.dtype, tuple[int | str, ...]]] = {}
        self._bytes: dict[Value, tuple[Value, np.ndarray]] = {}  # a value in uint8, and its steps

    def input(self, name: str, *shape: int | str, dtype: type = np.float32) -> Value:
        self._inputs[name] = np.dtype(dtype), shape
        return name

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> Value:
        """Add a node. Numbers and arrays become constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(Node(operator, names, result, attributes))
        return result

    def linear(self, rows: Value, weight: np.ndarray, bias: np.ndarray | None = None) -> Value:
        return self("Gemm", rows, weight, *([] if bias is None else [bias]), transB=1)

    def activation(self, name: str, values: Value) -> Value:
        if name == "relu":
            return self("Relu", values)
        if name == "silu":
            return self("Mul", values, self("Sigmoid", values))
        # tanh(softplus(x)) is 2 / (1 + sigmoid(-x)²) - 1. ONNX's own Mish is several times slower.
        rest = self("Sigmoid", self("Neg", values))
        doubled = self("Div", values, self("Add", self("Mul", self("Mul", rest, rest), 0.5), 0.5))
        return self("Sub", doubled, values)

    def add_rows(self, planes: Value, rows: Value) -> Value:
        """Add `[batch, channels]` to every point of `planes`."""
        return self("Add", planes, self("Unsqueeze", rows, [2, 3]))

    def column(self, values: Value, number: int) -> Value:
        """`values[:, number]`."""
        return self("Gather", values, number, axis=1)

    def mean(self, planes: Value) -> Value:
        return self("Flatten", self("GlobalAveragePool", planes))

    def maximum(self, planes: Value) -> Value:
        return self("Flatten", self("GlobalMaxPool", planes))

    def convolution(
        self,
        planes: Value,
        weight: np.ndarray,
        bias: np.ndarray | None = None,
        *,
        relu: bool = False,
        exact: bool = False,
        after: str = "relu",
    ) -> Value:
        """Keeps the size of `planes`. Unless it is `exact`, the activation `after` made them."""
        bias = np.zeros(len(weight), np.float32) if bias is None else bias
        pads = [weight.shape[-1] // 2] * 4
        if self._ranges is not None and not exact:
            return self._convolution_in_bytes(planes, weight, bias, relu, pads, _DIPS[after])
        result = self("Conv", planes, weight, bias, pads=pads)
        result = self("Relu", result) if relu else result
        if not exact:
            for value in planes, result:
                self.probes.append(self("ReduceMax", self("Abs", value), [0, 2, 3], keepdims=0))
        return result

    def _convolution_in_bytes(
        self,
        planes: Value,
        weight: np.ndarray,
        bias: np.ndarray,
        relu: bool,
        pads: list[int],
        dip: float,
    ) -> Value:
        assert self._ranges is not None
        one, zero = np.float32(1), np.uint8(0)
        # Inputs use seven bits. That leaves room for rare peaks, and CPUs without VNNI, which add
        # two products in 16 bits, do not overflow.
        steps_in, steps_out = (_steps(next(self._ranges)) for _ in range(2))
        floor = np.uint8(_LEVELS_BELOW if dip else 0)
        if dip:
            steps_in = np.maximum(
                steps_in * _LEVELS / (_LEVELS - _LEVELS_BELOW), dip / _LEVELS_BELOW
            )
        if planes not in self._bytes:
            scaled = self("Mul", planes, 1 / steps_in[:, None, None])
            self._bytes[planes] = self("QuantizeLinear", scaled, one, floor), steps_in
        source, steps_in = self._bytes[planes]
        weight = weight * steps_in[:, None, None] / steps_out[:, None, None, None]
        scales = _steps(np.abs(weight).max(axis=(1, 2, 3)))
        whole = (weight / scales[:, None, None, None]).round().astype(np.int8)
        middle = zero if relu else np.uint8(128)  # with 0, clamping is the ReLU
        operands = source, one, floor, whole, scales, np.zeros(len(weight), np.int8), one, middle
        offsets = (bias / steps_out / scales).round().clip(-(2**30), 2**30).astype(np.int32)
        result = self("QLinearConv", *operands, offsets, pads=pads)
        value = self("Mul", self("DequantizeLinear", result, one, middle), steps_out[:, None, None])
        if relu:
            self._bytes[value] = result, steps_out
        return value

    def nodes_for(self, outputs: Mapping[str, Value]) -> list[Node]:
        """In order, the nodes that `outputs` need, and those that give them their names."""
        nodes = [Node("Identity", [value], name, {}) for name, value in outputs.items()]
        needed = set(outputs.values())
        for node in reversed(self._nodes):
            if node.result in needed:
                nodes.append(node)
                needed.update(node.operands)
        return nodes[::-1]

    def finish(self, outputs: Mapping[str, Value]) -> bytes:
        """The ONNX model."""
        import onnx
        from onnx import helper, numpy_helper

        nodes = self.nodes_for(outputs)
        needed = {operand for node in nodes for operand in node.operands}
        graph = helper.make_graph(
            [helper.make_node(n.operator, n.operands, [n.result], **n.attributes) for n in nodes],
            "network",
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)
                for name, (dtype, shape) in self._inputs.items()
            ],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            [
                numpy_helper.from_array(a, name)
                for name, a in self.constants.items()
                if name in needed
            ],
        )
        opset = helper.make_opsetid("", _OPSET)
        model = helper.make_model(graph, opset_imports=[opset], ir_version=_IR_VERSION)
        return onnx.shape_inference.infer_shapes(model).SerializeToString()

    def _constant(self, value: Any) -> Value:
        array, name = np.asarray(value), f"constant_{len(self.constants)}"
        self.constants[name] = array.astype(np.float32) if array.dtype.kind == "f" else array
        return name


def _steps(ranges: np.ndarray) -> np.ndarray:
    """A channel that was all but silent on the samples may not be so on other inputs."""
    return np.maximum(ranges, max(0.02 * ranges.max(), 1e-12)).astype(np.float32) / _LEVELS
