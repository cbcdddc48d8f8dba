"""The games of an uploaded file, and the limits on what the page takes."""

import itertools
import json
from typing import Any

from goformer.errors import GoformerError, RecordError
from goformer.records import Game, GameTree, Rejection
from goformer.records.titles import title_of
from goformer.records.tree import trees
from goformer.review.judge import Proceed
from goformer.web.guard import MAX_BODY_BYTES

MAX_MOVES, MAX_NODES, MAX_GAMES = 2000, 20_000, 1000
_ROOM_FOR_THE_REST = 2**15  # of a request that carries the record: above all, the tried moves


def read_upload(content: bytes, name: str, proceed: Proceed) -> tuple[Game, dict[str, Any]]:
    """The first game that can be shown, and a list of all: each one's SGF, or what is wrong."""
    found, games, first = trees(name, content), [], None
    for tree in itertools.islice(found, MAX_GAMES):
        proceed()
        try:
            if isinstance(tree, Rejection):
                raise RecordError(str(tree))
            game, sgf = checked_game(tree), tree.to_sgf()
            for sent in sgf, game.to_dict():
                size = len(json.dumps(sent, ensure_ascii=False).encode(errors="replace"))
                if size > MAX_BODY_BYTES - _ROOM_FOR_THE_REST:
                    raise GoformerError(f"{tree.source}: the record is too large for the page")
        except GoformerError as error:
            kept = {} if isinstance(tree, Rejection) else {"unshown": tree.to_sgf()}
            games.append({"error": str(error)} | kept)
        else:
            first = first or game
            games.append({"title": title_of(game), "sgf": sgf})
    if first is None:
        raise GoformerError(games[0]["error"] if games else f"{name} holds no game record")
    if next(found, None):
        games.append({"error": f"The page lists only the first {MAX_GAMES:,} games"})
    return first, {"games": games}


def checked_game(tree: GameTree) -> Game:
    game, name = tree.game(), tree.source or "the record"
    if len(game.moves) > MAX_MOVES:
        raise GoformerError(f"{name}: the page shows games of up to {MAX_MOVES:,} moves")
    if next(itertools.islice(tree.nodes(), MAX_NODES, None), None):
        raise GoformerError(f"{name}: the page shows records of up to {MAX_NODES:,} nodes")
    return game
