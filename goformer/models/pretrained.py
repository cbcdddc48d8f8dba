"""Reading a checkpoint's folder with transformers, once its kind is known."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from safetensors import SafetensorError
from transformers import PreTrainedModel

from goformer._support.files import StrPath
from goformer.errors import ModelError, first_line
from goformer.runtime.devices import choose_device


def read_folder(model: StrPath, folder: Path, auto: Any) -> tuple[PreTrainedModel, list[str]]:
    """The model on the CPU, and the names of the stored weights that it has no place for."""

    def read(loader: Any) -> tuple[PreTrainedModel, dict[str, Any]]:
        with _quietly():
            return loader.from_pretrained(
                folder, trust_remote_code=False, use_safetensors=True, output_loading_info=True
            )

    try:
        loaded, faults = read(auto)
        if (faults["missing_keys"] or faults["unexpected_keys"]) and (own := _saved_class(loaded)):
            loaded, faults = read(own)
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{model} is damaged or unusable: {first_line(error)}") from error
    if missing := faults["missing_keys"]:
        raise ModelError(f"{model} is damaged: it lacks the weights {min(missing)}")
    return loaded, sorted(faults["unexpected_keys"])


def _saved_class(loaded: PreTrainedModel) -> type | None:
    """The class that saved the checkpoint, if it is another head from the same modeling file."""
    name = (loaded.config.architectures or [""])[0]
    saved = getattr(inspect.getmodule(loaded), name, None)
    is_sibling = getattr(saved, "config_class", None) is loaded.config_class
    return saved if is_sibling and saved is not type(loaded) else None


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


def check_finite_weights(model: StrPath, loaded: PreTrainedModel) -> None:
    if not all(weights.isfinite().all() for weights in loaded.parameters()):
        raise ModelError(f"{model} is damaged: some of its weights are not finite")


def on_device(
    model: StrPath, loaded: Any, unused: list[str], device: str | None
) -> PreTrainedModel:
    """`loaded`, ready for use, with a warning if it has left out stored weights."""
    if unused:
        saved = (loaded.config.architectures or ["its class"])[0]
        warnings.warn(
            f"{model} has weights that {type(loaded).__name__} leaves out, such as {unused[0]}; "
            f"to keep them, load it with {saved}.from_pretrained",
            stacklevel=3,
        )
    try:
        return loaded.to(choose_device(device))
    except (RuntimeError, AssertionError) as error:
        raise ModelError(f"device {device} cannot be used: {first_line(error)}") from None
