"""The card of a dataset, which also tells `datasets` where the splits are."""

from collections.abc import Mapping, Sequence

from goformer.data.schema import FORMAT_VERSION
from goformer.hub._markdown import document, fenced, plain, table

_COLUMNS = (
    ("id", "hash of size, setup and moves, the same under all eight symmetries; sets the split"),
    ("text", "the game as PGN, with > before each move of the winner"),
    ("size", "lines on the board"),
    ("moves", "row × size + column, with row 0 at the top; size × size is a pass"),
    ("colors", "B or W for each move"),
    ("setup_black, setup_white, handicap", "stones that stand before the first move"),
    ("komi, winner, result", "null where the record does not say"),
    ("black, white, black_rank, white_rank, date, source", "who, when and from which file"),
    ("ownership", "final owner of each point (+1 Black, -1 White, 0 neither), where known"),
)


def dataset_card(
    name: str,
    splits: Mapping[str, int],
    counts: Mapping[str, int],
    command: str,
    credits: Sequence[str],
    license: str | None,
    digest: str,
) -> str:
    files = [{"split": split, "path": f"data/{split}-*.parquet"} for split in splits]
    # `datasets` caches a folder by its name and this entry alone, and would serve an older build.
    config = {"config_name": "default", "description": f"Digest {digest}", "data_files": files}
    metadata = {
        "pretty_name": name,
        "license": license or "unknown",
        "tags": ["go", "baduk", "weiqi", "goformer"],
        "task_categories": ["text-generation"],
        "configs": [config],
        "goformer": {
            "format_version": FORMAT_VERSION,
            "splits": dict(splits),
            "credits": list(credits),
        },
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
            table(["Column", "Meaning"], _COLUMNS),
            "## Limits",
            "Only the main line of each record is kept, without comments. Every game was replayed "
            "for legality. Two records of one game that differ in a move count as two games.",
        ],
    )
