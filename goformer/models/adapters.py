"""LoRA adapters, which peft trains and saves. Importing this loads neither peft nor torch."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from goformer._support.hub import parse_hub_id
from goformer.bundled import edition_in, is_bundled
from goformer.errors import ModelError, first_line

if TYPE_CHECKING:
    from transformers import PreTrainedModel

ADAPTER_CONFIG = "adapter_config.json"
DIGEST_MARK = "weights-"  # begins a `revision` that is a digest of the base, and no Hub commit
# By `model_type`, the modules that a default `LoraConfig` adapts. Each kind adds its own.
LORA_TARGETS: dict[str, list[str]] = {}


def register_lora_targets() -> None:
    """This costs no time: where peft is installed, transformers' models import it anyway."""
    from transformers.utils import is_peft_available

    if is_peft_available():
        from peft.utils import TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING

        TRANSFORMERS_MODELS_TO_LORA_TARGET_MODULES_MAPPING.update(LORA_TARGETS)


def is_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_CONFIG).is_file() and not (folder / "config.json").exists()


def adapter_base(folder: Path) -> str:
    """The MODEL that the adapter in `folder` was trained on."""
    try:
        settings = dict(json.loads((folder / ADAPTER_CONFIG).read_text(encoding="utf-8")))
    except (ValueError, TypeError) as error:
        raise ModelError(f"{folder} is damaged: {ADAPTER_CONFIG}: {error}") from None
    # Megatron's settings name a module to import.
    if settings.get("peft_type") != "LORA" or settings.get("megatron_config"):
        raise ModelError(f"{folder} is not a plain LoRA adapter: merge it with peft, and save that")
    if settings.get("task_type") not in (None, "CAUSAL_LM"):
        raise ModelError(f"{folder} adapts another head: merge it with peft, and save that")
    if not (base := settings.get("base_model_name_or_path")) or not isinstance(base, str):
        raise ModelError(f"{folder} names no base model: see base_model_name_or_path in it")
    revision = settings.get("revision")
    is_commit = revision and not str(revision).startswith(DIGEST_MARK)
    if is_commit and "@" not in base and parse_hub_id(base):
        return f"{base}@{revision}"
    return bundled_base(base) or base


def bundled_base(base: str) -> str | None:
    """The edition that an adapter's `base_model_name_or_path` means, if it is a bundled one.

    peft records the folder, which lies elsewhere on another machine.
    """
    *parents, name = base.replace("\\", "/").split("/")
    is_ours = not parents or parents[-2:] == ["goformer", "checkpoints"]
    return edition_in(name) if is_ours and is_bundled(name.partition("@")[0]) else None


def merge_adapter(model: "PreTrainedModel", folder: Path) -> "PreTrainedModel":
    """`model`, with the adapter added into its weights."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        import peft
    except ImportError:
        raise ModelError(f"{folder} is a LoRA adapter, which needs `pip install peft`") from None
    try:
        weights = load_file(folder / "adapter_model.safetensors")  # peft would also take a pickle
        settings = peft.LoraConfig.from_pretrained(str(folder))
        adapted = peft.PeftModel(model, settings)
        faults: Any = peft.set_peft_model_state_dict(adapted, weights)
        missing = [name for name in faults.missing_keys if "lora_" in name]
        if odd := missing + faults.unexpected_keys:
            raise ValueError(f"it and its base model do not agree on {min(odd)}")
        return adapted.merge_and_unload().requires_grad_().eval()
    except ModelError as error:
        raise ModelError(f"{folder}: {error}") from None
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{folder} is damaged or unusable: {first_line(error)}") from error
