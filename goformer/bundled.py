"""The bundled checkpoints, and the settings of any. Nothing here needs torch."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from goformer.errors import ModelError

FORMAT_VERSION = 1
_BUNDLED = Path(__file__).parent / "checkpoints"


def bundled_models() -> list[str]:
    """The names of the checkpoints that come with the package."""
    return sorted(config.parent.name for config in _BUNDLED.glob("*/config.json"))


def checkpoint(name: str) -> str:
    """The folder of a bundled checkpoint, such as `goformer-19`."""
    if name not in bundled_models():
        raise ModelError(f"{name!r} is not bundled; choose from {', '.join(bundled_models())}")
    return str(_BUNDLED / name)


def card_of(name: str) -> Path:
    """The card of a bundled checkpoint."""
    return Path(str(files("goformer.model_cards"))) / f"{name}.md"


def read_config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    except FileNotFoundError:
        raise ModelError(f"{folder} holds no finished model: it has no config.json") from None
    except ValueError as error:
        raise ModelError(f"{folder} is damaged: config.json: {error}") from None
    if not isinstance(config, dict):
        raise ModelError(f"{folder} is damaged: config.json holds no settings")
    return config
