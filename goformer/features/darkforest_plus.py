"""Games to the inputs of `darkforest-plus`. *Own* is the side to move.

| Planes | Content |
|---|---|
| 0–6 | on the board; own and opponent stones; chains of 1, 2 and 3 liberties; the ko |
| 7–11 | the last five moves |
| 12–16 | stones in a ladder, now and a move ago; ataris that start one; each side's area |
| 17–19 | chains of 4 liberties; 1 − 1 / the chain's size; the chains at and beside the last move |
| 20–28 | each side's moves that leave 1, 2 and 3 liberties, or join chains; lines from the edge |

`shapes` numbers the 3×3 shape around each point, the point included, up to symmetry. `settings` are
KataGo's that vary under our rules, and the board's size.
"""

from collections.abc import Sequence

import numpy as np

from goformer._support.jit import compiled
from goformer.features import katago_kernel
from goformer.features.darkforest.chains import CHAIN_PLANES, MAX_LISTED, fill_chain_planes
from goformer.features.katago import katago_batch
from goformer.features.lines import Lines
from goformer.features.replay import Arrays
from goformer.features.shapes import shape_classes, with_middle
from goformer.records import Game
from goformer.rules.kernel import CELLS, EMPTY, PASS, POSITION, cell_of, play_once

_KATAGO_PLANES = np.array([*range(7), *range(9, 16), 17, 18, 19])
_CHAIN_PLANES = np.array([1, 2, 3, *range(6, CHAIN_PLANES)])
_SETTINGS = [katago_kernel.KOMI, 0, 1, 7, 8, 9, 14, 18]


def plus_inputs(game: Game, counts: Sequence[int]) -> Arrays:
    """`planes`, `shapes` and `settings` after each of the rising `counts` of moves."""
    return plus_batch(Lines.along(game, counts))


def plus_batch(lines: Lines) -> Arrays:
    shared, count, size = katago_batch(lines, ladder_ages=2), len(lines.rows), lines.size
    chains = np.zeros((count, CHAIN_PLANES, size**2), np.float32)
    shapes = np.empty((count, size**2), np.int64)
    starts, _, colors, indices, rows, counts = lines.arrays
    _fill(starts, colors, indices, rows, counts, shape_classes(), chains, shapes)
    kept = chains.take(_CHAIN_PLANES, 1).reshape(count, -1, size, size)
    extent = np.full((count, 1), (size - 14) / 5, np.float32)
    return {
        "planes": np.concatenate([shared["planes"].take(_KATAGO_PLANES, 1), kept], axis=1),
        "shapes": shapes.reshape(count, size, size),
        "settings": np.concatenate([shared["settings"][:, _SETTINGS], extent], axis=1),
    }


@compiled
def _fill(
    starts: np.ndarray,
    colors: np.ndarray,
    indices: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    classes: np.ndarray,
    chains: np.ndarray,
    shapes: np.ndarray,
) -> None:
    positions = np.empty(1, POSITION)
    lists, no_ages = np.zeros((CELLS, 1 + MAX_LISTED), np.int64), np.zeros(CELLS, np.int64)
    for number, row in enumerate(rows):
        positions[0] = starts[row]
        position, last = positions[0], PASS
        for played in range(counts[number]):
            last = cell_of(indices[row, played], position.size)
            play_once(position, last, colors[row, played])
        position.turn = colors[row, counts[number]]
        fill_chain_planes(position, no_ages, last, lists, chains[number])
        for index in range(position.size**2):
            cell = cell_of(index, position.size)
            middle = (position.color[cell] != EMPTY) * (1 + (position.color[cell] != position.turn))
            around = classes[position.turn - 1, position.pattern[cell]]
            shapes[number, index] = with_middle(middle, around)
