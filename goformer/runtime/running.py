"""A network as a function from arrays to arrays."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from goformer.errors import ModelError
from goformer.features.replay import Arrays

Runner = Callable[[Arrays], Arrays]
Precision = Literal["float32", "winograd", "int8", "bfloat16"]
ONLY_ON_CPU = ("winograd", "int8")


def torch_runner(model: Any, precision: Precision = "float32") -> Runner:
    import torch

    @torch.inference_mode()
    def run(inputs: Arrays) -> Arrays:
        tensors = {name: torch.from_numpy(array).to(model.device) for name, array in inputs.items()}
        with torch.autocast(model.device.type, torch.bfloat16, enabled=precision == "bfloat16"):
            outputs = model(**tensors, output_hidden_states=False)
        return checked({name: value.float().cpu().numpy() for name, value in outputs.items()})

    model.eval()
    return run


def checked(outputs: Arrays) -> Arrays:
    if not all(np.isfinite(values).all() for values in outputs.values()):
        raise ModelError("the model is damaged: some of its outputs are not finite")
    return outputs


def softmax(logits: np.ndarray) -> np.ndarray:
    chances = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float)
    return chances / chances.sum(axis=1, keepdims=True)
