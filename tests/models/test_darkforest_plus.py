from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import ROOT, random_game

import goformer
from goformer import (
    DarkforestPlusConfig,
    DarkforestPlusFeatureExtractor,
    DarkforestPlusModel,
    Game,
    JudgingCollator,
    load_model,
    load_player,
)
from goformer.data.labels import Labels
from goformer.data.loading import read_rows
from goformer.data.schema import from_row, to_row
from goformer.models.darkforest_plus.recipe import DarkforestPlusRecipe

TINY = "hidden_size=16,num_blocks=2"


@pytest.fixture
def model():
    torch.manual_seed(0)
    return DarkforestPlusModel(DarkforestPlusConfig(hidden_size=8, num_blocks=2)).eval()


def test_onnxruntime_and_torch_agree(model, tmp_path):
    for weights in model.parameters():  # or the biases would all be zero
        weights.data += 0.05 * torch.randn_like(weights)
    model.save_pretrained(tmp_path)
    for size in 2, 9, 19:
        games = [replace(random_game(size, 11 * n, n, irregular=0.1), komi=n) for n in range(4)]
        ours, theirs = (load_player(source).evaluate(games) for source in (tmp_path, model))
        for name, values in vars(ours).items():
            assert values == pytest.approx(getattr(theirs, name), abs=1e-3)
        assert np.array_equal(ours.black_leads > 0, ours.black_win_rates > 0.5)


def test_added_blocks_and_channels_start_silent_and_can_learn(model):
    larger = "num_blocks=5,hidden_size=24,head_size=40"
    grown = DarkforestPlusRecipe(config_overrides=larger).reshaped(model)
    games = [random_game(9, 20, seed=0)]
    assert len(grown.blocks) == 5
    before, after = (vars(load_player(each).evaluate(games)) for each in (model, grown))
    for name, values in before.items():
        assert after[name] == pytest.approx(values, abs=1e-4)
    grown(**JudgingCollator(DarkforestPlusFeatureExtractor())(games)).loss.backward()
    assert grown.head.weight.grad[:, model.config.hidden_size :].any()
    assert grown.points_out.weight.grad[:, model.config.head_size :].any()
    assert grown.board_out.weight.grad[:, 2 * model.config.head_size :].any()


@pytest.mark.parametrize("change", ["hidden_size=2", "num_blocks=1", "head_size=2"])
def test_it_cannot_shrink(model, change):
    with pytest.raises(goformer.GoformerError, match="only grow"):
        DarkforestPlusRecipe(config_overrides=change).reshaped(model)


def test_targets_turn_with_the_board_and_are_for_the_side_to_move():
    game = random_game(7, 15, seed=2)
    stones = game.board().stones
    last_move = np.eye(50)[[game.moves[-1].point]]
    labels = Labels([15], last_move, np.array([0.75]), np.array([4.0]), stones[None])
    collator, seen = JudgingCollator(DarkforestPlusFeatureExtractor()), set()
    torch.manual_seed(0)
    batch = collator([to_row(game) | labels.to_columns()] * 60)
    planes = batch["planes"]
    assert torch.equal(batch["labels"][:, :-1], planes[:, 7].flatten(1))
    assert torch.equal(batch["ownership_labels"], planes[:, 1] - planes[:, 2])
    assert set(batch["win_rate_labels"].tolist()) == {0.25}
    assert set(batch["lead_labels"].tolist()) == {-4}
    for symmetry in range(8):
        turned = collator.feature_extractor(game.transformed(symmetry), return_tensors="pt")
        same = (planes == turned["planes"]).flatten(1).all(1)
        assert (batch["shapes"][same] == turned["shapes"]).all()
        seen |= set(same.nonzero().flatten().tolist())
    assert len(seen) == 60


def test_no_positions_give_an_empty_evaluation(model):
    assert len(load_player(model).evaluate([]).black_leads) == 0


def test_sizes_share_a_batch_and_unlabelled_games_teach_only_moves(model):
    collator = JudgingCollator(DarkforestPlusFeatureExtractor(), augment=False)
    games = [random_game(5, 4, seed=0), random_game(9, 12, seed=0)]
    small, large = (model(**collator([game])).loss for game in games)
    loss = model(**collator(games)).loss
    assert loss.item() == pytest.approx((small + 3 * large).item() / 4)
    loss.backward()
    assert all(weights.grad.isfinite().all() for weights in model.parameters())
    assert not model.points_out.weight.grad[1].any() and model.points_out.weight.grad[0].any()


@pytest.mark.parametrize("kind", ["darkforest-plus", "katago"])
def test_training_learns_a_teachers_judgement(kind, labelled, tiny_katago, tmp_path):
    start = {"init_from": str(tiny_katago)} if kind == "katago" else {"config_overrides": TINY}
    goformer.train(
        kind, labelled, tmp_path, max_steps=120, learning_rate=0.02, max_eval_games=2, **start
    )
    student, errors, spreads = load_player(tmp_path), [], []
    for row in list(read_rows(labelled, "train"))[:40]:  # the few held-out games are too noisy
        labels = Labels.from_row(row)
        seen = student.evaluate([from_row(row).upto(count) for count in labels.counts])
        errors.append(np.square(seen.ownership - labels.ownership).mean())
        spreads.append(np.square(labels.ownership).mean())
    # Knowing nothing scores 1. The tiny KataGo learns more slowly.
    assert np.mean(errors) < (0.9 if kind == "katago" else 0.7) * np.mean(spreads)
    assert load_model(tmp_path).config.model_type == kind


def test_the_bundled_network_leaves_a_lost_ladder():
    lines = (ROOT / "tests/records/reports/ladder.gtp").read_text().splitlines()
    game = Game().play(*(line.split()[2] for line in lines if line.startswith("play")))
    assert load_player("darkforest-plus").choose(game) != "M12"
