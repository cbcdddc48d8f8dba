"""The kinds of model that this process knows."""

import os
import re
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from goformer._support.downloads import Download
from goformer.errors import ModelError
from goformer.models.kind import ModelKind

# Each of these folders has a `kind.py` with a `KIND`.
_FOLDERS = (
    "goformer",
    "darkforest",
    "darkforest_plus",
    "patterns",
    "ising",
    "staged_ising",
    "katago",
)
_STOCK = "goformer"  # takes the architectures of transformers itself, such as GPT-2


@cache
def _kinds() -> dict[str, ModelKind]:
    own = [import_module(f"goformer.models.{folder}.kind").KIND for folder in _FOLDERS]
    kinds: dict[str, ModelKind] = {}
    for kind in *own, *(point.load() for point in entry_points(group="goformer.kinds")):
        _add(kinds, kind)
    return kinds


def _add(kinds: dict[str, ModelKind], kind: ModelKind) -> None:
    if not isinstance(kind, ModelKind):
        raise ModelError(f"{kind!r} is not an instance of ModelKind")
    if not re.fullmatch(r"\w[\w-]*", getattr(kind, "name", "")):
        raise ModelError("a kind needs a name of letters, digits, hyphens and underscores")
    # A notebook's cell may be run twice, so a kind may replace one from its own module.
    if type(kinds.get(kind.name, kind)).__module__ != type(kind).__module__:
        raise ModelError(f"there is already a kind named {kind.name}")
    kinds[kind.name] = kind


def register_kind(kind: ModelKind) -> None:
    """Let this process load, play, score, train and share models of `kind`.

    For commands and a match's worker processes, name the instance in your package's entry points
    instead, in the group `goformer.kinds`.
    """
    _add(_kinds(), kind)


def all_kinds() -> list[ModelKind]:
    return list(_kinds().values())


def get_kind(name: str) -> ModelKind:
    if name not in _kinds():
        raise ModelError(f"{name!r} is not a kind of model: choose from {', '.join(_kinds())}")
    return _kinds()[name]


def kind_of_type(model_type: object) -> ModelKind:
    """The kind that answers for a config's `model_type`."""
    return _kinds().get(str(model_type)) or _kinds()[_STOCK]


def kind_of_file(name: str) -> ModelKind | None:
    """The longest suffix wins, so that `.txt` leaves room for `.mine.txt`. Then content."""
    kinds = {suffix: kind for kind in all_kinds() for suffix in kind.file_suffixes}
    fitting = [suffix for suffix in kinds if name.lower().endswith(suffix)]
    if fitting:
        return kinds[max(fitting, key=len)]
    knowing = (kind for kind in all_kinds() if os.path.isfile(name) and kind.knows_file(Path(name)))
    return next(knowing, None)


def all_downloads() -> dict[str, Download]:
    return {name: each for kind in all_kinds() for name, each in kind.downloads.items()}
