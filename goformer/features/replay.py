"""A game in the form that the compiled planes replay."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from goformer.features.lines import check_counts
from goformer.records import Game
from goformer.rules.board import color_codes
from goformer.rules.coordinates import colors_of, point_array

Arrays = dict[str, np.ndarray]


class Replay(NamedTuple):
    positions: np.ndarray  # one record, with the setup stones; replaying changes it
    colors: np.ndarray  # of each move, and then of the side to move at the end
    indices: np.ndarray
    counts: np.ndarray  # of moves, after which planes are wanted


def replay_of(game: Game, counts: Sequence[int]) -> Replay:
    check_counts(game, counts)
    return Replay(
        game.upto(0).board()._position,
        color_codes(colors_of(game.moves) + game.turn),
        point_array(game.moves),
        np.array(counts, np.int64),
    )


def joined(parts: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
