"""Game records to a dataset, on all cores and in flat memory."""

import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pyarrow as pa
from tqdm.auto import tqdm

from goformer._support.checks import check_counts
from goformer._support.commands import command_line
from goformer._support.files import StrPath
from goformer._support.workers import available_cores, ordered_map
from goformer.data.schema import COLUMNS, GAME_COLUMNS, SCHEMA, arrow_row, from_row
from goformer.data_scripts.columns import with_extra_columns
from goformer.data_scripts.filters import GameFilter
from goformer.data_scripts.sources import Item, inherited_columns, inherited_credits, items
from goformer.data_scripts.writer import BuildReport, open_writer
from goformer.errors import RecordError
from goformer.records import Game, Rejection
from goformer.records.entries import read_entries

_CHUNK_ITEMS, _CHUNK_BYTES = 250, 2**20  # a worker's task ends at whichever comes first
_GAMES_PER_COMMIT, _BYTES_PER_COMMIT = 10_000, 2**26  # likewise


def build_dataset(
    sources: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    keep: GameFilter | None = None,
    text_column: str = "text",
    credit: Sequence[str] | str = (),
    license: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> BuildReport:
    """Write the games in `sources` as a dataset. An interrupted build resumes when repeated.

    Bad games are skipped, and listed in `rejected.jsonl` in the output. The extra columns of
    datasets are kept, and are null for the games of other sources.

    Args:
        sources: record files, folders, archives, `-`, datasets to merge, and Hub datasets.
        keep: which games to keep. Its `size` is also that of any PGN text.
        text_column: the column of PGN text in a Hub dataset of another format.
        credit: where the games came from, for the card.
        license: a Hub licence id such as `cc0-1.0`, for the card.
        workers: processes to use; by default one a core.
    """
    names = [
        os.fspath(s) for s in ([sources] if isinstance(sources, str | os.PathLike) else sources)
    ]
    check_counts(1, workers=workers)
    license = "-".join(license.lower().split()) if license else None  # as the Hub spells its ids
    keep = keep or GameFilter()
    credits = [credit] if isinstance(credit, str) else list(credit)
    options = {name.replace("_", "-"): value for name, value in asdict(keep).items()}
    options["text-column"] = None if text_column == "text" else text_column
    job = options | {"chunks": _CHUNK_ITEMS}
    inherited, columns = inherited_credits(names), inherited_columns(names)
    with open_writer(output, job, overwrite, sources=names) as writer:
        skipped: list[str] = []  # all of them, since a resumed build walks its sources again
        everything = (item for name in names for item in items(name, text_column, skipped.append))
        chunks = itertools.islice(_chunks(everything), writer.position, None)
        results = ordered_map(partial(_convert, keep=keep), chunks, workers or available_cores())
        position, committed = writer.position, writer.report.read
        with tqdm(unit=" games", initial=committed, disable=not progress, leave=False) as bar:
            for result in results:
                writer.add(*result)
                position += 1
                bar.update(writer.report.read - bar.n)
                is_long = writer.report.read - committed >= _GAMES_PER_COMMIT
                if is_long or writer.pending_bytes >= _BYTES_PER_COMMIT:
                    writer.commit(position)
                    committed = writer.report.read
        writer.commit(position)
        writer.report.skipped_files = len(skipped)
        if skipped:
            more = f" and {len(skipped) - 1:,} more" if len(skipped) > 1 else ""
            cause = "hidden, or not named like a record"
            warnings.warn(f"skipped {skipped[0]}{more}: {cause}", stacklevel=2)
        options |= {"credit": credits, "license": license}
        command = command_line(["data", "build", *names, "-o", Path(output)], options, ["credit"])
        return writer.finish(command, inherited + credits, license, columns)


def _chunks(stream: Iterable[Item]) -> Iterator[list[Item]]:
    """Several files, or one table of rows."""
    chunk: list[Item] = []
    size = 0
    for item in stream:
        is_table = isinstance(item[1], pa.Table)
        if is_table and chunk:
            yield chunk
            chunk = []
        chunk.append(item)
        size += len(item[1]) if isinstance(item[1], bytes) else 0
        if is_table or len(chunk) == _CHUNK_ITEMS or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _convert(chunk: list[Item], keep: GameFilter) -> tuple[pa.Table, int, list[Rejection]]:
    """A chunk's rows, the number of games filtered out, and the rejections."""
    tables, rows, origins, filtered, rejections = [], [], [], 0, []
    keeps_all = keep == GameFilter()
    for origin, outcome in _outcomes(chunk, keep.size or 19):
        if isinstance(outcome, Rejection):
            rejections.append(outcome)
        elif not (keeps_all or keep(outcome)):
            filtered += 1
        else:
            try:
                rows.append(arrow_row(outcome))
                origins.append(origin)
            except RecordError as error:
                rejections.append(Rejection(outcome.source or "", error.cause, str(error)))
        if len(rows) > _CHUNK_ITEMS:  # a large collection is far smaller as Arrow
            tables.append(pa.Table.from_pylist(rows, SCHEMA))
            rows = []
    table = pa.concat_tables([*tables, pa.Table.from_pylist(rows, SCHEMA)])
    if isinstance(source := chunk[0][1], pa.Table):
        table = with_extra_columns(table, source, origins)
    return table, filtered, rejections


def _outcomes(chunk: list[Item], size: int) -> Iterator[tuple[int, Game | Rejection]]:
    """Each game, after the number of the row that it came from, if it came from one."""
    table = chunk[0][1]
    if not isinstance(table, pa.Table):
        yield from ((0, outcome) for outcome in read_entries(chunk, size))
        return
    own = table.select([column for column in table.column_names if column in COLUMNS])
    for number, row in enumerate(own.to_pylist()):
        if row.keys() >= GAME_COLUMNS:
            yield number, from_row(row)
        else:
            entry = row["source"], row["text"]
            yield from ((number, game) for game in read_entries([entry], size))
