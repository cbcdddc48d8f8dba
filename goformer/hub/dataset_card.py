"""The card of a dataset, which also tells `datasets` where the splits are."""

from collections.abc import Mapping, Sequence

import pyarrow as pa

from goformer.data.schema import COLUMNS, FORMAT_VERSION, SCHEMA, extra_columns
from goformer.hub.markdown import document, fenced, plain, table


def dataset_card(
    name: str,
    splits: Mapping[str, int],
    counts: Mapping[str, int],
    command: str,
    credits: Sequence[str],
    license: str | None,
    digest: str,
    schema: pa.Schema = SCHEMA,
    descriptions: Mapping[str, str] | None = None,
) -> str:
    """`descriptions` say what the extra columns of `schema` hold."""
    extra = {column: (descriptions or {}).get(column, "") for column in extra_columns(schema)}
    meanings = {column: meaning for column, (_, meaning) in COLUMNS.items()} | extra
    files = [{"split": split, "path": f"data/{split}-*.parquet"} for split in splits]
    # `datasets` caches a folder by its name and this entry alone, and would serve an older build.
    config = {"config_name": "default", "description": f"Digest {digest}", "data_files": files}
    own = {"format_version": FORMAT_VERSION, "splits": dict(splits), "credits": list(credits)}
    metadata = {
        "license": license or "unknown",
        "task_categories": ["text-generation"],
        "pretty_name": name,
        "tags": ["go", "baduk", "weiqi", "goformer"],
        "configs": [config],
        "goformer": own | ({"columns": extra} if extra else {}),
    }
    usage = f"from datasets import load_dataset\n\ngames = load_dataset({name!r})\nprint(games)"
    return document(
        metadata,
        [
            f"# {plain(name)}",
            f"Games of Go, one a row, in goformer's dataset format {FORMAT_VERSION}.",
            table(["Split", "Games"], ((split, f"{games:,}") for split, games in splits.items())),
            "## Use",
            fenced(usage, "python"),
            "## Source",
            *([plain(credit) for credit in credits] or ["No credit was given for these games."]),
            fenced(command, "sh"),
            table(["Games", "Count"], ((what, f"{games:,}") for what, games in counts.items())),
            "## Columns",
            "What a record does not say is null.",
            table(
                ["Column", "Type", "Meaning"],
                ((field.name, _type_name(field.type), meanings[field.name]) for field in schema),
            ),
            "## Limits",
            "Only the main line of each record is kept, without comments. Every game was replayed "
            "for legality. Two records of one game that differ in a move count as two games.",
        ],
    )


def unfinished_card() -> str:
    """Stands in a dataset's folder while its shards are being replaced."""
    own = {"format_version": FORMAT_VERSION, "splits": {}, "unfinished": True}
    return document({"goformer": own}, ["Unfinished: run the command that began it again."])


def _type_name(kind: pa.DataType) -> str:
    return f"list of {_type_name(kind.value_type)}" if pa.types.is_list(kind) else str(kind)
