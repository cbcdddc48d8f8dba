"""Games without labels neither spoil a judge nor make one."""

import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from datasets import concatenate_datasets
from helpers import RELEASE, random_game
from peft import LoraConfig, get_peft_model
from training_runs import QUICK, SMALL, time_up_at, without_waits

import goformer
from goformer import JudgingPolicy, load_model, load_player, train
from goformer.data import load_splits
from goformer.models.common.anchor import Anchor
from goformer.players import load_policy
from goformer.training import UnfinishedRun
from goformer.training.run import recipe_class

GAMES = [replace(random_game(5, 12, seed), black="Ann") for seed in range(4)]
POSITIONS = [game.upto(count) for game in GAMES for count in range(0, 12, 2)]
JUDGES = {name: SMALL[name]["config_overrides"] for name in ("darkforest-plus", "katago")}
JUDGES["goformer"] = "num_hidden_layers=1,hidden_size=16,num_board_blocks=1,board_width=8,judges=1"


@pytest.fixture(autouse=True)
def quick_runs():
    with without_waits():
        yield


def saved_judge(kind, folder):
    goformer.register()
    torch.manual_seed(0)
    model = recipe_class(kind)(config_overrides=JUDGES[kind]).new_model(5)
    model.config.judges = True
    model.save_pretrained(folder)
    return load_model(folder)


@pytest.mark.parametrize("lora", [False, True])
@pytest.mark.parametrize("kind", JUDGES)
def test_any_loop_learns_the_moves_and_keeps_the_judgement(kind, lora, tmp_path):
    start = saved_judge(kind, tmp_path)
    batch = recipe_class(kind)(player="Ann").collator(start, augment=False)(GAMES)
    before = load_policy(start).evaluate(POSITIONS)

    def drift(model):
        torch.manual_seed(0)
        learner = get_peft_model(model, LoraConfig()) if lora else model
        optimizer, losses = torch.optim.Adam(learner.parameters(), 0.01), []
        for _ in range(25):
            optimizer.zero_grad()
            losses.append(learner(**batch).loss)
            losses[-1].backward()
            optimizer.step()
        assert losses[-1] < losses[0]
        after = load_policy(model).evaluate(POSITIONS)
        points = np.abs(after.ownership - before.ownership).sum((1, 2))
        return np.mean(points + np.abs(after.black_leads - before.black_leads))

    free = deepcopy(start)
    free.anchor = None
    assert drift(start) < (0.8 if lora else 0.5) * drift(free)  # adapters move a tiny net little


def test_a_replica_of_data_parallel_is_copied_too():
    layer = torch.nn.Linear(1, 1)
    replica = layer._replicate_for_data_parallel()
    replica.weight, replica.bias = (1 * weights for weights in layer.parameters())
    replica.config = goformer.DarkforestPlusConfig()
    anchor, one = Anchor(holds=True), torch.ones(1)

    def loss():
        return anchor.loss(replica, [replica(one)] * 3, [None] * 3, lambda start: [start(one)] * 3)

    assert loss() == 0
    replica.bias += 1
    assert loss() > 1


@pytest.mark.parametrize("kind", JUDGES)
def test_heads_that_never_learned_do_not_judge(kind, dataset, labelled, tmp_path):
    options = QUICK | {"max_steps": 1}
    plain, taught = tmp_path / "plain", tmp_path / "taught"
    train(kind, dataset, plain, config_overrides=JUDGES[kind], **options)
    assert json.loads((plain / "config.json").read_text())["judges"] is False
    assert "does not judge" in (plain / "README.md").read_text()
    for source in plain, load_model(plain):
        assert not isinstance(load_policy(source), JudgingPolicy)
    by_playouts = load_player("patterns").judge(GAMES[0])
    assert load_player(plain).judge(GAMES[0]).black_lead == by_playouts.black_lead

    again = {"config_overrides": "judges=true"} if kind == "goformer" else {}
    train(kind, labelled, taught, init_from=plain, **options | again)
    assert isinstance(load_policy(taught), JudgingPolicy)
    assert "does not judge" not in (taught / "README.md").read_text()


@pytest.mark.parametrize("kind", ["darkforest-plus", "katago"])
def test_a_judge_can_give_up_judging_and_keep_its_moves(kind, dataset, tmp_path):
    start = saved_judge(kind, tmp_path / "start")
    options = QUICK | {"max_steps": 1, "learning_rate": 0.0, "config_overrides": "judges=false"}
    train(kind, dataset, tmp_path / "out", init_from=tmp_path / "start", **options)
    tuned = load_model(tmp_path / "out")
    assert tuned.config.judges is False
    torch.testing.assert_close(tuned.state_dict(), start.state_dict())


def test_a_katago_network_changes_no_other_setting(tmp_path):
    recipe = recipe_class("katago")(config_overrides="judges=false,hidden_size=64")
    with pytest.raises(goformer.GoformerError, match="only judges=false"):
        recipe.reshaped(saved_judge("katago", tmp_path))


def test_a_resumed_run_remembers_that_it_was_taught(dataset, labelled, tmp_path):
    parts = [load_splits(name)["train"].select(range(2)) for name in (labelled, dataset)]
    options = QUICK | SMALL["darkforest-plus"] | {"train_sampling_strategy": "sequential"}
    rows = concatenate_datasets(parts)
    with time_up_at(1), pytest.raises(UnfinishedRun):
        train("darkforest-plus", rows, tmp_path, **options)
    train("darkforest-plus", rows, tmp_path, **options)
    assert load_model(tmp_path).config.judges is True


def test_a_judge_from_before_the_config_said_so_is_kept_true():
    model = load_model(RELEASE.parent / "0.15.0/checkpoints/darkforest-plus")
    assert model.config.judges and model.anchor.holds
