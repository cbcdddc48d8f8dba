"""Output that appears whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from goformer._support.own_files import Inputs, refuse_inputs
from goformer.errors import GoformerError

StrPath = str | os.PathLike[str]


def refuse_existing(
    path: Path,
    overwrite: bool,
    hint: str = "choose another name or pass --overwrite",
    *,
    inputs: Inputs = (),
) -> None:
    """Refuse a `path` that is in use, unless to `overwrite` it, and one of `inputs` even then."""
    refuse_inputs([path], inputs)
    is_empty_folder = path.is_dir() and not any(path.iterdir())
    if path.exists() and not is_empty_folder and not overwrite:
        raise GoformerError(f"{path} already exists; {hint}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    if path.is_dir():
        raise GoformerError(f"{path} is a folder; name a file")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise GoformerError(f"{path} is damaged: {error}") from None


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise GoformerError(f"another process is writing to {folder}") from None
    with lock:
        yield
