"""The blocks of `attention.py`, in an ONNX graph."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from goformer.runtime.graph import Graph, Value


def is_token_block(block: dict[str, Any]) -> bool:
    return "epsilon" in block


class TokenWriter:
    """Tokens are `[batch, points, channels]`."""

    def __init__(self, graph: "Graph", weights: dict[str, np.ndarray], planes: "Value") -> None:
        self._add, self._weights = graph, weights
        size = graph("Squeeze", graph("Shape", planes, start=3))
        indices = graph("Range", 0, graph("Mul", size, size), 1)
        lines = (graph("Unsqueeze", graph(part, indices, size), [1]) for part in ("Mod", "Div"))
        self._places = graph("Cast", graph("Concat", *lines, axis=1), to=1)  # [points, 2]: x and y

    def blocks(self, named: list[tuple[str, dict[str, Any]]], planes: "Value") -> "Value":
        add = self._add
        tokens = add("Transpose", add("Reshape", planes, [0, 0, -1]), perm=[0, 2, 1])
        for name, block in named:
            squares = add("ReduceMean", add("Mul", tokens, tokens), [2])
            normed = add("Div", tokens, add("Sqrt", add("Add", squares, block["epsilon"])))
            inner = (
                self._attend(name, block, normed) if "heads" in block else self._gate(name, normed)
            )
            tokens = add(
                "Add", tokens, add("MatMul", inner, self._weights[f"{name}.second.weight"].T)
            )
        return add("Reshape", add("Transpose", tokens, perm=[0, 2, 1]), add("Shape", planes))

    def _matrix(self, name: str, layer: str) -> np.ndarray:
        """`[inputs, outputs]`, with the norm's scale folded in."""
        return (self._weights[f"{name}.{layer}.weight"] * self._weights[f"{name}.norm.weight"]).T

    def _gate(self, name: str, tokens: "Value") -> "Value":
        add = self._add
        first, gate = (add("MatMul", tokens, self._matrix(name, n)) for n in ("first", "gate"))
        return add("Mul", add.activation("silu", first), gate)

    def _attend(self, name: str, block: dict[str, Any], tokens: "Value") -> "Value":
        add, heads, size = self._add, block["key_heads"], block["key_size"]
        turns = self._weights[f"{name}.turns"].transpose(0, 2, 1)[:, None]
        angles = add("MatMul", self._places, turns)  # [key heads, 1, points, pairs]
        cos, sin = add("Cos", angles), add("Sin", angles)

        def by_head(matrix: np.ndarray, size: int) -> "Value":
            """`[batch, key heads, heads that share each, points, size]`."""
            split = add("Reshape", add("MatMul", tokens, matrix), [0, 0, heads, -1, size])
            return add("Transpose", split, perm=[0, 2, 3, 1, 4])

        def turned(matrix: np.ndarray) -> "Value":
            halves = matrix.reshape(len(matrix), -1, 2, size // 2)
            one, other = (
                by_head(halves[:, :, n].reshape(len(matrix), -1), size // 2) for n in (0, 1)
            )
            first = add("Sub", add("Mul", one, cos), add("Mul", other, sin))
            second = add("Add", add("Mul", one, sin), add("Mul", other, cos))
            return add("Concat", first, second, axis=4)

        queries = turned(self._matrix(name, "first") / size**0.5)
        keys = add("Transpose", turned(self._matrix(name, "key")), perm=[0, 1, 2, 4, 3])
        values = by_head(self._matrix(name, "value"), block["value_size"])
        mixed = add("MatMul", add("Softmax", add("MatMul", queries, keys)), values)
        return add("Reshape", add("Transpose", mixed, perm=[0, 3, 1, 2, 4]), [0, 0, -1])
