"""A Darkforest checkpoint, run by onnxruntime."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from goformer.bundled import read_config
from goformer.features.darkforest import extract_planes
from goformer.models.darkforest.graph import write_graph
from goformer.models.darkforest.policy import DarkforestPolicy
from goformer.models.judging import load_for_torch
from goformer.records import Game
from goformer.runtime.networks import OnnxNetwork


class SavedDarkforestPolicy(DarkforestPolicy):
    """A checkpoint on the CPU."""

    def __init__(self, folder: Path, rank: str | None = None) -> None:
        self._folder = folder
        self._start(network(folder).runner(), read_config(folder), rank)

    @cached_property
    def model(self) -> Any:
        return load_for_torch(self._folder)


def network(folder: Path) -> OnnxNetwork:
    def inputs(game: Game, counts: Sequence[int]) -> dict[str, np.ndarray]:
        return {"planes": extract_planes(game, counts, read_config(folder)["planes"])}

    return OnnxNetwork(folder, write_graph, inputs)
