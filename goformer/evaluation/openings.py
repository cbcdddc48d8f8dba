"""Openings for a match, from games that people or engines have played."""

import os
from dataclasses import replace

from goformer._support.files import StrPath
from goformer.data import load_games
from goformer.errors import GoformerError
from goformer.records import Game
from goformer.rules import pass_index


def recorded_openings(source: StrPath, empty: Game, moves: int, count: int) -> list[Game]:
    """`empty` after the first `moves` of each even game of its size, in the order of `source`.

    One that is only an earlier one turned would repeat its games, so it is passed over.
    """
    found: dict[str, Game] = {}
    for game in load_games(source):
        if game.size == empty.size and _opens_evenly(game, moves):
            opening = replace(empty, moves=game.moves[:moves])
            found.setdefault(opening.id, opening)
            if len(found) == count:
                return list(found.values())
    raise GoformerError(
        f"{os.fspath(source)} has {len(found)} different openings of {moves} moves in even "
        f"{empty.size}×{empty.size} games, and {count} are needed: play fewer games, or take more "
        "opening moves"
    )


def _opens_evenly(game: Game, moves: int) -> bool:
    first = game.moves[:moves]
    return (
        "".join(move.color for move in first) == ("BW" * moves)[:moves]
        and all(move.point != pass_index(game.size) for move in first)
        and not game.upto(0).board().stones.any()
        and all(edit.after >= moves for edit in game.edits)
    )
