"""`KataGoModel` as an ONNX graph, with the same inputs and outputs."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from goformer.features import human_ranks
from goformer.features.katago import NUM_PLANES, NUM_SETTINGS
from goformer.models.katago.attention_graph import TokenWriter, is_token_block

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
        self._activation = config["hidden_act"]
        players = human_ranks.NUM_INPUTS if config.get("rank_sizes") else 0
        self._planes = graph.input("planes", "batch", NUM_PLANES, "size", "size")
        self._settings = graph.input("settings", "batch", NUM_SETTINGS + players)
        lines = graph("Cast", graph("Shape", self._planes, start=3), to=1)
        self._extent = graph("Mul", graph("Sub", lines, 14.0), 0.1)
        self._tokens = TokenWriter(graph, weights, self._planes)

    def outputs(self) -> dict[str, "Value"]:
        add, blocks = self._add, self._config["blocks"]
        # Alone in int8, a transformer's first layer would only add noise.
        hidden = self._convolution("stem", self._planes, exact=all(map(is_token_block, blocks)))
        hidden = self._blocks("blocks", blocks, add.add_rows(hidden, self._settings_bias()))
        if tip := self._config.get("tip_norm"):
            over = [1] if tip == "point" else [1, 2, 3]
            squares = add("ReduceMean", add("Mul", hidden, hidden), over)
            hidden = add(
                "Div", hidden, add("Sqrt", add("Add", squares, self._config["tip_epsilon"]))
            )
        hidden = self._norm("norm", hidden)
        return {"logits": self._policy(hidden)} | self._value(hidden)

    def _settings_bias(self) -> "Value":
        add = self._add
        if not self._config.get("rank_sizes"):
            return self._linear("stem_settings", self._settings)
        own = add("Slice", self._settings, [0], [NUM_SETTINGS], [1])
        players = add("Slice", self._settings, [NUM_SETTINGS], [2**31], [1])
        for layer in 0, 2:
            players = self._activate(self._linear(f"stem_players.{layer}", players))
        return add(
            "Add", self._linear("stem_settings", own), self._linear("stem_players.4", players)
        )

    def _blocks(self, name: str, blocks: list[dict[str, Any]], hidden: "Value") -> "Value":
        named = [(f"{name}.{number}", block) for number, block in enumerate(blocks)]
        for reads_tokens, run in groupby(named, lambda each: is_token_block(each[1])):
            if reads_tokens:
                hidden = self._tokens.blocks(list(run), hidden)
            else:
                for at, block in run:
                    hidden = self._block(at, block, hidden)
        return hidden

    def _block(self, name: str, block: dict[str, Any], hidden: "Value") -> "Value":
        inner, norm = self._norm(f"{name}.first_norm", hidden), f"{name}.second_norm"
        if "blocks" in block:
            inner = self._convolution(f"{name}.first", inner)
            inner = self._norm(norm, self._blocks(f"{name}.blocks", block["blocks"], inner))
        elif "pooled_size" in block:
            bias = self._linear(f"{name}.pooling.to_bias", self._pool(f"{name}.pooling", inner))
            inner = self._convolution(f"{name}.first", inner)
            inner = self._norm(norm, self._add.add_rows(inner, bias))
        else:
            inner = self._convolution(f"{name}.first", inner, norm)
        return self._add("Add", hidden, self._convolution(f"{name}.second", inner))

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
            pooled = self._activate(self._linear("policy.pass_hidden", pooled))
        return add(
            "Concat", add("Flatten", points), self._linear("policy.pass_out", pooled), axis=1
        )

    def _value(self, hidden: "Value") -> dict[str, "Value"]:
        add, extent = self._add, self._extent
        inner = self._convolution("value.first", hidden, "value.norm", exact=True)
        mean, bulk = add.mean(inner), add("Sub", add("Mul", extent, extent), 0.1)
        pooled = add("Concat", mean, add("Mul", mean, extent), add("Mul", mean, bulk), axis=1)
        pooled = self._activate(self._linear("value.hidden", pooled))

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
        after = "relu" if name == "stem" else self._activation  # the inputs are not negative
        if norm is None:
            return self._add.convolution(hidden, weight, exact=exact, after=after)
        scale, bias = self._weights[f"{norm}.weight"], self._weights[f"{norm}.bias"]
        weight = weight * scale[:, None, None, None]
        hidden = self._add.convolution(hidden, weight, bias, relu=is_relu, exact=exact, after=after)
        return hidden if is_relu else self._activate(hidden)

    def _norm(self, name: str, hidden: "Value") -> "Value":
        scale, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        # Unlike BatchNormalization, these work in any layout, so the transposes around them cancel.
        hidden = self._add(
            "Add", self._add("Mul", hidden, scale[:, None, None]), bias[:, None, None]
        )
        return self._activate(hidden)

    def _activate(self, values: "Value") -> "Value":
        return self._add.activation(self._activation, values)

    def _linear(self, name: str, rows: "Value") -> "Value":
        weights = self._weights
        return self._add.linear(rows, weights[f"{name}.weight"], weights.get(f"{name}.bias"))
