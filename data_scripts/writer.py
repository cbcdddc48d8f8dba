"""Writing a dataset so that a kill loses little and leaves nothing that looks complete.

Work goes on in `DIR.partial`. Each commit writes one part for each split and then the state that
counts them. At the end the parts are joined into shards, which go to `DIR` with their card.
"""

import json
import shutil
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from goformer._support.files import StrPath, read_json, replacing, write_json, write_text
from goformer._support.jobs import Job, files_digest
from goformer._support.own_files import own_files, remove_own
from goformer.data.labels import POSITIONS
from goformer.data.schema import SCHEMA, SPLITS, split_of
from goformer.data_scripts.columns import conformed, filled_columns, widened
from goformer.data_scripts.merging import Supplements
from goformer.data_scripts.packing import pack_split
from goformer.data_scripts.placing import DATASET_FILES, SHARDS, put_in_place
from goformer.data_scripts.workspace import COMMITTED, FINISHED, SUPPLEMENTS, claimed_workspace
from goformer.errors import DatasetError
from goformer.hub.dataset_card import dataset_card
from goformer.records import Rejection

REJECTED_FILE = "rejected.jsonl"


@dataclass
class BuildReport:
    """What became of the games: `read = kept + duplicate + filtered + rejected`.

    A file that cannot be read at all counts as one rejected game.

    Attributes:
        unmerged: duplicates with values that the kept copy lacks and cannot take, such as labels
            for another komi.
        skipped_files: files in folders and archives that are hidden, or not named like a record.
    """

    read: int = 0
    kept: int = 0
    duplicate: int = 0
    filtered: int = 0
    rejected: int = 0
    rejected_by_cause: dict[str, int] = field(default_factory=dict)
    splits: dict[str, int] = field(default_factory=dict)
    unmerged: int = 0
    skipped_files: int = 0

    def counts(self) -> dict[str, int]:
        always = ("read", "kept", "duplicate", "filtered", "rejected")
        totals = {
            k: n for k, n in asdict(self).items() if k in always or (n and isinstance(n, int))
        }
        by_cause = Counter(self.rejected_by_cause).most_common()
        return totals | {f"rejected: {cause}": count for cause, count in by_cause}


