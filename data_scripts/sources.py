"""What a build reads: record files, finished datasets, and Hub datasets of PGN text."""

import os
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from goformer._support.hub import hub_errors, parse_hub_id
from goformer.data.identity import game_files
from goformer.data.loading import dataset_folder, dataset_metadata, is_dataset, read_tables
from goformer.data.schema import COLUMNS, GAME_COLUMNS, extra_columns
from goformer.errors import DatasetError, RecordError
from goformer.records import archives

# A name, and a file's bytes, some rows of a dataset, or why there is nothing to read.
# Rows hold games in goformer's columns, or else PGN or SGF in `text` and a name in `source`.
Item = tuple[str, bytes | pa.Table | RecordError]
_HUB_ROWS_AT_ONCE = 250


def items(source: str, text_column: str, on_skip: archives.OnSkip = None) -> Iterator[Item]:
    hub_id = parse_hub_id(source)
    if is_dataset(Path(source)) or (hub_id and _is_ours(source)):
        yield from ((source, rows) for rows in read_tables(dataset_folder(source)))
    elif hub_id:
        yield from _hub_rows(source, *hub_id, text_column)
    else:
        # Only the last part of the path is kept, so that a shared dataset shows no home folder.
        yield from archives.entries(Path(source), Path(os.path.abspath(source)).name, on_skip)


def inherited_credits(sources: Sequence[str]) -> list[str]:
    """The credits of those sources that are datasets, which a merged dataset keeps."""
    return [credit for card in _cards(sources) for credit in card.get("credits", ())]


def inherited_columns(sources: Sequence[str]) -> dict[str, str]:
    """What the cards of those sources say about their extra columns. The first to speak wins."""
    described = (pair for card in _cards(sources)[::-1] for pair in card.get("columns", {}).items())
    return {column: description for column, description in described if description}


def _cards(sources: Sequence[str]) -> list[dict[str, Any]]:
    return [dataset_metadata(s) for s in sources if is_dataset(Path(s)) or parse_hub_id(s)]


def input_files(sources: Sequence[str]) -> list[Path]:
    """The files, of a kind that a dataset consists of, that are read from `sources`."""
    paths = [Path(source) for source in sources]
    shards = [shard for path in paths if is_dataset(path) for shard in game_files(path)]
    return shards + [path for path in paths if path.is_file()]


def _is_ours(name: str) -> bool:
    return "format_version" in dataset_metadata(name)


def _hub_rows(name: str, repo_id: str, revision: str | None, column: str) -> Iterator[Item]:
    import datasets

    with hub_errors(name, DatasetError):
        splits = datasets.load_dataset(repo_id, revision=revision, streaming=True)
        for split, stream in splits.items():
            done = 0
            for rows in stream.with_format("arrow").iter(_HUB_ROWS_AT_ONCE):
                if column != "text" or not set(rows.column_names) >= GAME_COLUMNS:
                    names = [f"{name}/{split}#{done + n + 1}" for n in range(len(rows))]
                    rows = _as_text(name, rows, column).append_column("source", [names])
                done += len(rows)
                yield name, rows


def _as_text(name: str, rows: pa.Table, column: str) -> pa.Table:
    """`column` as `text`, with the extra columns."""
    texts = rows[column].to_pylist() if column in rows.column_names else [0]
    if not all(isinstance(text, str | None) for text in texts):
        raise DatasetError(
            f"{name} has no text column {column!r}; "
            f"choose among {', '.join(rows.column_names)} with --text-column"
        )
    if taken := [other for other in rows.column_names if other in COLUMNS and other != column]:
        message = f"{name}: goformer's own columns take the place of {', '.join(taken)}"
        warnings.warn(message, stacklevel=2)
    extra = rows.select([other for other in extra_columns(rows.schema) if other != column])
    return extra.append_column("text", [[text or "" for text in texts]])
