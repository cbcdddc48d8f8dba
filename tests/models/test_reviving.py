import pytest
import torch

import goformer
from goformer import DarkforestPlusFeatureExtractor, load_model
from goformer.models.darkforest_plus.reviving import revive, silent_channels


@pytest.fixture(scope="module")
def batch(demo_games):
    games = [game.upto(len(game.moves) * n // 4) for game in demo_games[:20] for n in (1, 2, 3, 4)]
    return DarkforestPlusFeatureExtractor()(games, return_tensors="pt")


def silent_counts(model, batch):
    return [int(silent.sum()) for silent, _ in silent_channels(model, batch).values()]


def test_silent_channels_wake_and_the_answers_stay(batch):
    torch.manual_seed(0)
    model = load_model("darkforest-plus@1")
    before = model(**batch)
    assert silent_counts(model, batch).count(model.config.hidden_size) == 5
    revive(model, batch)
    after = model(**batch)
    assert sum(silent_counts(model, batch)) < 10
    assert (after.logits.softmax(1) - before.logits.softmax(1)).abs().sum(1).mean() < 0.01
    assert (after.lead - before.lead).abs().mean() < 0.05


def test_training_revives_only_if_asked(batch, labelled, tmp_path):
    options = {"init_from": "darkforest-plus@1", "max_steps": 1, "max_eval_games": 0}
    for asked in False, True:
        goformer.train("darkforest-plus", labelled, tmp_path / str(asked), revive=asked, **options)
        assert (max(silent_counts(load_model(tmp_path / str(asked)), batch)) < 24) == asked
