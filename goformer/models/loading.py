"""Loading any of the package's models by name."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from transformers import PreTrainedModel

from goformer._support.files import StrPath
from goformer._support.hub import parse_hub_id
from goformer.errors import ModelError, first_line
from goformer.models.adapters import adapter_base, is_adapter, merge_adapter
from goformer.models.devices import choose_device
from goformer.models.kind import ModelKind
from goformer.models.locating import locate
from goformer.models.registry import all_kinds


def register_models() -> None:
    """Make every kind known to the Auto classes."""
    for kind in all_kinds():
        _register_once(kind)


@cache
def _register_once(kind: ModelKind) -> None:
    kind.register_classes()


def __getattr__(name: str) -> Any:
    if name == "OWN_MODELS":  # late, since a kind may be registered at any time
        return tuple(kind.model_class() for kind in all_kinds())
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


@contextmanager
def _quietly() -> Iterator[None]:
    """No progress bar for a small file, and no table of faults beside our own error."""
    logging = transformers.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


def load_model(model: StrPath, *kinds: str, device: str = "cpu") -> PreTrainedModel:
    """A bundled, local or Hub model. No code or pickle in its folder is ever run.

    A LoRA adapter is merged into its base model. A checkpoint with another head loads as the class
    that saved it, if that is imported.

    If `kinds` are given, such as `darkforest`, models of other kinds are refused.
    The device `auto` is CUDA where present, and else the CPU.
    """
    loaded, unused = read_model(model, *kinds)
    if unused:
        saved = (loaded.config.architectures or ["its class"])[0]
        warnings.warn(
            f"{model} has weights that {type(loaded).__name__} leaves out, such as {unused[0]}; "
            f"to keep them, import {saved} first or use its from_pretrained",
            stacklevel=2,
        )
    try:
        return loaded.to(choose_device(device))
    except (RuntimeError, AssertionError) as error:
        raise ModelError(f"device {device} cannot be used: {first_line(error)}") from None


def read_model(model: StrPath, *kinds: str) -> tuple[PreTrainedModel, list[str]]:
    """The model on the CPU, and the names of the stored weights that it has no place for."""
    path, kind = locate(model, *kinds)
    register_models()
    unused: list[str] = []
    if path.is_file():
        loaded = kind.read_file(path).eval()
    elif is_adapter(path):
        loaded = merge_adapter(read_model(adapter_base(path))[0], path)
    else:
        loaded, unused = _read_folder(model, path, kind.auto_class())
    if not all(weights.isfinite().all() for weights in loaded.parameters()):
        raise ModelError(f"{model} is damaged: some of its weights are not finite")
    # An adapter records this as its base, so a Hub id serves better than its folder in the cache.
    is_on_hub = not os.path.exists(model) and parse_hub_id(os.fspath(model))
    loaded.name_or_path = str(model if is_on_hub and "@" not in str(model) else path.resolve())
    return loaded, unused


def _read_folder(model: StrPath, folder: Path, auto: Any) -> tuple[PreTrainedModel, list[str]]:
    def read(loader: Any) -> tuple[PreTrainedModel, dict[str, Any]]:
        with _quietly():
            return loader.from_pretrained(
                folder, trust_remote_code=False, use_safetensors=True, output_loading_info=True
            )

    try:
        loaded, faults = read(auto)
        if (faults["missing_keys"] or faults["unexpected_keys"]) and (own := _saved_class(loaded)):
            with suppress(TypeError):  # a subclass may want arguments that only its owner knows
                loaded, faults = read(own)
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{model} is damaged or unusable: {first_line(error)}") from error
    if missing := faults["missing_keys"]:
        raise ModelError(f"{model} is damaged: it lacks the weights {min(missing)}")
    return loaded, sorted(faults["unexpected_keys"])


def _saved_class(loaded: PreTrainedModel) -> type | None:
    """The class that saved the checkpoint, if this process has it: another head, or a subclass."""
    same = [
        c for c in type(loaded).mro() if getattr(c, "config_class", None) is loaded.config_class
    ]
    family = same[-1:]
    for member in family:
        family += member.__subclasses__()
    names = set(loaded.config.architectures or ()) - {type(loaded).__name__}
    return next((member for member in reversed(family) if member.__name__ in names), None)
