"""GoFormer, a language model that plays without search."""

import lazy_loader

from goformer.models.adapters import LORA_TARGETS

LORA_TARGETS["goformer"] = ["query_key_value", "out", "mlp_in", "mlp_out", "recall"]
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
