"""Opening datasets, from a folder or from the Hub."""

import os
import warnings
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml

from goformer._support.checks import check_format
from goformer._support.files import StrPath
from goformer._support.hub import hub_errors, parse_hub_id
from goformer.data.schema import COLUMNS, FORMAT_VERSION, GAME_COLUMNS, SPLITS, from_row
from goformer.errors import DatasetError, RecordError, first_line
from goformer.records import Game, Rejection, read_games

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict, IterableDataset, IterableDatasetDict


_ROWS_AT_ONCE = 250


def dataset_metadata(name: StrPath) -> dict[str, Any]:
    """The format version, credits, split sizes and extra columns in a dataset's card."""
    folder = dataset_folder(name, ())
    metadata = card_metadata(folder / "README.md")
    if _is_saved(folder):
        metadata["splits"] = {split: len(rows) for split, rows in _saved_splits(folder).items()}
    return metadata


def is_dataset(path: Path) -> bool:
    if _is_saved(path):
        return True
    return (path / "README.md").is_file() and (any(path.glob("data/*.parquet")) or has_card(path))


def _is_saved(folder: Path) -> bool:
    """Whether `save_to_disk` wrote it, for a `DatasetDict` or for a lone `Dataset`."""
    return (folder / "dataset_dict.json").is_file() or _is_lone(folder)


def _is_lone(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("state.json", "dataset_info.json"))


def _saved_splits(folder: Path, streaming: bool = False) -> "DatasetDict | IterableDatasetDict":
    import datasets

    try:
        saved = datasets.load_from_disk(str(folder))
    except (pa.ArrowException, OSError, ValueError, LookupError) as error:
        raise DatasetError(f"{folder} is damaged: {first_line(error)}") from None
    return as_splits(saved, str(folder), streaming)


def as_splits(
    dataset: "Dataset | DatasetDict | IterableDataset | IterableDatasetDict",
    name: str,
    streaming: bool = False,
) -> "DatasetDict | IterableDatasetDict":
    """Splits that give plain rows of games. A lone `Dataset` is the train split."""
    import datasets

    splits = {}
    for split, rows in dataset.items() if isinstance(dataset, dict) else [("train", dataset)]:
        if missing := GAME_COLUMNS - set(rows.column_names or GAME_COLUMNS):
            raise DatasetError(
                f"{name} lacks goformer's columns, such as {min(missing)}: "
                "`goformer.data.to_row` makes them from a game"
            )
        plain = rows.with_format(None)
        if streaming and isinstance(plain, datasets.Dataset):
            plain = plain.to_iterable_dataset()
        splits[str(split)] = plain
    return datasets.IterableDatasetDict(splits) if streaming else datasets.DatasetDict(splits)


def has_card(folder: Path) -> bool:
    """Whether the README in `folder` is one that we wrote for a dataset."""
    try:
        return "splits" in card_metadata(folder / "README.md")
    except DatasetError:
        return False


def dataset_folder(name: StrPath, files: Sequence[str] = ("*",)) -> Path:
    """The local folder of a dataset; for a Hub id, a download of its card and `files`."""
    name = os.fspath(name)
    if hub_id := parse_hub_id(name):
        from huggingface_hub import snapshot_download

        repo_id, revision = hub_id
        with hub_errors(name, DatasetError):
            patterns = ["README.md", *files]
            folder = Path(
                snapshot_download(
                    repo_id, repo_type="dataset", revision=revision, allow_patterns=patterns
                )
            )
    elif _is_saved(Path(name)):
        return Path(name)
    elif is_dataset(Path(name)):
        folder = Path(name)
    elif Path(f"{Path(name)}.partial").exists():
        raise DatasetError(f"{name} is unfinished: run the command that began it again")
    elif Path(name).exists():
        raise DatasetError(f"{name} is not a dataset: make one with `goformer data build`")
    else:
        raise DatasetError(f"{name} does not exist")
    metadata = card_metadata(folder / "README.md")
    check_format(name, "dataset", metadata.get("format_version", 1), FORMAT_VERSION, DatasetError)
    if metadata.get("unfinished"):
        raise DatasetError(f"{name} is unfinished: run the command that began it again")
    for split in SPLITS:
        if not hub_id or any(fnmatch(f"data/{split}-0.parquet", wanted) for wanted in files):
            _check_shards(name, metadata, split, _shards(folder, split))
    return folder


def _shards(folder: Path, split: str | None) -> list[Path]:
    splits = [split] if split else SPLITS
    return [shard for name in splits for shard in sorted(folder.glob(f"data/{name}-*.parquet"))]


def _check_shards(
    name: str, metadata: dict[str, Any], split: str, shards: Sequence[Any], filesystem: Any = None
) -> None:
    """Reads only each shard's end, which a cut file has lost."""
    found, listed = 0, metadata.get("splits", {}).get(split, 0)
    for shard in shards:
        try:
            footer = pq.read_metadata(shard, filesystem=filesystem)
        except (pa.ArrowException, OSError) as error:
            raise DatasetError(f"{shard} is damaged: {first_line(error)}") from None
        if missing := GAME_COLUMNS - set(footer.schema.to_arrow_schema().names):
            raise DatasetError(
                f"{name} lacks goformer's columns, such as {min(missing)}: "
                "convert it with `goformer data build`"
            )
        found += footer.num_rows
    if found < listed:
        raise DatasetError(
            f"{name} is damaged: its card lists {listed:,} {split} games, but data/ holds "
            f"{found:,}; a shard is missing"
        )


