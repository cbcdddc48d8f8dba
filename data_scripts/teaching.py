"""Spending a teacher's labels where a student is wrong.

The teacher labels some positions of a record. The student plays on from the one where the two
differ most, and from a hard case. Of the positions that it reaches, the teacher gets those around
which the student's own lead jumps, since it was wrong on one side of the jump.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from goformer.data.labels import Labels
from goformer.data_scripts import hard_cases
from goformer.data_scripts.hard_cases import Trial
from goformer.data_scripts.labelling import labels_at, teacher_labels
from goformer.data_scripts.playing import rows_of
from goformer.data_scripts.variety import varied_record, with_other_terms
from goformer.players import Player
from goformer.records import Game
from goformer.review.ladders import failing_ladder
from goformer.rules import Move

_RECORD_POSITIONS, _TRIAL_POSITIONS, _WHOLE_GAME_POSITIONS = 12, 11, 24
# Of the records, the shares that lead to each trial.
_FIGHTS, _LADDERS, _HANDICAPS, _WHOLE_GAMES = 0.25, 0.3, 0.03, 0.15
_POINTS_A_NAT = 8.0  # an error in the lead that counts like one nat of error in the moves
_LEAST_JUMP = 1.0  # points, so that quiet positions are drawn too
_LEAST_READ, _RUNNING_SHARE = 0.01, 0.01  # of the teacher's probability for a move


def lessons_from(
    records: Sequence[Game],
    student: Player,
    teacher: Player,
    rng: np.random.Generator,
    sizes: Sequence[int] = (),
    only_ladders: bool = False,
) -> list[tuple[Game, Labels]]:
    """Two or three labelled games for each record. The student also plays whole ones of `sizes`."""
    lessons, trials = [], list[Trial]()
    for record in records:
        if only_ladders:
            trials += filter(None, [hard_cases.ladder(with_other_terms(record, rng), rng)])
            continue
        game = varied_record(record, rng)
        labels = teacher_labels(teacher, game, _RECORD_POSITIONS, rng)
        lessons.append((game, labels))
        errors = _differences(labels, labels_at(student, game, labels.counts, rng))
        start = game.upto(labels.counts[int(errors.argmax())])
        if start.passes < 2:
            trials.append(hard_cases.fight(start) if rng.random() < _FIGHTS else Trial(start))
        trials += filter(None, _hard_cases(record, game, sizes, rng))
    for trial, (game, leads) in zip(
        trials, hard_cases.played_out(student, trials, rng), strict=True
    ):
        lessons.append((game, labels_at(teacher, game, _worth_asking(trial, leads, rng), rng)))
    return [(game, _without_lost_ladders(game, labels)) for game, labels in lessons]


def lesson_rows(lessons: Sequence[tuple[Game, Labels]]) -> pa.Table:
    return rows_of([game for game, _ in lessons], [labels.to_columns() for _, labels in lessons])


def _hard_cases(
    record: Game, varied: Game, sizes: Sequence[int], rng: np.random.Generator
) -> list[Trial | None]:
    return [
        hard_cases.seki(record, rng),
        hard_cases.ladder(varied, rng) if rng.random() < _LADDERS else None,
        hard_cases.high_handicap(record.size, rng) if rng.random() < _HANDICAPS else None,
        *(hard_cases.whole_game(size, rng) for size in sizes if rng.random() < _WHOLE_GAMES),
    ]


def _without_lost_ladders(game: Game, labels: Labels) -> Labels:
    """A small teacher runs them too, and here the rules know better."""
    chances = labels.probabilities.copy()
    for count, row in zip(labels.counts, chances, strict=True):
        board = game.upto(count).board()
        for point in np.flatnonzero(row >= _LEAST_READ).tolist():
            ladder = failing_ladder(board, Move(board.turn, point))
            row[point] *= _RUNNING_SHARE if ladder and ladder.works else 1
    return replace(labels, probabilities=chances / chances.sum(axis=1, keepdims=True))


def _differences(taught: Labels, own: Labels) -> np.ndarray:
    ratios = (taught.probabilities + 1e-9) / (own.probabilities + 1e-9)
    nats = (taught.probabilities * np.log(ratios)).sum(axis=1)
    return nats + abs(taught.black_leads - own.black_leads) / _POINTS_A_NAT


def _worth_asking(trial: Trial, leads: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Rising counts of moves. The end is always among them, as it may be one to count."""
    jumps = np.pad(abs(np.diff(leads)), 1)
    drawn = np.log(_LEAST_JUMP + jumps[:-1] + jumps[1:]) + rng.gumbel(size=len(leads))
    drawn[-1] = np.inf
    is_whole = trial.moves >= trial.start.size**2
    chosen = np.argsort(-drawn)[: _WHOLE_GAME_POSITIONS if is_whole else _TRIAL_POSITIONS]
    return sorted([*trial.shown, *(len(trial.start.moves) + chosen).tolist()])
