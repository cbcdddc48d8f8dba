"""What a job's result depends on, and the folder in which the job goes on after a kill.

A job is a dict of its options. Under `CONTENTS` it also holds a digest of each thing that it
reads, by the name that a refusal gives that thing:

    job = {"seed": 0, CONTENTS: {"the teacher": player_identity(teacher)}}
    with claimed(folder, job, overwrite, kind=KIND):
        ...

`files_digest` gives the digest of any files. That of a PLAYER or a MODEL has to find models, so it
is `goformer.players.identity.player_identity`. That of a dataset or of records is
`goformer.data.identity.games_identity`.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from goformer._support.checks import check_format
from goformer._support.files import locked, read_json, refuse_existing, write_json
from goformer._support.own_files import Inputs, remove_if_empty, remove_own
from goformer.errors import GoformerError

Job = dict[str, Any]
CONTENTS = "contents"
_NO_OPTIONS = ("format_version", "written_by", CONTENTS)


def digest(value: object) -> str:
    """Of bytes, or of anything that JSON can hold."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:32]


def files_digest(files: Iterable[Path]) -> str:
    """Of the bytes of `files`, in order. Names and dates do not count, so a copy has the same."""
    total = hashlib.sha256()
    for file in files:
        with suppress(OSError):  # whoever reads the file names the fault
            if file.is_file():  # a pipe would be used up
                with file.open("rb") as stream:
                    total.update(hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()[:32]


@dataclass(frozen=True)
class JobKind:
    """How to tell one command's folder, and its own files in it, from anybody else's.

    Attributes:
        files: what a run writes, as `own_files` takes it.
        first_keys: each is the keys of a `job.json` from the first release, which signed none.
    """

    name: str
    files: tuple[str, ...]
    first_keys: tuple[str, ...] = ()
    format_version: int = 1

    def read(self, folder: Path) -> Job | None:
        """The job in `folder`, if it holds one of this kind."""
        job = read_json(folder / "job.json") if (folder / "job.json").is_file() else None
        if not isinstance(job, dict):
            return None
        if "written_by" in job:
            is_ours = job["written_by"] == f"goformer {self.name}"
        else:
            is_ours = any(job.keys() >= set(keys.split()) for keys in self.first_keys)
        if not is_ours:
            return None
        check_format(folder, self.name, job.get("format_version", 1), self.format_version)
        if not isinstance(job.get(CONTENTS, {}), dict):
            raise GoformerError(f"{folder / 'job.json'} is damaged: {CONTENTS} holds no digests")
        return job

    def write(self, folder: Path, job: Job) -> None:
        stamp = {"written_by": f"goformer {self.name}", "format_version": self.format_version}
        write_json(folder / "job.json", stamp | job)


@contextmanager
def claimed(
    folder: Path, job: Job, overwrite: bool = False, *, kind: JobKind, inputs: Inputs = ()
) -> Iterator[None]:
    """Hold `folder` for `job`, keeping what an earlier run of the same job left.

    Any other job's run is refused. `overwrite` deletes the files of either, and starts afresh.
    """
    if kind.read(folder) is None:
        refuse_existing(folder, False, f"it holds no {kind.name} of ours, so choose another name")
        kind.write(folder, job)
    with locked(folder):
        if overwrite:
            remove_own(folder, kind.files, inputs)
            kind.write(folder, job)
        else:
            earlier = kind.read(folder) or {}
            refuse_changed(folder, earlier, job)
            known = earlier.get(CONTENTS, {})
            if job.get(CONTENTS, {}).keys() - known.keys():
                kind.write(folder, job | {CONTENTS: known | job[CONTENTS]})
        yield


def refuse_changed(folder: Path, earlier: Job, job: Job) -> None:
    """Refuse to go on with the `earlier` run in `folder` as `job`, naming what differs.

    An option that an older format lacks counts as `None`.
    """
    job = json.loads(json.dumps(job))
    if options := [
        k for k in job | earlier if k not in _NO_OPTIONS and earlier.get(k) != job.get(k)
    ]:
        raise GoformerError(
            f"{folder} holds a run with other settings ({', '.join(options)}); repeat them to go "
            "on, choose another name or pass --overwrite"
        )
    if changed := changed_contents(earlier, job.get(CONTENTS, {})):
        raise GoformerError(
            f"{' and '.join(changed)} changed after the run in {folder} began; restore what it "
            "began with, choose another name, or pass --overwrite to start afresh"
        )


def changed_contents(earlier: Job, contents: Mapping[str, str]) -> list[str]:
    """What only one side has a digest of cannot be compared: early releases recorded none."""
    known = earlier.get(CONTENTS, {})
    return [name for name, now in contents.items() if known.get(name, now) != now]


def end_job(folder: Path, kind: JobKind | None = None) -> None:
    """Forget the job in `folder`, and with `kind` delete its files. An empty folder goes too."""
    remove_own(folder, [*(kind.files if kind else ()), r"job\.json", r"\.lock"])
    remove_if_empty(folder)
