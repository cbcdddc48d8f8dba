"""A dataset or records, known by content."""

import os
from pathlib import Path

from goformer._support.files import StrPath
from goformer._support.hub import hub_errors, parse_hub_id
from goformer._support.jobs import digest, files_digest
from goformer.data.loading import is_dataset
from goformer.errors import DatasetError
from goformer.records.archives import wanted_files


def games_identity(source: StrPath) -> str:
    """A digest that changes with the games in a dataset, a Hub dataset, or records at a path."""
    name, path = os.fspath(source), Path(source)
    if hub_id := parse_hub_id(name):
        return _hub_identity(name, *hub_id)
    if name != "-" and not path.exists():
        raise DatasetError(f"{name} does not exist")
    if name == "-" or not (path.is_file() or path.is_dir()):
        return digest(os.urandom(16))  # a stream cannot be read a second time
    files = game_files(path)
    # A game's `source` is its file's name, and a shard's name gives its split.
    return digest([[file.relative_to(path).as_posix() for file in files], files_digest(files)])


def game_files(path: Path) -> list[Path]:
    """The shards of a dataset, ours or from `save_to_disk`; or else the records at `path`."""
    if is_dataset(path):
        return sorted([*path.glob("data/*.parquet"), *path.glob("**/*.arrow")])
    return wanted_files(path)


def _hub_identity(name: str, repo_id: str, revision: str | None) -> str:
    """The commit, which names a snapshot's folder. Offline, that is the one in the cache."""
    from huggingface_hub import snapshot_download

    with hub_errors(name, DatasetError):
        folder = snapshot_download(
            repo_id, repo_type="dataset", revision=revision, allow_patterns=["README.md"]
        )
    return Path(folder).name
