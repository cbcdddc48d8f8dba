"""`DarkforestPlusModel` as an ONNX graph, with the same inputs and outputs."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from goformer.runtime.graph import Graph, Value

_KOMI_UNIT, _CORRECTION_UNIT, _CERTAINTY_UNIT = 20.0, 5.0, 0.2


def write_graph(
    add: "Graph", config: dict[str, Any], weights: dict[str, np.ndarray]
) -> dict[str, "Value"]:
    def layer(name: str) -> tuple[np.ndarray, np.ndarray | None]:
        return weights[f"{name}.weight"], weights.get(f"{name}.bias")

    planes = add.input("planes", "batch", config["num_planes"], "size", "size")
    shapes = add.input("shapes", "batch", "size", "size", dtype=np.int64)
    settings = add.input("settings", "batch", config["num_settings"])
    embedded = add("Gather", weights["stem_shapes.weight"], shapes)
    embedded = add("Transpose", embedded, perm=[0, 3, 1, 2])
    embedded = add.add_rows(embedded, add.linear(settings, *layer("stem_settings")))
    hidden = add("Relu", add("Add", add.convolution(planes, *layer("stem")), embedded))
    for block in (f"blocks.{number}" for number in range(config["num_blocks"])):
        inner = add.convolution(hidden, *layer(f"{block}.first"), relu=True)
        if f"{block}.pooled.weight" in weights:
            hidden = add.add_rows(hidden, add.linear(add.mean(inner), *layer(f"{block}.pooled")))
        hidden = add("Relu", add("Add", add.convolution(inner, *layer(f"{block}.second")), hidden))

    head = add.convolution(hidden, *layer("head"), relu=True, exact=True)
    points = add.convolution(head, *layer("points_out"), exact=True)
    pooled = add("Concat", add.mean(hidden), add.maximum(head), settings, axis=1)
    board = add.linear(add("Relu", add.linear(pooled, *layer("summary"))), *layer("board_out"))
    moves, passing = add("Flatten", add.column(points, 0)), add("Gather", board, [0], axis=1)
    ownership = add("Tanh", add.column(points, 1))
    lead = add(
        "Sum",
        add("ReduceSum", ownership, [1, 2], keepdims=0),
        add("Mul", add.column(settings, 0), _KOMI_UNIT),
        add("Mul", add.column(board, 1), _CORRECTION_UNIT),
    )
    certainty = add("Mul", add("Softplus", add.column(board, 2)), _CERTAINTY_UNIT)
    return {
        "logits": add("Concat", moves, passing, axis=1),
        "win_rate": add("Sigmoid", add("Mul", lead, certainty)),
        "lead": lead,
        "ownership": ownership,
    }
