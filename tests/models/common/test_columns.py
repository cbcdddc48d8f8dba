"""A column with a value for each point stays aligned with its game."""

import numpy as np
import torch

from goformer import DarkforestCollator, Game, GoFormerCollator
from goformer.data import to_row
from goformer.tokenizer.vocabulary import move_ids

FIRST = np.arange(25) == 1  # B5, which no symmetry leaves in place
GAME = Game(size=5).play(1, 12)
MARKS = {
    "flat": FIRST.tolist(),
    "with_pass": [*FIRST.tolist(), False],
    "square": FIRST.reshape(5, 5).tolist(),
    "by_move": [FIRST.tolist()] * 2,
}


def marked(batch):
    return {name: batch[name].flatten(1).argmax(1) for name in MARKS}


def test_goformers_columns_turn_with_the_game():
    torch.manual_seed(0)
    batch = GoFormerCollator(board_size=5)([to_row(GAME) | MARKS | {"clock": [3, 4]}] * 60)
    first = batch["input_ids"][:, 1]
    assert len(first.unique()) == 8 and batch["clock"].tolist() == [[3, 4]] * 60
    for points in marked(batch).values():
        assert move_ids(5)[points.numpy()].tolist() == first.tolist()


def test_darkforests_columns_turn_with_each_position():
    torch.manual_seed(0)
    batch = DarkforestCollator()([to_row(GAME.upto(1)) | MARKS] * 60)
    assert len(batch["labels"][:, 0].unique()) == 8
    assert all(points.equal(batch["labels"][:, 0]) for points in marked(batch).values())


def test_a_game_stays_as_it_is_if_a_column_may_be_by_move_or_by_point():
    row = to_row(Game(size=2).play(0, 1, "pass", 2)) | {"clock": [4, 3, 2, 1]}
    batch = GoFormerCollator(board_size=2)([row] * 20)
    assert len(batch["input_ids"].unique(dim=0)) == 1
    assert batch["clock"].tolist() == [[4, 3, 2, 1]] * 20
