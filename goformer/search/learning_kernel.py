"""What the three ways of learning playout weights need from the compiled playouts."""

import numpy as np

from goformer._support.jit import compiled, helper
from goformer.features.shapes import NUM_SHAPES
from goformer.rules.kernel import EMPTY, PASS, STRIDE, cell_of, index_of
from goformer.search.playout_kernel import (
    Tables,
    Worker,
    advance,
    context_bits,
    count_area,
    draw,
    is_over,
    restart,
    weigh_all,
)


@compiled
def describe_moves(
    workers: np.ndarray,
    policies: np.ndarray,
    shapes: np.ndarray,
    contexts: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Each point's shape class (-1 if playouts never play there), context bits and probability."""
    worker, tables = workers[0], policies[0]
    position = worker.playout.position
    weigh_all(worker, tables)
    for index in range(position.size**2):
        cell = cell_of(index, position.size)
        chances[index], shapes[index], contexts[index] = worker.chance[cell], -1, 0
        if worker.chance[cell] > 0:
            shapes[index] = tables.shape[position.turn - 1, position.pattern[cell]]
            contexts[index] = context_bits(worker.playout, tables, cell)


@compiled
def draw_moves(workers: np.ndarray, policies: np.ndarray, indices: np.ndarray, play: bool) -> None:
    """Fill `indices` with moves: one after another if `play`, or else all from one position."""
    for number in range(len(indices)):
        cell = draw(workers[0], policies[0])
        indices[number] = index_of(cell, workers[0].playout.position.size)
        if play:
            advance(workers[0], policies[0], cell)


@helper
def _add_score_function(worker: Worker, tables: Tables, played: int, gradient: np.ndarray) -> None:
    """Add the gradient of log P(`played`): its features less the expected ones."""
    position = worker.playout.position
    weigh_all(worker, tables)
    for cell in range(STRIDE, (position.size + 1) * STRIDE):
        if position.color[cell] == EMPTY and worker.chance[cell] > 0:
            surprise = (cell == played) - worker.chance[cell]
            gradient[tables.shape[position.turn - 1, position.pattern[cell]]] += surprise
            bits, feature = context_bits(worker.playout, tables, cell), 0
            while bits >> feature:
                gradient[NUM_SHAPES + feature] += surprise * (bits >> feature & 1)
                feature += 1


@compiled
def run_with_gradients(
    workers: np.ndarray,
    starts: np.ndarray,
    policies: np.ndarray,
    leads: np.ndarray,
    gradients: np.ndarray,
) -> None:
    """Playouts that sum the gradient of log P(move) into `gradients[playout, side]`."""
    worker, tables = workers[0], policies[0]
    for number in range(len(leads)):
        restart(worker, starts[0])
        worker.playout.position.passes = 0
        while not is_over(worker):
            cell = draw(worker, tables)
            if cell != PASS:
                side = worker.playout.position.turn - 1
                _add_score_function(worker, tables, cell, gradients[number, side])
            advance(worker, tables, cell)
        leads[number] = count_area(worker)
