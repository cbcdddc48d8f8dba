"""Loading any of the package's models by name."""

import os

from transformers import PreTrainedModel

from goformer._support.files import StrPath
from goformer._support.hub import parse_hub_id
from goformer.models.adapters import adapter_base, is_adapter, merge_adapter, register_lora_targets
from goformer.models.kind import register_once
from goformer.models.locating import locate
from goformer.models.pinning import pin_adapters
from goformer.models.pretrained import check_finite_weights, on_device
from goformer.models.registry import all_downloads, all_kinds


def register_models() -> None:
    """Make every kind known to the Auto classes, and to peft."""
    for kind in all_kinds():
        register_once(kind)
    register_lora_targets()


def load_model(model: StrPath, *kinds: str, device: str = "cpu") -> PreTrainedModel:
    """A bundled, local or Hub model. No code or pickle in its folder is ever run.

    A LoRA adapter is merged into its base model. A checkpoint with another of the package's heads
    loads with that head.

    If `kinds` are given, such as `darkforest`, models of other kinds are refused.
    The device `auto` is CUDA where present, and else the CPU.
    """
    return on_device(model, *read_model(model, *kinds), device)


def read_model(model: StrPath, *kinds: str) -> tuple[PreTrainedModel, list[str]]:
    """The model on the CPU, and the names of the stored weights that it has no place for."""
    path, kind = locate(model, *kinds)
    register_models()
    unused: list[str] = []
    if is_adapter(path):
        loaded = merge_adapter(read_model(adapter_base(path))[0], path)
        check_finite_weights(model, loaded)
    else:
        loaded, unused = kind._read(model, path)
    # An adapter records this as its base, so a Hub id serves better than its folder in the cache.
    hub_id = parse_hub_id(str(model))
    is_download = not os.path.exists(model) and model in all_downloads()
    loaded.name_or_path = hub_id[0] if hub_id else str(model if is_download else path.resolve())
    pin_adapters(loaded, path, commit=path.name if hub_id else None)
    return loaded, unused
