"""The one dataset format: a game is a row, and its id decides its split."""

import math
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from goformer.errors import GoformerError, RecordError
from goformer.records.game import TEXT_FIELDS, Game
from goformer.records.terms import restated, with_likeliest
from goformer.rules import Rules
from goformer.rules.coordinates import all_moves, colors_of, point_array, points_of
from goformer.rules.rule_sets import find_rules

FORMAT_VERSION = 2  # format 1 has no `rules`
SPLITS = ("train", "validation", "test")

_TEXT, _INDICES = pa.string(), pa.list_(pa.int16())
# Each column's type and meaning, as every dataset's card gives them.
COLUMNS = {
    "id": (
        _TEXT,
        "a hash of size, setup and moves, less final passes, that is the same under the eight "
        "symmetries; it sets the split",
    ),
    "text": (_TEXT, "the game as PGN, with > before each move of the winner"),
    "size": (pa.int8(), "lines on the board"),
    "moves": (
        _INDICES,
        "each move's index: row × size + column, with row 0 at the top; size × size is a pass. "
        "Unlike text, it has no setup stones and no filler",
    ),
    "colors": (_TEXT, "B or W for each move"),
    "setup_black": (_INDICES, "the indices of Black's stones before the first move"),
    "setup_white": (_INDICES, "the same for White"),
    "handicap": (pa.int16(), "the number of handicap stones"),
    "komi": (pa.float64(), "the points that White is given"),
    "winner": (_TEXT, "B or W; null for a draw too"),
    "result": (_TEXT, "as in SGF: B+R, W+6.5, or 0 for a draw"),
    "black": (_TEXT, "Black's name"),
    "white": (_TEXT, "White's name"),
    "black_rank": (_TEXT, "such as 4k, 2d or 9p"),
    "white_rank": (_TEXT, "the same for White"),
    "date": (_TEXT, "YYYY, YYYY-MM or YYYY-MM-DD"),
    "source": (_TEXT, "the record's file, from the last part of the given path down"),
    "ownership": (
        pa.list_(pa.int8()),
        "each point's final owner, by index: +1 Black, -1 White, 0 neither",
    ),
    "rules": (
        _TEXT,
        "chinese, japanese, korean, aga, new-zealand, ing, tromp-taylor, or KataGo's long name",
    ),
}
SCHEMA = pa.schema({name: kind for name, (kind, _) in COLUMNS.items()})
GAME_COLUMNS = frozenset({"size", "moves", "colors", "setup_black", "setup_white"})  # the least


def extra_columns(schema: pa.Schema) -> list[str]:
    """The columns that are not goformer's own, such as a teacher's labels."""
    return [name for name in schema.names if name not in COLUMNS]


def rules_name(rules: Rules | str | None) -> str | None:
    """The name under which `rules` are stored."""
    if isinstance(rules, str):
        return Rules.named(rules).name
    if rules and find_rules(rules.name) != rules:
        raise GoformerError(f"only named rules can be stored, and not {rules!r}")
    return rules.name if rules else None


def split_of(game_id: str) -> str:
    """96% of ids are `train`, 2% `validation` and 2% `test`."""
    percentile = int(game_id[:8], 16) % 100
    return "train" if percentile < 96 else "validation" if percentile < 98 else "test"


def to_row(game: Game) -> dict[str, Any]:
    return arrow_row(game) | {"moves": points_of(game.moves)}


def arrow_row(game: Game) -> dict[str, Any]:
    """With the moves as an array, which Arrow takes whole, and not one number at a time."""
    if game.edits:
        cause = f"stones are put on or taken off after move {game.edits[0].after}"
        raise RecordError(f"{cause}, which a dataset cannot hold", "edited position")
    game, winner = restated(game), game.winner
    return {
        "id": game.id,
        "text": game.to_pgn(),
        "size": game.size,
        "moves": point_array(game.moves).astype("int16"),
        "colors": colors_of(game.moves),
        "setup_black": game.setup_black,
        "setup_white": game.setup_white,
        "handicap": game.handicap,
        "komi": game.komi,
        "winner": winner and winner.value,
        **{name: getattr(game, name) for name in TEXT_FIELDS},
        "ownership": game.ownership,
        "rules": rules_name(game.rules),
    }


def from_row(row: Mapping[str, Any]) -> Game:
    """The game in a dataset's row."""
    moves, komi = all_moves(row["size"]), row.get("komi")
    texts: dict[str, Any] = {name: row.get(name) for name in TEXT_FIELDS}
    game = Game(
        size=row["size"],
        moves=tuple(
            [moves[c][point] for c, point in zip(row["colors"], row["moves"], strict=True)]
        ),
        setup_black=tuple(row["setup_black"]),
        setup_white=tuple(row["setup_white"]),
        komi=komi if komi is None or math.isfinite(komi) else None,  # format 1 could hold a NaN
        rules=row.get("rules"),
        ownership=tuple(row["ownership"]) if row.get("ownership") else None,
        **texts,
    )
    return with_likeliest(game)


def as_game(example: Game | Mapping[str, Any]) -> Game:
    """Collators take games and rows alike."""
    return example if isinstance(example, Game) else from_row(example)
