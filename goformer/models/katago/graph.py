"""`KataGoModel` as an ONNX graph, with the same inputs and outputs."""

from typing import TYPE_CHECKING, Any

import numpy as np

from goformer.features.katago import NUM_PLANES, NUM_SETTINGS

if TYPE_CHECKING:
    from goformer.runtime.graph import Graph, Value

_SUPERKO, _TERRITORY = 6, 9  # among the settings


def write_graph(
    graph: "Graph", config: dict[str, Any], weights: dict[str, np.ndarray]
) -> dict[str, "Value"]:
    return _Writer(graph, config, weights).outputs()


class _Writer:
    def __init__(self, graph: "Graph", config: dict[str, Any], weights: dict[str, Any]) -> None:
        self._add, self._config, self._weights = graph, config, weights
        self._activation = config["hidden_act"].title()
        self._planes = graph.input("planes", "batch", NUM_PLANES, "size", "size")
        self._settings = graph.input("settings", "batch", NUM_SETTINGS)
        lines = graph("Cast", graph("Shape", self._planes, start=3), to=1)
        self._extent = graph("Mul", graph("Sub", lines, 14.0), 0.1)

    def outputs(self) -> dict[str, "Value"]:
        add = self._add
        hidden = self._convolution("stem", self._planes)
        hidden = add.add_rows(hidden, self._linear("stem_settings", self._settings))
        hidden = self._norm("norm", self._blocks("blocks", self._config["blocks"], hidden))
        return {"logits": self._policy(hidden)} | self._value(hidden)

    def _blocks(self, name: str, blocks: list[dict[str, Any]], hidden: "Value") -> "Value":
        for number, block in enumerate(blocks):
            at = f"{name}.{number}"
            inner, norm = self._norm(f"{at}.first_norm", hidden), f"{at}.second_norm"
            if "blocks" in block:
                inner = self._convolution(f"{at}.first", inner)
                inner = self._norm(norm, self._blocks(f"{at}.blocks", block["blocks"], inner))
            elif "pooled_size" in block:
                bias = self._linear(f"{at}.pooling.to_bias", self._pool(f"{at}.pooling", inner))
                inner = self._convolution(f"{at}.first", inner)
                inner = self._norm(norm, self._add.add_rows(inner, bias))
            else:
                inner = self._convolution(f"{at}.first", inner, norm)
            hidden = self._add("Add", hidden, self._convolution(f"{at}.second", inner))
        return hidden

    def _pool(self, name: str, hidden: "Value", exact: bool = False) -> "Value":
        add = self._add
        hidden = self._convolution(f"{name}.convolution", hidden, f"{name}.norm", exact)
        mean = add.mean(hidden)
        return add("Concat", mean, add("Mul", mean, self._extent), add.maximum(hidden), axis=1)

    def _policy(self, hidden: "Value") -> "Value":
        add, pooled = self._add, self._pool("policy.pooling", hidden, exact=True)
        inner = self._convolution("policy.first", hidden, exact=True)
        inner = add.add_rows(inner, self._linear("policy.pooling.to_bias", pooled))
        points = self._convolution(
            "policy.policy_out", self._norm("policy.norm", inner), exact=True
        )
        if "policy.pass_hidden.weight" in self._weights:
            pooled = add(self._activation, self._linear("policy.pass_hidden", pooled))
        return add(
            "Concat", add("Flatten", points), self._linear("policy.pass_out", pooled), axis=1
        )

    def _value(self, hidden: "Value") -> dict[str, "Value"]:
        add, extent = self._add, self._extent
        inner = self._convolution("value.first", hidden, "value.norm", exact=True)
        mean, bulk = add.mean(inner), add("Sub", add("Mul", extent, extent), 0.1)
        pooled = add("Concat", mean, add("Mul", mean, extent), add("Mul", mean, bulk), axis=1)
        pooled = add(self._activation, self._linear("value.hidden", pooled))

        by_area = add("Sub", 1.0, add.column(self._settings, _TERRITORY))
        must_end = add("Unsqueeze", add("Mul", add.column(self._settings, _SUPERKO), by_area), [1])
        results = self._linear("value.result_out", pooled)
        results = add("Softmax", add("Add", results, add("Mul", must_end, [0.0, 0.0, -1e5])))
        lead = add.column(self._linear("value.lead_out", pooled), 0)
        lead = add("Mul", lead, float(self._config["lead_scale"]))
        owners = self._convolution("value.ownership_out", inner, exact=True)
        return {
            "win_rate": add("MatMul", results, [1.0, 0.0, 0.5]),
            "lead": add("Mul", lead, add("Sub", 1.0, add.column(results, 2))),
            "ownership": add("Tanh", add.column(owners, 0)),
        }

    def _convolution(
        self, name: str, hidden: "Value", norm: str | None = None, exact: bool = False
    ) -> "Value":
        """With `norm`, that norm and the activation follow, folded in where they can be."""
        weight, is_relu = self._weights[f"{name}.weight"], self._activation == "Relu"
        exact = exact or not is_relu  # Mish has negative values
        if norm is None:
            return self._add.convolution(hidden, weight, exact=exact)
        scale, bias = self._weights[f"{norm}.weight"], self._weights[f"{norm}.bias"]
        weight = weight * scale[:, None, None, None]
        hidden = self._add.convolution(hidden, weight, bias, relu=is_relu, exact=exact)
        return hidden if is_relu else self._add(self._activation, hidden)

    def _norm(self, name: str, hidden: "Value") -> "Value":
        scale, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        # Unlike BatchNormalization, these work in any layout, so the transposes around them cancel.
        hidden = self._add(
            "Add", self._add("Mul", hidden, scale[:, None, None]), bias[:, None, None]
        )
        return self._add(self._activation, hidden)

    def _linear(self, name: str, rows: "Value") -> "Value":
        weights = self._weights
        return self._add.linear(rows, weights[f"{name}.weight"], weights.get(f"{name}.bias"))
