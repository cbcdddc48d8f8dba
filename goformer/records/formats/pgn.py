"""PGN, the text that language models read: `1. >Dp Ra 2. >Pp X`.

A move is a column `A`–`S` and a row `a`–`s` counted from the bottom. `X` is a pass, and `>` stands
before each move of the winner. The sides strictly alternate, so *filler* keeps them in step: a
setup stone is a move that the other side answers with `X`, and a skipped turn is `X`.
"""

import re
from functools import cache, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING

from goformer.errors import RecordError
from goformer.records.formats.line import Line
from goformer.records.limits import check_moves
from goformer.rules import Color, pass_index
from goformer.rules.coordinates import all_moves, check_size, colors_of, points_of

if TYPE_CHECKING:
    from goformer.records.game import Game

OPENING = re.compile(r"\s*+(?:1\.|>?(?:[A-S][a-s]|X)(?:\s|\Z))")
_WORD = re.compile(r"\d+\.|>|[^\s>]+")
_SAME_SIDE_TWICE = re.compile("BB|WW")
_SIDES = (Color.BLACK, Color.WHITE)


@cache
def move_names(size: int) -> tuple[str, ...]:
    """The PGN name of each index."""
    rows, columns = "abcdefghijklmnopqrs"[:size][::-1], "ABCDEFGHIJKLMNOPQRS"[:size]
    return (*(column + row for row in rows for column in columns), "X")


def plies(game: "Game", until_turn: bool = False) -> tuple[list[int], list[int]]:
    """The game as alternating indices, Black's first, and where each of `game.moves` is in them.

    With `until_turn`, filler is added so that the next ply is `game.turn`'s. Edits are not
    followed: see `Game.flattened`.
    """
    skip = pass_index(game.size)
    points = [ply for stone in game.setup_black for ply in (stone, skip)]
    if game.setup_white:
        points += [skip, *(ply for stone in game.setup_white for ply in (stone, skip))]
    places: list[int] = []
    colors, played = colors_of(game.moves), points_of(game.moves)
    alternates = "BB" not in colors and "WW" not in colors  # far quicker than the search
    while (start := len(places)) < len(colors):  # a whole run of alternating moves at a time
        repeat = None if alternates else _SAME_SIDE_TWICE.search(colors, start)
        run = played[start : repeat.start() + 1 if repeat else None]
        if colors[start] != _SIDES[len(points) & 1]:
            points.append(skip)
        places += range(len(points), len(points) + len(run))
        points += run
    if until_turn and game.turn != _SIDES[len(points) & 1]:
        points.append(skip)
    return points, places


def write_pgn(game: "Game") -> str:
    return _text(plies(game.flattened())[0], game.size, game.winner)


def write_prompt(game: "Game") -> str:
    """The text that asks a model for the next move: `>` marks the side to move, not the winner.

    >>> from goformer import Game
    >>> write_prompt(Game().play("D16", "S1"))
    '1. >Dp Ra 2. >'
    """
    points, _ = plies(game.flattened(), until_turn=True)
    number = "" if len(points) % 2 else f"{len(points) // 2 + 1}. "
    return f"{_text(points, game.size, game.turn)} {number}>".lstrip()


def _text(points: list[int], size: int, marked: Color | None) -> str:
    return _template(len(points), marked) % itemgetter(*points)(move_names(size)) if points else ""


@lru_cache(2048)
def _template(length: int, marked: Color | None) -> str:
    """Such as `1. >%s %s 2. >%s`."""
    black, white = (">%s" if color == marked else "%s" for color in _SIDES)
    return " ".join(white if ply % 2 else f"{ply // 2 + 1}. {black}" for ply in range(length))


@cache
def _indices(size: int) -> dict[str, int]:
    return {name: index for index, name in enumerate(move_names(size))}


def read_pgn(text: str, size: int = 19) -> Line:
    """Parse one game. Move numbers may be left out, but those that are given must be right."""
    check_size(size)
    text = text.removeprefix("\ufeff")
    points: list[int] = []
    marked: set[Color] = set()
    previous = ""
    for match in _WORD.finditer(text):
        word, where = match[0], f"move {len(points) + 1}"
        if word == ">" and previous != ">":
            marked.add(_SIDES[len(points) % 2])
        elif word in _indices(size):
            points.append(_indices(size)[word])
            check_moves(len(points))
        elif word in _indices(19):
            raise RecordError(f"{where} ({word}) is off the {size}×{size} board", "off the board")
        elif not re.fullmatch(r"\d+\.", word):
            raise RecordError(f"{where}: {word[:20]!r} is not a PGN move such as Dp or X")
        elif len(points) % 2 or word != f"{len(points) // 2 + 1}.":
            raise RecordError(f"{where}: the number {word[:20]!r} is out of step with the moves")
        previous = word
    if len(marked) > 1:
        raise RecordError("'>' marks the winner, but stands before moves of both sides")
    moves = tuple(all_moves(size)[_SIDES[ply % 2]][point] for ply, point in enumerate(points))
    handicap = _handicap(points, pass_index(size))
    return Line(
        size=size,
        setup_black=tuple(sorted(points[: 2 * handicap : 2])),
        moves=moves[2 * handicap + 1 :] if handicap else moves,
        result=f"{marked.pop()}+" if marked else None,
    )


def _handicap(points: list[int], skip: int) -> int:
    """The size of an opening that can only be a handicap: `Dd X Pp X`, then `X` and a stone."""
    count = 0
    while points[2 * count + 1 : 2 * count + 2] == [skip] and points[2 * count] != skip:
        count += 1
    following = points[2 * count : 2 * count + 2]
    return count if count >= 2 and len(following) == 2 and following[0] == skip else 0


def split_games(text: str) -> list[str]:
    """Each game starts with `1.` at the start of a line, and may run over several."""
    return [game for game in re.split(r"(?m)^[ \t]*+(?=1\.)", text) if game.strip()]
