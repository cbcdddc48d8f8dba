from dataclasses import replace

import torch
from datasets import Dataset
from helpers import random_game
from training_runs import QUICK, SMALL

from goformer import (
    DarkforestCollator,
    DarkforestConfig,
    DarkforestFeatureExtractor,
    DarkforestModel,
    Game,
    checkpoint,
    load_model,
    load_player,
    train,
)
from goformer.data import to_row
from goformer.models.darkforest.recipe import DarkforestRecipe
from goformer.players import load_policy


def test_the_published_network_builds_and_learns():
    model = DarkforestModel(DarkforestConfig.from_preset("published")).train()
    assert sum(isinstance(module, torch.nn.Conv2d) for module in model.modules()) == 12
    assert round(model.num_parameters() / 1e6, 1) == 12.3
    batch = DarkforestCollator(DarkforestFeatureExtractor("extended"))([random_game(5, 9, seed=0)])
    before = model(**batch).loss
    before.backward()
    torch.optim.SGD(model.parameters(), lr=1e-4).step()
    assert model(**batch).loss < before


def test_it_plays_on_any_size_alone_and_in_search():
    model = DarkforestModel(DarkforestConfig(num_hidden_layers=2))
    low, high = (load_player(model, rank=rank).suggest(Game(size=7)) for rank in ("1d", "9d"))
    assert len(low) == 50 and low != high
    assert (
        sum(move.visits for move in load_player(model, playouts=100).suggest(Game(size=9))) == 100
    )


def test_the_bundled_network_is_shown_no_rank_that_it_never_learned():
    game, policy = Game().play("Q16", "D4"), load_policy("darkforest-19")
    kyu = replace(game, black_rank="5k", white_rank="2d")
    assert (policy.replay(kyu) == policy.replay(game)).all()
    extractor = DarkforestFeatureExtractor.from_pretrained(checkpoint("darkforest-19"))
    assert extractor(kyu)["planes"][0, 12:21].all()


def test_training_records_the_ranks_that_it_shows(tmp_path):
    game = replace(random_game(5, 4, seed=0), black_rank="5k", white_rank="3d")
    rows = Dataset.from_list([to_row(game)] * 30 + [to_row(replace(game, white_rank="8d"))])
    train("darkforest", rows, tmp_path, max_steps=1, **QUICK | SMALL["darkforest"])
    assert load_model(tmp_path).config.dan_levels == [0, 3]
    ranked = [replace(game, white_rank=rank) for rank in (None, "3d", "1d", "9k")]
    unknown, dan, low_dan, kyu = (load_policy(tmp_path).probabilities([g]) for g in ranked)
    assert (unknown == dan).all() and (low_dan == kyu).all() and (dan != kyu).any()


def test_the_bundled_network_opens_in_a_corner_and_answers_an_atari():
    player = load_player("darkforest-19")
    row, column = divmod(Game().play(player.choose(Game())).moves[0].point, 19)
    assert {min(row, 18 - row), min(column, 18 - column)} <= {2, 3}
    atari = Game().play("D4", "D5", "Q16", "C4", "E3", "E4")
    assert player.choose(atari) == "D3"


def test_a_grown_darkforest_starts_as_it_was():
    torch.manual_seed(0)
    start = DarkforestRecipe().new_model(9).eval()
    for weight in start.parameters():
        torch.nn.init.normal_(weight, std=0.2)  # as after training, no layer is silent
    recipe = DarkforestRecipe(
        config_overrides="planes=chains,num_hidden_layers=16,first_size=40,hidden_size=40,num_moves=1"
    )
    grown, game = recipe.reshaped(start).eval(), random_game(9, 30, seed=0)
    before, after = (
        model(**recipe.processor(model)(game, return_tensors="pt")).logits
        for model in (start, grown)
    )
    assert grown.num_parameters() > 1.5 * start.num_parameters() and before.std() > 0.1
    torch.testing.assert_close(after, before[:, :1], atol=1e-4, rtol=0)
