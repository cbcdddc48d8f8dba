"""What GoFormer's board head learns beside the move: the stones, and a teacher's judgement."""

import numpy as np

from goformer.data.labels import Labels
from goformer.features.darkforest_plus import plus_inputs
from goformer.features.replay import Arrays
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.rules.symmetry import transform


def board_targets(game: Game, counts: list[int], labels: Labels | None, symmetry: int) -> Arrays:
    """A row for the position after each of the rising `counts` of moves, for the side to move."""
    planes = plus_inputs(game, counts or [0])["planes"][: len(counts)]
    stones, one, two, three = planes[:, 1] + planes[:, 2], *planes[:, 3:6].swapaxes(0, 1)
    liberties = (4 * stones - 3 * one - 2 * two - three).astype(np.int8)
    ownership = np.full(liberties.shape, np.nan, np.float32)
    verdicts = np.full((len(counts), 3), np.nan, np.float32)
    numbers = {count: number for number, count in enumerate(labels.counts)} if labels else {}
    for row, count in enumerate(counts):
        if labels and (number := numbers.get(count)) is not None:
            sign = game.moves[count].color.sign
            win_rate = 0.5 + sign * (labels.black_win_rates[number] - 0.5)
            komi = -sign * area_komi(game.upto(count))
            verdicts[row] = win_rate, sign * labels.black_leads[number], komi
            if labels.ownership is not None:
                ownership[row] = sign * labels.ownership[number]
    return {
        "true_liberties": transform(liberties, symmetry),
        "teacher_ownership": transform(ownership, symmetry),
        "teacher_verdicts": verdicts,
    }
