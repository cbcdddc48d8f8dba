"""Darkforest's input planes. `DarkforestFeatureExtractor` says what each one holds."""

from collections.abc import Sequence

import numpy as np

from goformer.features.darkforest.ladders import STACK_DEPTH
from goformer.features.darkforest.planes import PLANE_COUNTS, fill_planes
from goformer.features.replay import replay_of
from goformer.records import Game
from goformer.records.fields import rank_strength, read_rank
from goformer.rules import Color, kernel

_TOP_RANK = 9


def extract_planes(
    game: Game, counts: Sequence[int], plane_set: str, rank: str | None = None
) -> np.ndarray:
    """`[counts, planes, size, size]` after each of the rising `counts` of moves, from one replay.

    Args:
        plane_set: a key of `PLANE_COUNTS`.
        rank: replaces the opponent's.
    """
    if game.edits:
        positions = [game.upto(count).flattened() for count in counts]
        return np.concatenate(
            [extract_planes(p, [len(p.moves)], plane_set, rank) for p in positions]
        )
    replay = replay_of(game, counts)
    turns = [*(move.color for move in game.moves), game.turn]
    opponents = {Color.BLACK: game.white_rank, Color.WHITE: game.black_rank}
    dans = {color: dan_level(rank or theirs) for color, theirs in opponents.items()}
    planes = np.zeros((len(counts), PLANE_COUNTS[plane_set], game.size**2), np.float32)
    fill_planes(
        *replay,
        np.array([dans[turns[count]] for count in counts], np.int64),
        np.empty(STACK_DEPTH, kernel.POSITION),
        planes,
    )
    return planes.reshape(*planes.shape[:2], game.size, game.size)


def dan_level(rank: str | None) -> int:
    strength = rank_strength(read_rank(rank or ""))
    return _TOP_RANK if strength is None else min(max(strength, 0), _TOP_RANK)
