"""Carrying extra columns through a build. They may be large, so they stay Arrow throughout."""

from collections.abc import Iterable, Sequence
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from goformer.data.schema import extra_columns
from goformer.errors import DatasetError, first_line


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
    names = tuple(addable_columns(rows.schema))
    has = (rows[name].is_valid().to_pylist() for name in names)
    return [_chosen(names, flags) for flags in zip(*has, strict=True)]


def addable_columns(schema: pa.Schema) -> list[str]:
    return ["ownership", *extra_columns(schema)]


@cache  # so that millions of games share a few sets
def _chosen(names: tuple[str, ...], flags: tuple[bool, ...]) -> frozenset[str]:
    return frozenset(name for name, flag in zip(names, flags, strict=True) if flag)
