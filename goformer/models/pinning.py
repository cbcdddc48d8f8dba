"""Tying a LoRA adapter to the very weights that it was trained on.

peft saves only the name of the base, under which other weights may lie later. So a loaded model
fills in the adapter's `revision` when peft takes its state, and checks it when peft loads one.
"""

from pathlib import Path
from typing import Any, NamedTuple

from goformer.errors import ModelError
from goformer.models.adapters import DIGEST_MARK, bundled_base
from goformer.models.identity import weights_identity
from goformer.models.locating import locate


class _Origin(NamedTuple):
    digest: str
    commit: str | None  # on the Hub, where peft too can then find these weights


def pin_adapters(model: Any, path: Path, commit: str | None) -> None:
    """`model` was just read from `path`."""
    if not hasattr(model, "_origin"):  # an adapter's base has the hooks already
        model.register_state_dict_pre_hook(_record)
        model.register_load_state_dict_pre_hook(_check)
    model._origin = _Origin(_digest(path), commit)


def _digest(path: Path) -> str:
    return DIGEST_MARK + weights_identity(path)


def _record(model: Any, *_: Any) -> None:
    for settings in getattr(model, "peft_config", {}).values():
        # peft also takes the state before it loads an adapter, which may be for another base.
        if not settings.revision and settings.base_model_name_or_path == model.name_or_path:
            settings.revision = model._origin.commit or model._origin.digest


def _check(model: Any, *_: Any) -> None:
    for settings in getattr(model, "peft_config", {}).values():
        base, revision = settings.base_model_name_or_path or "", str(settings.revision or "")
        if revision.startswith(DIGEST_MARK):
            meant, digest = bundled_base(base) or f"{base} as it was then", revision
        elif revision and revision != model._origin.commit and base == model.name_or_path:
            meant = f"{base}@{revision}"
            digest = _digest(locate(meant if model._origin.commit else base)[0])
        elif meant := bundled_base(base) or "":
            digest = _digest(locate(meant)[0])
        else:
            continue
        if digest != model._origin.digest:
            raise ModelError(
                f"the adapter was trained on other weights than these: it needs {meant}"
            )