def card_metadata(card: Path) -> dict[str, Any]:
    """The `goformer` section of a card's YAML header, or nothing."""
    if not card.is_file():
        return {}
    from huggingface_hub import metadata_load  # takes half a second

    try:
        header = metadata_load(card)
    except (yaml.YAMLError, ValueError) as error:
        raise DatasetError(f"{card} is damaged: {first_line(error)}") from None
    section = (header or {}).get("goformer")
    return section if isinstance(section, dict) else {}


def read_tables(
    folder: Path, split: str | None = None, columns: Sequence[str] | None = None
) -> Iterator[pa.Table]:
    """A dataset's rows, a few at a time, with all columns or those of `columns` that it has."""
    if _is_saved(folder):
        for name, rows in _saved_splits(folder).items():
            if split in (None, name):
                names = [n for n in rows.column_names if columns is None or n in columns]
                yield from rows.select_columns(names).with_format("arrow").iter(_ROWS_AT_ONCE)
        return
    for shard in _shards(folder, split):
        try:
            with pq.ParquetFile(shard) as file:
                names = [n for n in file.schema_arrow.names if columns is None or n in columns]
                for batch in file.iter_batches(_ROWS_AT_ONCE, columns=names):
                    yield pa.Table.from_batches([batch])
        except (pa.ArrowException, OSError) as error:
            raise DatasetError(f"{shard} is damaged: {first_line(error)}") from None


def read_rows(
    folder: Path, split: str | None = None, columns: Sequence[str] | None = None
) -> Iterator[dict[str, Any]]:
    for table in read_tables(folder, split, columns):
        yield from table.to_pylist()


def load_games(data: StrPath, split: str | None = None) -> Iterator[Game]:
    """The games of a dataset (one split, or all), or every game in record files.

    A lone `Dataset` from `save_to_disk` has no splits, and like record files gives all its games.
    """
    if os.fspath(data) == "-" or (Path(data).exists() and not is_dataset(Path(data))):
        return _readable_games(data)
    folder = dataset_folder(data, [f"data/{split or '*'}-*"])
    split = None if _is_lone(folder) else split
    if _is_saved(folder):
        is_there = split in (None, *_saved_splits(folder))
    else:
        is_there = any(folder.glob(f"data/{split or '*'}-*.parquet"))
    if not is_there:
        raise DatasetError(f"{os.fspath(data)} has no {split or 'goformer'} split")
    return map(from_row, read_rows(folder, split, list(COLUMNS)))


def _readable_games(records: StrPath) -> Iterator[Game]:
    """Bad games are skipped with a warning, unless there are no others."""
    rejected: list[Rejection] = []
    count = 0
    for game in read_games(records, on_error=rejected.append):
        count += 1
        yield game
    if rejected and not count:
        raise RecordError(str(rejected[0]), rejected[0].cause)
    if rejected:
        warnings.warn(f"skipped {len(rejected)} bad games, such as {rejected[0]}", stacklevel=2)


def load_splits(
    name: StrPath, streaming: bool = False, *, columns: Sequence[str] | None = None
) -> "DatasetDict | IterableDatasetDict":
    """`datasets.load_dataset`, after checking that `name` is a dataset of a known format.

    With `columns`, the others need not be read.
    """
    import datasets

    name = os.fspath(name)
    folder = dataset_folder(name, () if streaming else ("*",))
    if _is_saved(folder):
        return _saved_splits(folder, streaming)
    hub_id = parse_hub_id(name)
    options: dict[str, Any] = {"streaming": streaming} | ({"columns": columns} if columns else {})
    try:
        if streaming and hub_id:
            with hub_errors(name, DatasetError):
                _check_on_hub(name, card_metadata(folder / "README.md"), *hub_id)
                splits = datasets.load_dataset(hub_id[0], revision=hub_id[1], **options)
        else:
            splits = datasets.load_dataset(str(folder.resolve()), **options)
    except (pa.ArrowException, FileNotFoundError, datasets.exceptions.DatasetsError) as error:
        raise DatasetError(f"{name} is damaged: {first_line(error.__cause__ or error)}") from None
    if any("colors" not in (split.column_names or ()) for split in splits.values()):
        raise DatasetError(
            f"{name} lacks goformer's columns: convert it with `goformer data build`"
        )
    return splits


def _check_on_hub(name: str, metadata: dict[str, Any], repo_id: str, revision: str | None) -> None:
    from huggingface_hub import HfFileSystem

    hub = HfFileSystem(skip_instance_cache=True)
    for split in metadata.get("splits", ()):
        shards = hub.glob(f"datasets/{repo_id}/data/{split}-*.parquet", revision=revision)
        _check_shards(name, metadata, split, list(shards), hub)
