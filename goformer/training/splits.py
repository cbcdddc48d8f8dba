"""The games that a training run learns from and is checked on."""

import itertools
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from datasets import Dataset, DatasetDict, IterableDataset, IterableDatasetDict
from datasets.fingerprint import Hasher

from goformer.data import load_splits
from goformer.data.loading import as_splits, dataset_metadata
from goformer.data.schema import SPLITS, from_row
from goformer.errors import DatasetError
from goformer.models.recipe import Recipe
from goformer.records.game import Game, is_player

InMemory: TypeAlias = Dataset | DatasetDict | IterableDataset | IterableDatasetDict
_SAMPLE, _READ_AT_ONCE = 1000, 10_000
_MOST_STREAMED = 10  # tables, from a stream that may never end


def in_memory_options(dataset: InMemory) -> dict[str, Any]:
    """A name by which a resumed run knows the same games, and `streaming` for a stream."""
    if isinstance(dataset, IterableDataset | IterableDatasetDict):
        return {"dataset": "in-memory-stream", "streaming": True}
    marks = {name: rows._fingerprint for name, rows in as_splits(dataset, "the dataset").items()}
    return {"dataset": f"in-memory-{Hasher.hash(marks)}"}


class TrainingData:
    def __init__(self, recipe: Recipe, dataset: InMemory | None = None) -> None:
        """`dataset` takes the place of the one that `recipe` names."""
        if not recipe.dataset:
            raise DatasetError("training needs --dataset")
        self._recipe, self._name = recipe, recipe.dataset if dataset is None else "the dataset"
        self._in_memory = dataset
        if dataset is None:
            self._splits = load_splits(recipe.dataset, recipe.streaming)
            self.metadata = dataset_metadata(recipe.dataset)
        else:
            self._splits = as_splits(dataset, self._name, recipe.streaming)
            self.metadata = {}
        if "train" not in self._splits:
            raise DatasetError(f"{self._name} has no train split: it has too few games")
        if others := ", ".join(name for name in self._splits if name not in SPLITS):
            message = f"{self._name}: only {', '.join(SPLITS)} are used, and not {others}"
            warnings.warn(message, stacklevel=2)

    @property
    def has_labels(self) -> bool:
        return "label_positions" in (self._splits["train"].column_names or ())

    def commonest_size(self) -> int:
        sizes = self._splits["train"].select_columns(["size"])
        if not self._recipe.streaming:
            sizes = sizes.select(range(0, len(sizes), 1 + len(sizes) // _SAMPLE))
        counts = Counter(row["size"] for row in itertools.islice(sizes, _SAMPLE))
        if not counts:
            raise DatasetError(f"{self._name} has no game to train on")
        return counts.most_common(1)[0][0]

    def train(self, size: int | None, seed: int | None = None) -> Any:
        """The usable games. With a `seed`, a stream is shuffled."""
        rows = self._usable("train", size)
        if not (any(rows) if self._recipe.streaming else len(rows)):
            wanted = f"{size}×{size} " * bool(size) + "game"
            wanted += f" of {self._recipe.player}" * bool(self._recipe.player)
            wanted += f" with {self._recipe.needed_column}"
            raise DatasetError(f"{self._name} has no {wanted} to train on")
        return rows.shuffle(seed) if self._recipe.streaming and seed is not None else rows

    def sample(self, size: int | None) -> Iterator[Game]:
        """Some of the usable games, spread over them unless they are streamed."""
        rows = self._usable("train", size)
        if not self._recipe.streaming:
            rows = rows.select(range(0, len(rows), 1 + len(rows) // _SAMPLE))
        yield from map(from_row, itertools.islice(rows, _SAMPLE))

    def values(self, columns: Sequence[str], size: int | None) -> set[Any]:
        """All that `columns` hold in the usable games."""
        rows, found = self._usable("train", size), set()
        if missing := {*columns} - {*next(iter(rows))}:
            raise DatasetError(f"{self._name} has no column {min(missing)}")
        is_endless = isinstance(self._in_memory, IterableDataset | IterableDatasetDict)
        tables = rows.select_columns(list(columns)).with_format("arrow").iter(_READ_AT_ONCE)
        for table in itertools.islice(tables, _MOST_STREAMED if is_endless else None):
            for name in columns:
                if pa.types.is_nested(table[name].type):
                    raise DatasetError(f"the column {name} must have one value for each game")
                found.update(table[name].to_pylist())
        return found

    def stream_length(self, size: int | None) -> int:
        """How many games of a stream are usable. Only the columns that decide it are read."""
        if isinstance(self._in_memory, IterableDataset | IterableDatasetDict):  # it may never end
            raise DatasetError("the length of this stream is unknown: give --max_steps")
        rows, usable = self._splits["train"], self._test(size)
        columns = [name for name in rows.column_names if name in usable.columns]
        if self._in_memory is None:
            rows = load_splits(self._name, streaming=True, columns=columns)["train"]
        tables = rows.select_columns(columns).with_format("arrow").iter(_READ_AT_ONCE)
        return sum(usable(table).true_count for table in tables)

    def held_out(self, split: str, size: int | None) -> list[dict[str, Any]]:
        """Up to `max_eval_games` rows, spread over the split unless it is streamed."""
        limit, found = self._recipe.eval_games(size), []
        if limit and split in self._splits:
            rows = self._usable(split, size)
            if not self._recipe.streaming:
                rows = rows.shuffle(0, keep_in_memory=True)
            found = list(itertools.islice(rows, limit))
        if limit and not found:
            warnings.warn(f"{self._name} has no {split} games; going on without", stacklevel=2)
        return found

    def _test(self, size: int | None) -> "_Usable":
        return _Usable(size, self._recipe.player, self._recipe.needed_column)

    def _usable(self, split: str, size: int | None) -> Any:
        """Judged as Arrow, so that no row becomes Python objects, and nothing is copied."""
        rows, usable = self._splits[split], self._test(size)
        if self._recipe.streaming:
            return rows.with_format("arrow").filter(usable, batched=True).with_format(None)
        needed = rows.select_columns([name for name in rows.column_names if name in usable.columns])
        masks = [usable(table) for table in needed.with_format("arrow").iter(_READ_AT_ONCE)]
        kept = np.flatnonzero(pa.chunked_array(masks, pa.bool_()))
        return rows if len(kept) == len(rows) else rows.select(kept)


def game_lengths(rows: Dataset) -> list[int]:
    tables = rows.select_columns(["colors"]).with_format("arrow").iter(_READ_AT_ONCE)
    return [length for table in tables for length in _lengths(table, "colors").tolist()]


@dataclass
class _Usable:
    size: int | None
    player: str | None
    needed_column: str

    @property
    def columns(self) -> set[str]:
        return {"size", "colors", "black", "white", self.needed_column}

    def __call__(self, table: pa.Table) -> pa.Array:
        mask = (_lengths(table, "colors") > 0) & (_lengths(table, self.needed_column) > 0)
        if self.size:
            mask &= table["size"].to_numpy() == self.size
        if player := self.player:
            sides = table.select([s for s in ("black", "white") if s in table.column_names])
            plays = [any(is_player(n, player) for n in row.values()) for row in sides.to_pylist()]
            mask &= np.array(plays or False, bool)
        return pa.array(mask)


def _lengths(table: pa.Table, name: str) -> np.ndarray:
    """Of texts or lists; 0 where there is none."""
    if name not in table.column_names or pa.types.is_null(table[name].type):
        return np.zeros(len(table), int)
    length = pc.list_value_length if pa.types.is_nested(table[name].type) else pc.utf8_length
    return length(table[name]).fill_null(0).to_numpy()
