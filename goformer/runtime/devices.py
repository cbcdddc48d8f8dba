"""The one rule for where a network runs: where it is told to, or else on CUDA, or else on the CPU.

Torch takes seconds to import, so it is asked only on a machine that shows signs of a GPU.
"""

import os
import shutil
import sys

from goformer._support.workers import worker_number

_DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")  # NVIDIA's, WSL's and AMD's


def gpu_count() -> int:
    has_driver = any(map(os.path.exists, _DRIVERS)) or shutil.which("nvidia-smi")
    if not has_driver and "torch" not in sys.modules:
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def choose_device(device: str | None) -> str:
    """`None` and `auto` ask for the rule. The workers of a pool take the GPUs in turn."""
    if device not in (None, "auto", "cuda"):
        return str(device)
    if not (count := gpu_count()):
        return "cuda" if device == "cuda" else "cpu"
    number = worker_number()
    return "cuda" if number is None else f"cuda:{number % count}"
