"""The bundled checkpoints, and the settings of any. Nothing here needs torch.

A released checkpoint's folder never changes, since adapters name it. Better weights are a new
*edition*: the first lies in `NAME`, and the later ones in `NAME@2` and so on.
"""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from goformer.errors import ModelError

FORMAT_VERSION = 1
_BUNDLED = Path(__file__).parent / "checkpoints"


def bundled_models() -> list[str]:
    """The names of the checkpoints that come with the package."""
    return sorted({name.partition("@")[0] for name in _folders()})


def is_bundled(name: str) -> bool:
    return name in _folders()


def checkpoint(name: str) -> str:
    """The folder of a bundled checkpoint: the newest edition, or one such as `goformer-19@1`."""
    if not is_bundled(name):
        known = [each for each in _folders() if "@" in each and "@" in name] or bundled_models()
        raise ModelError(f"{name!r} is not bundled; choose from {', '.join(known)}")
    return str(_folders()[name])


def edition_in(folder_name: str) -> str:
    """`NAME@N`, for the name of a bundled checkpoint's folder."""
    return folder_name if "@" in folder_name else f"{folder_name}@1"


def bundled_name(folder: Path) -> str | None:
    """The shortest name of the bundled checkpoint that lies in `folder`, if one does."""
    names = [name for name, own in _folders().items() if folder.exists() and own.samefile(folder)]
    return min(names, key=len, default=None)


def card_of(name: str) -> Path:
    """The card of a bundled checkpoint."""
    shortest = bundled_name(Path(checkpoint(name)))
    return Path(str(files("goformer.model_cards"))) / f"{shortest}.md"


@cache
def _folders() -> dict[str, Path]:
    editions = {
        edition_in(file.parent.name): file.parent for file in _BUNDLED.glob("*/config.json")
    }
    ordered = sorted(editions, key=lambda name: (int(name.partition("@")[2]), name))
    return {name.partition("@")[0]: editions[name] for name in ordered} | {
        name: editions[name] for name in ordered
    }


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
