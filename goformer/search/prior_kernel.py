"""How the pattern search ranks the moves of a new node, compiled."""

import numpy as np

from goformer._support.jit import compiled, helper, inlined
from goformer.features.prior import describe_move, survey_board
from goformer.rules.kernel import CELLS, LEGAL, PASS, STRIDE, beside, cell_of, verdict
from goformer.search.playout_kernel import Playout, Tables, Worker, share, weigh_all

_SOFTNESS = 0.7  # the playout policy is too sure of local answers to be a prior as it is
_PASS_PRIOR = 1e-4


@inlined
def _is_candidate(playout: Playout, cell: int) -> bool:
    # The playouts' weight is zero on stones, and in the side's own eyes.
    color = playout.position.turn
    return (
        share(playout.weight[cell], color) > 0 and verdict(playout.position, cell, color) == LEGAL
    )


@helper
def _by_playout_policy(worker: Worker, tables: Tables) -> None:
    """A 3×3 shape cannot tell the second line from the fourth."""
    position = worker.playout.position
    weigh_all(worker, tables)
    for index in range(position.size**2):
        cell = cell_of(index, position.size)
        if worker.chance[cell] > 0:
            worker.chance[cell] **= _SOFTNESS
            if position.pattern[cell] == 0:
                row, column = cell // STRIDE, cell % STRIDE
                line = min(row, column, position.size + 1 - row, position.size + 1 - column)
                worker.chance[cell] *= 0.3 if line == 2 else 2.0 if line <= 4 else 1.0


@helper
def _by_prior(worker: Worker, tables: Tables, plies: np.ndarray, before_last: int) -> None:
    position, survey, total = worker.playout.position, worker.survey, 1e-300
    survey_board(survey, position, plies)
    for cell in range(CELLS):
        worker.chance[cell] = 0
        if _is_candidate(worker.playout, cell):
            describe_move(survey, position, cell, before_last, plies)
            logit = np.float32(0)
            for number in range(survey.count):
                logit += tables.prior[np.uint32(survey.found[number])]
            worker.chance[cell] = np.exp(min(max(np.float64(logit), -40.0), 40.0))
            total += worker.chance[cell]
    for cell in range(CELLS):
        worker.chance[cell] /= total


@helper
def _weigh(worker: Worker, tables: Tables, plies: np.ndarray, before_last: int) -> None:
    if tables.has_prior:
        _by_prior(worker, tables, plies, before_last)
    else:
        _by_playout_policy(worker, tables)
    worker.chance[PASS] = _PASS_PRIOR


@inlined
def weigh_moves(worker: Worker, tables: Tables, plies: np.ndarray, last_at_root: int) -> None:
    """Leave the priors of a position below the root in `worker.chance`."""
    before_last = last_at_root
    if worker.move_count > 1:
        before_last = beside(worker.moves[worker.move_count - 2], 0)
    _weigh(worker, tables, plies, before_last)


@compiled
def weigh_root(
    workers: np.ndarray, policies: np.ndarray, plies: np.ndarray, before_last: int
) -> None:
    worker = workers[0]
    _weigh(worker, policies[0], plies, cell_of(before_last, worker.playout.position.size))


@compiled
def describe_moves(
    workers: np.ndarray, plies: np.ndarray, before_last: int, found: np.ndarray
) -> None:
    """Fill `found[index]` for each move that the prior ranks."""
    playout, survey = workers[0].playout, workers[0].survey
    position = playout.position
    survey_board(survey, position, plies)
    for index in range(position.size**2):
        cell = cell_of(index, position.size)
        if _is_candidate(playout, cell):
            describe_move(survey, position, cell, cell_of(before_last, position.size), plies)
            for number in range(survey.count):
                found[index, number] = survey.found[number]
