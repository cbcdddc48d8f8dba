"""A position as a pipeline or a feature extractor is given it."""

import re
import warnings
from collections.abc import Sequence
from typing import Any

from goformer.errors import GoformerError
from goformer.records.game import Game
from goformer.records.parsing import accepted, main_lines
from goformer.rules import Color, Move, to_index

Position = Game | str | bytes | Sequence[Any]
_VERTEX = re.compile(r"\s*(?:[a-z][0-9]+|pass)\s*", re.IGNORECASE)


def is_one_position(given: Any) -> bool:
    """Whether `given` is a position, and not a batch of them."""
    if isinstance(given, list | tuple):
        return not given or _is_move(given[0])
    return isinstance(given, str | bytes) or hasattr(given, "moves")


def position_of(given: Position, size: int = 19) -> Game:
    """From a `Game`, a record's text, or moves such as `["Q16", "D4"]` or `[["B", "Q16"]]`.

    `size` is for moves and for PGN text, which do not state one.
    """
    if isinstance(given, Game):
        return given
    if hasattr(given, "to_dict"):  # a repository's copy of this code has a `Game` of its own
        return Game.from_dict(given.to_dict())
    if isinstance(given, str | bytes):
        games = accepted(main_lines(Game, "text", given, size), None)
        game = next(games)
        if next(games, None):
            warnings.warn("the text holds several games, and only the first is read", stacklevel=2)
        return game
    if not isinstance(given, list | tuple):
        raise GoformerError(
            f"a position is SGF text or a list of moves, not {type(given).__name__}"
        )
    moves, turn = [], Color.BLACK
    for number, move in enumerate(given, 1):
        if not _is_move(move):
            raise GoformerError(f"move {number}: {move!r} is not a move such as 'Q16' or 'pass'")
        side, vertex = (turn, move) if isinstance(move, str) else (Color(move[0].upper()), move[1])
        moves.append(Move(side, to_index(vertex.strip(), size)))
        turn = side.opponent
    game = Game(size=size, moves=tuple(moves))
    game.board()
    return game


def _is_move(given: Any) -> bool:
    if isinstance(given, list | tuple) and len(given) == 2 and given[0] in ("B", "W", "b", "w"):
        given = given[1]
    return isinstance(given, str) and bool(_VERTEX.fullmatch(given))
