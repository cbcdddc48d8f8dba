"""Darkforest, a convolutional policy."""

import lazy_loader

from goformer.models.adapters import LORA_TARGETS

LORA_TARGETS["darkforest"] = ["convolution"]
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
