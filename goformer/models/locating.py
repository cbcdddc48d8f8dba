"""Finding a MODEL, and telling what kind it is. Nothing here needs torch."""

import os
import warnings
from pathlib import Path

from goformer._support.files import StrPath
from goformer._support.hub import hub_errors, parse_hub_id
from goformer.bundled import FORMAT_VERSION, bundled_models, checkpoint, is_bundled, read_config
from goformer.errors import ModelError
from goformer.models.adapters import ADAPTER_CONFIG, adapter_base, is_adapter
from goformer.models.kind import ModelKind
from goformer.models.registry import all_downloads, all_kinds, kind_of_file, kind_of_type


def locate(model: StrPath, *kinds: str) -> tuple[Path, ModelKind]:
    """The folder and kind of a bundled name, a folder or `owner/name[@revision]` on the Hub.

    A file that a kind claims by its suffix or content is returned in place of a folder, and one
    that a kind knows by name is downloaded. If `kinds` are given, a model of any other kind is
    refused. An adapter is of its base model's kind.
    """
    return _locate(model, kinds, ())


def _locate(
    model: StrPath, kinds: tuple[str, ...], adapters: tuple[Path, ...]
) -> tuple[Path, ModelKind]:
    name = os.fspath(model)
    is_edition = name.partition("@")[0] in bundled_models() and not os.path.exists(name)
    if isinstance(model, str) and (is_bundled(name) or is_edition):
        folder = Path(checkpoint(name))
        if Path(name, "config.json").exists():
            warnings.warn(f"{name} is the bundled model; write ./{name} for yours", stacklevel=2)
    elif os.path.isdir(name or "."):
        folder = Path(name)
    elif owner := next((each for each in all_kinds() if name in each.downloads), None):
        download = _wanted(name, owner, kinds).downloads[name]
        return Path(name) if os.path.isfile(name) else download.fetch(name), owner
    elif kind := kind_of_file(name):
        if not os.path.isfile(name):
            raise ModelError(f"{name}: no such file")
        return Path(name), _wanted(name, kind, kinds)
    elif hub_id := parse_hub_id(name):
        settings = _download(name, *hub_id, ["config.json", ADAPTER_CONFIG])
        _kind(name, settings, kinds, adapters)  # before any weights
        folder = _download(name, *hub_id, ["*.json", "*.safetensors", "README.md"])
    else:
        known = f"({', '.join(bundled_models())}) or a download ({', '.join(all_downloads())})"
        raise ModelError(f"{name} is not a folder, a Hub id, a bundled model {known}")
    return folder, _kind(name, folder, kinds, adapters)


def _kind(
    name: str, folder: Path, wanted: tuple[str, ...], adapters: tuple[Path, ...]
) -> ModelKind:
    if is_adapter(folder):
        if folder.resolve() in adapters:
            raise ModelError(f"{name} is an adapter of itself")
        base = adapter_base(folder)
        try:
            return _locate(base, wanted, (*adapters, folder.resolve()))[1]
        except ModelError as error:
            raise ModelError(f"the base model of {name}: {error}") from None
    config = read_config(folder)
    version = config.get("format_version", FORMAT_VERSION)
    if not isinstance(version, int):
        raise ModelError(f"{name} is damaged: its format_version is {version!r}")
    if version > FORMAT_VERSION:
        raise ModelError(f"{name} has checkpoint format {version}; upgrade goformer to open it")
    kind = kind_of_type(config.get("model_type"))
    kind.check_config(name, config)
    return _wanted(name, kind, wanted)


def _wanted(name: str, kind: ModelKind, wanted: tuple[str, ...]) -> ModelKind:
    if wanted and kind.name not in wanted:
        raise ModelError(f"{name} is a model of kind {kind.name}; this needs {' or '.join(wanted)}")
    return kind


def _download(name: str, repo_id: str, revision: str | None, patterns: list[str]) -> Path:
    from huggingface_hub import snapshot_download

    with hub_errors(name, ModelError):
        return Path(snapshot_download(repo_id, revision=revision, allow_patterns=patterns))