class DatasetWriter:
    """Takes rows in order, with any extra columns, and keeps the first copy of each game.

    Attributes:
        position: what the last commit recorded.
        pending_bytes: about the memory that the next commit frees.
        workspace: where a caller may keep the journal `games.jsonl` until the dataset is whole.
    """

    def __init__(self, output: Path, workspace: Path) -> None:
        self.workspace = workspace
        self._output, self._folder = output, workspace / COMMITTED
        self._state_file = workspace / "state.json"
        state = read_json(self._state_file) if self._state_file.exists() else {}
        self.position: int = state.get("position", 0)
        self.report = BuildReport(**state.get("report", {}))
        self._commits: int = state.get("commits", 0)
        self._pending: dict[str, list[pa.Table]] = {split: [] for split in SPLITS}
        self._rejections: list[Rejection] = []
        self._supplements: list[pa.Table] = []
        self._schema, self.pending_bytes = SCHEMA, 0
        self._filled: dict[int, frozenset[str]] = {}  # by id: the columns that a game has
        (self._folder / "data").mkdir(parents=True, exist_ok=True)
        with (self._folder / REJECTED_FILE).open("ab") as rejected:
            rejected.truncate(state.get("rejected_bytes", 0))
        for shard in [*self._parts(), *own_files(workspace, [SUPPLEMENTS])]:
            if shard.name.startswith(".") or int(shard.stem.rpartition("-")[2]) >= self._commits:
                shard.unlink()
                continue
            rows = pq.ParquetFile(shard).read()
            self._schema = widened(self._schema, rows)
            for game_id, filled in zip(rows["id"].to_pylist(), filled_columns(rows), strict=True):
                self._filled.setdefault(int(game_id, 16), filled)

    def add(self, rows: pa.Table, filtered: int = 0, rejections: Sequence[Rejection] = ()) -> None:
        report, self._schema = self.report, widened(self._schema, rows)
        fresh: dict[str, list[int]] = {split: [] for split in SPLITS}
        richer = []
        games = zip(rows["id"].to_pylist(), filled_columns(rows), strict=True)
        for number, (game_id, filled) in enumerate(games):
            if (kept := self._filled.get(int(game_id, 16))) is None:
                self._filled[int(game_id, 16)] = filled
                fresh[split_of(game_id)].append(number)
            else:
                report.duplicate += 1
                if filled - kept or POSITIONS in filled:
                    richer.append(number)
        if richer:
            self._supplements.append(rows.take(richer))
        for split, numbers in fresh.items():
            if numbers:
                self._pending[split].append(rows.take(numbers))
                report.splits[split] = report.splits.get(split, 0) + len(numbers)
                report.kept += len(numbers)
        for _, cause, _ in rejections:
            report.rejected_by_cause[cause] = report.rejected_by_cause.get(cause, 0) + 1
        self._rejections += rejections
        report.rejected += len(rejections)
        report.filtered += filtered
        self.pending_bytes += rows.nbytes
        report.read += len(rows) + filtered + len(rejections)

    def commit(self, position: int) -> None:
        places = {self._folder / "data" / split: tables for split, tables in self._pending.items()}
        for stem, tables in (places | {self.workspace / "supplement": self._supplements}).items():
            if tables:
                rows = pa.concat_tables(conformed(table, self._schema) for table in tables)
                _write_part(rows, Path(f"{stem}-{self._commits:05}.parquet"))
                tables.clear()
        with (self._folder / REJECTED_FILE).open("ab") as rejected:
            for rejection in self._rejections:
                rejected.write(json.dumps(rejection._asdict(), ensure_ascii=False).encode() + b"\n")
            rejected_bytes = rejected.tell()
        self._rejections.clear()
        self.pending_bytes = 0
        self._commits += 1
        self.position = position
        state = {"position": position, "commits": self._commits, "rejected_bytes": rejected_bytes}
        write_json(self._state_file, state | {"report": asdict(self.report)})

    def finish(
        self,
        command: str,
        credits: Sequence[str],
        license: str | None,
        columns: Mapping[str, str] | None = None,
    ) -> BuildReport:
        """Write the card and put the dataset in place. Everything must be committed.

        Args:
            columns: what each extra column holds, for the card.
        """
        report = self.report
        if not report.kept:
            raise DatasetError(self._why_empty())
        finished = self._pack()
        report.splits = {split: report.splits[split] for split in SPLITS if split in report.splits}
        name, credits = self._output.name, list(dict.fromkeys(credits))
        about = command, credits, license, files_digest(own_files(finished, [SHARDS]))
        card = dataset_card(name, report.splits, report.counts(), *about, self._schema, columns)
        write_text(finished / "README.md", card)
        put_in_place(finished, self._output)
        return report

    def _parts(self) -> list[Path]:
        return own_files(self._folder, [SHARDS])

    def _pack(self) -> Path:
        """A folder of shards with all the columns, and the values that duplicates add."""
        supplements = Supplements(own_files(self.workspace, [SUPPLEMENTS]), self._schema)
        finished = self.workspace / FINISHED
        remove_own(finished, DATASET_FILES)
        (finished / "data").mkdir(parents=True, exist_ok=True)
        for split in SPLITS:
            parts = [part for part in self._parts() if part.name.startswith(split)]
            pack_split(parts, finished / "data" / split, self._schema, supplements)
        shutil.copyfile(self._folder / REJECTED_FILE, finished / REJECTED_FILE)
        self.report.unmerged = supplements.unmerged
        if supplements.unmerged:
            warnings.warn(
                f"{supplements.unmerged:,} duplicates differ from the kept copy in orientation, "
                "final passes, komi, rules or whether their labels have ownership, so their "
                f"{', '.join(sorted(supplements.lost_columns))} could not be kept; to keep them, "
                "list their source first",
                stacklevel=4,
            )
        return finished

    def _why_empty(self) -> str:
        counts = ", ".join(f"{n} {what}" for what, n in self.report.counts().items() if n)
        with (self._folder / REJECTED_FILE).open(encoding="utf-8") as rejected:
            first = rejected.readline()
        example = f"; {Rejection(**json.loads(first))}" if first else ""
        return f"no game was kept ({counts or 'no record was found'}){example}"


def _write_part(rows: pa.Table, path: Path) -> None:
    with replacing(path) as scratch:
        pq.write_table(rows, scratch, compression="zstd", row_group_size=1000)


@contextmanager
def open_writer(
    output: StrPath, job: Job, overwrite: bool, *, sources: Sequence[str] = ()
) -> Iterator[DatasetWriter]:
    """A writer that goes on from where an interrupted run of the same `job` stopped.

    Args:
        sources: the datasets and records that the job reads, which `overwrite` will not replace.
    """
    output = Path(output).resolve()
    with claimed_workspace(output, job, overwrite, sources) as workspace:
        yield DatasetWriter(output, workspace)
