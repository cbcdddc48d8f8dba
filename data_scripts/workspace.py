"""`DIR.partial`, in which a dataset is made, and from which a killed job goes on."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from goformer._support.files import read_json, write_json
from goformer._support.hub import parse_hub_id
from goformer._support.jobs import CONTENTS, Job, JobKind, claimed, digest, end_job, files_digest
from goformer._support.naming import shared_name
from goformer._support.own_files import remove_if_empty
from goformer.data.identity import game_files, games_identity
from goformer.data.loading import card_metadata, has_card
from goformer.data.schema import FORMAT_VERSION
from goformer.data_scripts.placing import DATASET_FILES, check_output
from goformer.data_scripts.sources import input_files
from goformer.errors import GoformerError

SUPPLEMENTS = r"supplement-\d{5,}\.parquet"
COMMITTED, FINISHED = "dataset", "finished"  # the folders of the small parts, and of the whole
_WORKSPACE = JobKind(
    "dataset",
    files=(
        *(r"(state|replaces)\.json", r"games\.jsonl", SUPPLEMENTS),
        *(f"({COMMITTED}|{FINISHED})/{pattern}" for pattern in DATASET_FILES),
    ),
    first_keys=("sources min-rank text-column", "size engine visits network"),
    format_version=FORMAT_VERSION,
)
WORKSPACE_FILES = _WORKSPACE.files


@contextmanager
def claimed_workspace(
    output: Path, job: Job, overwrite: bool, sources: Sequence[str]
) -> Iterator[Path]:
    """The workspace of `output`, for `job` on the present content of `sources`."""
    workspace, inputs = Path(f"{output}.partial"), input_files(sources)
    check_output(output, overwrite or _began_to_replace(workspace, output), inputs)
    names = list(map(shared_name, sources))  # where a source lies makes no difference
    identities = list(zip(names, map(games_identity, sources), strict=True))
    contents = {name: digest([found for n, found in identities if n == name]) for name in names}
    job = job | {"inputs": names or None, CONTENTS: contents | job.get(CONTENTS, {})}
    _migrate(workspace, sources, names)
    with claimed(workspace, job, overwrite, kind=_WORKSPACE, inputs=inputs):
        if overwrite:
            write_json(workspace / "replaces.json", files_digest([output / "README.md"]))
        try:
            yield workspace
        except GoformerError:
            # With no game to keep, the folder would only stand in the way of a mended command.
            if not any([*workspace.glob("*.jsonl"), *workspace.rglob("*.parquet")]):
                _remove(workspace)
            raise
    _remove(workspace)


def is_same_job(output: Path, job: Job) -> bool:
    """Whether an unfinished `output` was begun with these options."""
    return (_WORKSPACE.read(Path(f"{output.resolve()}.partial")) or {}).items() >= job.items()


def _began_to_replace(workspace: Path, output: Path) -> bool:
    """`overwrite` starts afresh, so a run that began with it has to go on without it."""
    card, note = output / "README.md", workspace / "replaces.json"
    if not has_card(output) or _WORKSPACE.read(workspace) is None:
        return False
    is_the_same = note.exists() and read_json(note) == files_digest([card])
    return is_the_same or bool(card_metadata(card).get("unfinished"))


def _migrate(workspace: Path, sources: Sequence[str], names: list[str]) -> None:
    """Up to 0.15 a job knew its sources by place and size. It goes on if none was touched since."""
    earlier = _WORKSPACE.read(workspace) or {}
    for key in earlier.keys() & {"source", "sources"}:
        stored = earlier.pop(key)
        began = (workspace / "job.json").stat().st_mtime
        marks = [name if parse_hub_id(name) else _mark(Path(name), began) for name in sources]
        if marks == (stored if key == "sources" else [stored]):
            _WORKSPACE.write(workspace, earlier | {"inputs": names})


def _mark(source: Path, began: float) -> str | None:
    mark = hashlib.blake2b(digest_size=8)
    for file in game_files(source):
        if file.exists() and file.stat().st_mtime > began:
            return None
        size = file.stat().st_size if file.exists() else None
        mark.update(os.fsencode(f"{file.resolve()} {size}\n"))
    return mark.hexdigest()


def _remove(workspace: Path) -> None:
    for folder in COMMITTED, FINISHED:
        remove_if_empty(workspace / folder / "data")
    end_job(workspace, _WORKSPACE)
