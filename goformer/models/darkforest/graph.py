"""`DarkforestModel` as an ONNX graph, with the same input and output."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from goformer.runtime.graph import Graph, Value

_NORM_EPSILON = 1e-5  # torch's


def write_graph(
    add: "Graph", config: dict[str, Any], weights: dict[str, np.ndarray]
) -> dict[str, "Value"]:
    def layer(name: str, hidden: "Value", relu: bool = True, exact: bool = False) -> "Value":
        mean, variance, gain, bias = (
            weights[f"{name}.norm.{part}"]
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        scale = gain / np.sqrt(variance + _NORM_EPSILON)
        weight = weights[f"{name}.convolution.weight"] * scale[:, None, None, None]
        return add.convolution(hidden, weight, bias - scale * mean, relu=relu, exact=exact)

    planes = weights["stem.convolution.weight"].shape[1]
    hidden = layer("stem", add.input("planes", "batch", planes, "size", "size"))
    for number in range(config["num_hidden_layers"] // 2):
        pair, pools = f"pairs.{number}", config["global_pooling"]
        inner = layer(f"{pair}.first", hidden)
        if pools:
            pooled = (weights[f"{pair}.pooled.{part}"] for part in ("weight", "bias"))
            inner = add.add_rows(inner, add.linear(add.mean(inner), *pooled))
        change = layer(f"{pair}.second", inner, relu=False, exact=pools)
        fits = number > 0 or config["first_size"] == config["hidden_size"]
        hidden = add("Relu", add("Add", change, hidden) if config["residual"] and fits else change)
    maps = add.convolution(hidden, weights["policy_out.weight"], exact=True)
    return {"logits": add("Reshape", maps, [0, 0, -1])}
