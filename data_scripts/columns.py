"""Carrying extra columns through a build. They may be large, so they stay Arrow throughout."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from goformer.data.labels import LABEL_COLUMNS
from goformer.data.schema import extra_columns
from goformer.errors import DatasetError, first_line

# Values that speak of points, moves or the score hold only for copies that agree in these.
_FRAME = ["moves", "setup_black", "setup_white", "komi"]
POSITIONS, _OWNERS = "label_positions", "label_ownership"


def with_extra_columns(rows: pa.Table, source: pa.Table, origins: Sequence[int]) -> pa.Table:
    """`rows`, each with the extra columns of the row of `source` that `origins` gives."""
    for name in extra_columns(source.schema):
        rows = rows.append_column(name, source[name].take(pa.array(origins, pa.int64())))
    return rows


def with_extra_columns_by_id(rows: pa.Table, source: Iterable[pa.Table]) -> pa.Table:
    ids, found = rows["id"].combine_chunks(), []
    for table in source:
        if not extra_columns(table.schema):
            return rows
        found.append(table.filter(pc.is_in(table["id"], ids)))
    same = pa.concat_tables(found, promote_options="permissive")
    return with_extra_columns(rows, same, pc.index_in(ids, same["id"].combine_chunks()).to_pylist())


def widened(schema: pa.Schema, rows: pa.Table) -> pa.Schema:
    """`schema` with the extra columns of `rows`, each of a type that holds the values of both."""
    for name in extra_columns(rows.schema):
        column = pa.schema({name: rows[name].type})
        try:
            schema = pa.unify_schemas([schema, column], promote_options="permissive")
        except pa.ArrowException:
            raise DatasetError(
                f"the column {name} is {schema.field(name).type} in one source and "
                f"{rows[name].type} in another; rename it in one, or give both one type"
            ) from None
    return schema


def conformed(rows: pa.Table, schema: pa.Schema) -> pa.Table:
    """`rows` with just the columns and types of `schema`. Those that it lacks are null."""

    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        if field.name not in rows.column_names:
            return pa.nulls(len(rows), field.type)
        try:
            return rows[field.name].cast(field.type)
        except pa.ArrowException as error:
            cause = f"the column {field.name} does not fit {field.type}: {first_line(error)}"
            raise DatasetError(cause) from None

    return pa.table([column(field) for field in schema], schema=schema)


def filled_columns(rows: pa.Table) -> list[frozenset[str]]:
    """For each row, which it has of the columns that a duplicate may add to a game."""
    names = tuple(_addable(rows.schema))
    has = (rows[name].is_valid().to_pylist() for name in names)
    return [_chosen(names, flags) for flags in zip(*has, strict=True)]


def _addable(schema: pa.Schema) -> list[str]:
    return ["ownership", *extra_columns(schema)]


@cache  # so that millions of games share a few sets
def _chosen(names: tuple[str, ...], flags: tuple[bool, ...]) -> frozenset[str]:
    return frozenset(name for name, flag in zip(names, flags, strict=True) if flag)


class Supplements:
    """Files of duplicates that have labels, or values where the kept copies have none.

    Attributes:
        unmerged, lost_columns: how many of them did not fit the kept copy, and what they held.
    """

    def __init__(self, files: Sequence[Path], schema: pa.Schema) -> None:
        self._schema = schema
        self._places: dict[str, list[tuple[Path, int]]] = defaultdict(list)
        self.unmerged = 0
        self.lost_columns: set[str] = set()
        for file in files:
            for number, game_id in enumerate(pq.ParquetFile(file).read(["id"])["id"].to_pylist()):
                self._places[game_id].append((file, number))

    def __bool__(self) -> bool:
        return bool(self._places)

    def fill(self, rows: pa.Table) -> pa.Table:
        """`rows`, with each null replaced by the first duplicate's value, and all their labels."""
        if not self:
            return rows
        pairs: dict[Path, list[tuple[int, int]]] = defaultdict(list)
        for kept, game_id in enumerate(rows["id"].to_pylist()):
            for file, number in self._places.get(game_id, ()):
                pairs[file].append((kept, number))
        for file in sorted(pairs):
            copies = conformed(pq.ParquetFile(file).read(), self._schema)
            rows = self._fill_from(rows, copies, pairs[file])
        return rows

    def _fill_from(
        self, rows: pa.Table, copies: pa.Table, pairs: list[tuple[int, int]]
    ) -> pa.Table:
        both = pa.concat_tables([rows, copies])
        frames, filled = both.select(_FRAME).to_pylist(), filled_columns(both)
        taken_from = {name: list(range(len(rows))) for name in _addable(self._schema)}
        labels = frozenset(LABEL_COLUMNS.keys() & taken_from.keys())
        joined: dict[int, dict[str, Any]] = {}

        def labels_in(row: int) -> dict[str, Any]:
            return {name: both[name][row].as_py() for name in labels}

        for kept, number in pairs:
            copy = len(rows) + number
            added, fits = filled[copy] - filled[kept], frames[copy] == frames[kept]
            lost: frozenset[str] = frozenset()
            if POSITIONS in filled[copy] & filled[kept]:
                added -= labels
                own = joined.get(kept) or labels_in(taken_from[POSITIONS][kept])
                if union := _joined_labels(own, labels_in(copy), fits):
                    joined[kept] = union
                else:
                    lost = labels
            if fits:
                filled[kept] |= added
                for name in added:
                    taken_from[name][kept] = copy
            else:
                lost |= added
            self.unmerged += bool(lost)
            self.lost_columns |= lost
        for number, kept in enumerate(joined, len(both)):
            for name in labels:
                taken_from[name][kept] = number
        both = pa.concat_tables([both, pa.Table.from_pylist(list(joined.values()), both.schema)])
        for name, numbers in taken_from.items():
            rows = rows.set_column(rows.column_names.index(name), name, both[name].take(numbers))
        return rows


def _joined_labels(own: dict[str, Any], other: dict[str, Any], fits: bool) -> dict[str, Any] | None:
    """The label columns for the positions of both, or `None` if some must be lost.

    A position that both have keeps its `own` label. No value is rounded again.
    """
    if set(other[POSITIONS]) <= set(own[POSITIONS]):
        return own
    if not fits or any((own[name] is None) != (other[name] is None) for name in own):
        return None
    counts = own[POSITIONS] + other[POSITIONS]
    order = [counts.index(count) for count in sorted(set(counts))]

    def joined(name: str) -> Any:
        values = own[name] + other[name]
        if name != _OWNERS:
            return [values[number] for number in order]
        points = len(values) // len(counts)
        return b"".join(values[n * points : (n + 1) * points] for n in order)

    return {name: None if own[name] is None else joined(name) for name in own}
