"""The released networks learn from a teacher's labels."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import random_game

from goformer import (
    DarkforestCollator,
    DarkforestConfig,
    DarkforestModel,
    Game,
    GoFormerCollator,
    load_player,
    register,
    train,
)
from goformer.data.labels import Labels
from goformer.data.schema import to_row
from goformer.models.goformer.recipe import GoFormerRecipe
from goformer.training.run import recipe_class

GAME = replace(random_game(5, 14, seed=3, handicap=2), result="W+R", white="Ann")
PLAYED = [move.point for move in GAME.moves]


def labelled_row(moves, game=GAME):
    """The teacher is sure of `moves[count]`."""
    zeros = np.zeros(len(moves))
    labels = Labels(list(moves), np.eye(26)[list(moves.values())], zeros, zeros, None)
    return to_row(game) | labels.to_columns()


def language_model(model_type="goformer"):
    register()
    overrides = "hidden_size=16,num_hidden_layers=1" * (model_type != "gpt2")
    return GoFormerRecipe(model_type=model_type, config_overrides=overrides).new_model(5)


@pytest.mark.parametrize("kind", ["goformer", "darkforest"])
def test_a_teacher_of_the_played_moves_gives_their_loss_under_every_symmetry(kind):
    torch.manual_seed(0)
    model, collate = language_model(), GoFormerCollator(board_size=5)
    if kind == "darkforest":
        model, collate = DarkforestModel(DarkforestConfig()), DarkforestCollator()
    batch = collate([labelled_row(dict(enumerate(PLAYED)))] * 30 + [to_row(GAME), GAME])
    taught = model(**batch).loss
    other = model(**batch | {"teacher_probabilities": batch["teacher_probabilities"].roll(1, -1)})
    del batch["teacher_probabilities"]
    torch.testing.assert_close(taught, model(**batch).loss)
    assert abs(other.loss - taught) > 1e-3


@pytest.mark.parametrize("kind", ["goformer", "darkforest", "darkforest-plus", "katago"])
def test_a_kept_orientation_teaches_only_the_point_that_was_played(kind):
    register()
    torch.manual_seed(0)
    game = Game(size=5).play("B1")

    def targets(**options):
        recipe = recipe_class(kind)(**options)
        return recipe.collator(recipe.new_model(5), augment=True)([game] * 20)["labels"].unique(
            dim=0
        )

    recipe = recipe_class(kind)()
    as_played = recipe.collator(recipe.new_model(5), augment=False)([game])["labels"]
    assert torch.equal(targets(keep_orientation=True), as_played)
    assert len(targets()) > 4


def test_only_labelled_positions_are_learned_and_darkforest_skips_passes():
    row = labelled_row({2: 7, 5: 25, 14: 3})
    batch = GoFormerCollator(board_size=5, augment=False)([row])
    places, tokens = batch["teacher_probabilities"][0].nonzero().T
    assert places.tolist() == (batch["labels"][0] >= 0).nonzero()[[2, 5], 0].tolist()
    assert tokens.tolist() == [15 * 19 + 2, 361]
    batch = DarkforestCollator(augment=False)([row])
    assert batch["teacher_probabilities"].nonzero().tolist() == [[0, 7], [1, 3]]
    for collate in GoFormerCollator(board_size=5, player="Ann"), DarkforestCollator(player="Ann"):
        assert "teacher_probabilities" not in collate([row])


@pytest.mark.parametrize("model_type", ["gpt2", "llama"])
def test_stock_models_keep_the_played_moves(model_type):
    model, collate = language_model(model_type), GoFormerCollator(board_size=5, augment=False)
    assert model(**collate([labelled_row({2: 7})])).loss == model(**collate([GAME])).loss


@pytest.mark.parametrize("kind", ["goformer", "darkforest"])
def test_training_needs_no_flag(kind, tmp_path):
    import pyarrow as pa
    from helpers import write_dataset

    from goformer.data.labels import LABEL_COLUMNS

    games = [random_game(5, 3, seed) for seed in range(24)]
    columns = labelled_row({0: 12})
    extra = {n: pa.array([columns[n]] * len(games), t) for n, (t, _) in LABEL_COLUMNS.items()}
    data, out = write_dataset(tmp_path / "data", games, **extra), tmp_path / "out"
    small = {"config_overrides": "hidden_size=16,num_hidden_layers=2", "learning_rate": 0.03}
    train(kind, data, out, max_steps=20, max_eval_games=0, per_device_train_batch_size=4, **small)
    best = load_player(out).suggest(games[0].upto(0))[0]
    assert best.move == "C3" and best.probability > 0.5
