"""Games to token ids, without going through text."""

from typing import NamedTuple

import numpy as np

from goformer.records import Game
from goformer.records.formats.pgn import plies
from goformer.rules import Color, index_maps
from goformer.tokenizer.vocabulary import MARK_ID, START_ID, move_ids


class Encoded(NamedTuple):
    ids: np.ndarray  # the tokenizer's ids for the game's PGN, the start token included
    places: np.ndarray  # where in `ids` each of the game's moves is; all else is filler or `>`


def encode(
    game: Game,
    marked: Color | None,
    symmetry: int = 0,
    prompt: bool = False,
    condition: int | None = None,
) -> Encoded:
    """`>` goes before each move of `marked`, and the token `condition` after the start token.

    A `prompt` runs on to where `game.turn` moves.
    """
    first = [START_ID] if condition is None else [START_ID, condition]
    points, places = plies(game, until_turn=prompt)
    count = len(points)
    has_mark = np.zeros(count + 1, dtype=bool)
    if marked:
        has_mark[int(marked == Color.WHITE) :: 2] = True
    where = len(first) + np.arange(count + 1) + has_mark.cumsum()  # the last is the move to come
    ids = np.full(where[-1] - (has_mark[-1] and not prompt), MARK_ID, dtype=np.int64)
    ids[: len(first)] = first
    ids[where[:-1]] = move_ids(game.size)[index_maps(game.size)[symmetry, points]]
    return Encoded(ids, where[places])
