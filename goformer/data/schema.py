"""The one dataset format: a game is a row, and its id decides its split."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from goformer.records.game import TEXT_FIELDS, Game
from goformer.rules.coordinates import all_moves, colors_of, points_of

FORMAT_VERSION = 1
SPLITS = ("train", "validation", "test")

SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),  # PGN, with `>` on the winner
        "size": pa.int8(),
        "moves": pa.list_(pa.int16()),  # indices, without setup stones or filler
        "colors": pa.string(),  # "B" or "W" for each move
        "setup_black": pa.list_(pa.int16()),
        "setup_white": pa.list_(pa.int16()),
        "handicap": pa.int16(),
        "komi": pa.float64(),
        "winner": pa.string(),
        **dict.fromkeys(TEXT_FIELDS, pa.string()),
        "ownership": pa.list_(pa.int8()),  # by index: +1 Black, -1 White, 0 neither
    }
)


def split_of(game_id: str) -> str:
    """96% of ids are `train`, 2% `validation` and 2% `test`."""
    percentile = int(game_id[:8], 16) % 100
    return "train" if percentile < 96 else "validation" if percentile < 98 else "test"


def to_row(game: Game) -> dict[str, Any]:
    return {
        "id": game.id,
        "text": game.to_pgn(),
        "size": game.size,
        "moves": points_of(game.moves),
        "colors": colors_of(game.moves),
        "setup_black": game.setup_black,
        "setup_white": game.setup_white,
        "handicap": game.handicap,
        "komi": game.komi,
        "winner": game.winner and game.winner.value,
        **{name: getattr(game, name) for name in TEXT_FIELDS},
        "ownership": game.ownership,
    }


def from_row(row: Mapping[str, Any]) -> Game:
    """The game in a dataset's row."""
    moves = all_moves(row["size"])
    return Game(
        size=row["size"],
        moves=tuple(
            [moves[c][point] for c, point in zip(row["colors"], row["moves"], strict=True)]
        ),
        setup_black=tuple(row["setup_black"]),
        setup_white=tuple(row["setup_white"]),
        komi=row.get("komi"),
        ownership=tuple(row["ownership"]) if row.get("ownership") else None,
        **{name: row.get(name) for name in TEXT_FIELDS},
    )


def as_game(example: Game | Mapping[str, Any]) -> Game:
    """Collators take games and rows alike."""
    return example if isinstance(example, Game) else from_row(example)
