import pytest
import torch
from helpers import random_game
from training_runs import SMALL

from goformer.training.run import recipe_class


@pytest.mark.parametrize("kind", ["darkforest-plus", "katago"])
def test_no_row_is_lost_when_a_batch_is_cut_for_eight_devices(kind):
    recipe = recipe_class(kind)(**SMALL[kind])
    model = recipe.new_model(5)
    collate = recipe.collator(model, augment=False)
    games = [random_game(5, 2, 0), random_game(9, 16, 0), random_game(7, 6, 0)]
    batch = collate(games)
    # As DataParallel scatters its keywords.
    pieces = zip(*(values.chunk(8) for values in batch.values()), strict=True)
    shares = [dict(zip(batch, piece, strict=True)) for piece in pieces]
    assert [len(share["labels"]) for share in shares] == [3] * 8
    alone = sum(len(game.moves) * model(**collate([game])).loss for game in games) / 24
    torch.testing.assert_close(sum(model(**share).loss for share in shares) / 8, alone)
