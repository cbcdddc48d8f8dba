"""A MODEL, known by the content of its weights and settings."""

from pathlib import Path

from goformer._support.files import StrPath
from goformer._support.jobs import digest, files_digest
from goformer.models.adapters import adapter_base, is_adapter
from goformer.models.locating import locate

_MODEL_FILES = ("*config.json", "tokenizer.json", "*.safetensors")


def model_identity(model: StrPath) -> str:
    path = locate(model)[0]
    own = stored_identity(path)
    return digest([own, model_identity(adapter_base(path))]) if is_adapter(path) else own


def weights_identity(path: Path) -> str:
    """Unlike settings, weights are stored the same by every version of transformers."""
    return files_digest(sorted(path.glob("*.safetensors")) if path.is_dir() else [path])


def stored_identity(path: Path) -> str:
    """Of a file, or of the checkpoint in a folder. A card or a log beside it does not count."""
    if not path.is_dir():
        return files_digest([path])
    return files_digest(file for pattern in _MODEL_FILES for file in sorted(path.glob(pattern)))
