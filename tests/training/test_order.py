import itertools

import pytest
from datasets import Dataset
from helpers import random_game, write_dataset
from training_runs import QUICK, SMALL, differs, games_learned, last_state, time_up_at

from goformer import GoFormerCollator, load_games, load_model, train
from goformer.data import load_splits, to_row
from goformer.training import UnfinishedRun
from goformer.training.order import SeededCollator, StreamBatches


@pytest.mark.parametrize(("ranks", "batch"), [(1, 4), (3, 2), (8, 3)])
def test_ranks_share_each_pass_and_resume_anywhere(ranks, batch, monkeypatch):
    monkeypatch.setattr("goformer.training.order._READ_AT_ONCE", 5)
    rows = Dataset.from_dict({"n": range(13)}).to_iterable_dataset(num_shards=2)

    def share(rank, skipped, steps):
        batches = StreamBatches(rows, batch, 0, rank, ranks, skipped)
        return [row["n"] for each in itertools.islice(batches, steps) for row in each]

    steps = 1 + 3 * 13 // (ranks * batch)
    shares = [share(rank, 0, steps) for rank in range(ranks)]
    seen = [n for turn in zip(*shares, strict=True) for n in turn]
    passes = [tuple(seen[start : start + 13]) for start in (0, 13, 26)]
    assert len(set(passes)) == 3 and all(sorted(each) == list(range(13)) for each in passes)
    assert share(ranks - 1, steps - 1, 1) == shares[-1][-batch:]


@pytest.mark.parametrize(
    "options",
    [{"streaming": True}, {"train_sampling_strategy": "random"}, {"data_seed": 1}],
    ids=["stream", "random", "by length"],
)
def test_a_run_resumed_in_its_second_pass_keeps_its_order(dataset, tmp_path, options):
    rows = load_splits(dataset)["train"].select(range(12))
    options = options | QUICK | SMALL["goformer"]
    options |= {"max_steps": 6, "gradient_accumulation_steps": 2}
    with games_learned() as whole:
        train("goformer", rows, tmp_path / "whole", **options)
    with games_learned() as resumed:
        with time_up_at(4), pytest.raises(UnfinishedRun):
            train("goformer", rows, tmp_path / "resumed", **options)
        train("goformer", rows, tmp_path / "resumed", **options)
    assert resumed == whole and sorted(whole[:12]) == sorted(whole[12:]) == sorted(rows["id"])
    assert not differs(load_model(tmp_path / "whole"), load_model(tmp_path / "resumed"))


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("darkforest", SMALL["darkforest"] | {"dataloader_num_workers": 1}),
        ("darkforest-plus", {"init_from": "darkforest-plus"}),
        ("goformer", SMALL["goformer"] | {"neftune_noise_alpha": 5}),
        ("patterns", {"method": "policy_gradient", "playouts": 4}),
    ],
)
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(dataset, tmp_path, recipe, options):
    rows, options = load_splits(dataset)["train"].select(range(6)), options | QUICK
    train(recipe, rows, tmp_path / "whole", max_steps=5, **options)
    for step in 2, 3:  # within an epoch, and at its end
        with time_up_at(step), pytest.raises(UnfinishedRun):
            train(recipe, rows, tmp_path / "resumed", max_steps=5, **options)
    train(recipe, rows, tmp_path / "resumed", max_steps=5, **options)
    assert not differs(load_model(tmp_path / "whole"), load_model(tmp_path / "resumed"))


def test_each_epoch_turns_the_same_games_anew():
    collate = SeededCollator(GoFormerCollator(board_size=5), seed=0, has_workers=False)
    rows = [to_row(random_game(5, 6, seed)) for seed in range(8)]
    first = collate(rows)["input_ids"]
    assert collate(rows)["input_ids"].equal(first)
    collate.epoch += 1
    assert not collate(rows)["input_ids"].equal(first)


def test_a_streamed_epoch_is_one_pass_of_the_games_that_are_used(tmp_path):
    games = [random_game(5 if seed < 8 else 4 + 2 * (seed % 2), 6, seed) for seed in range(19)]
    folder = write_dataset(tmp_path / "data", games)
    used = [game.id for game in load_games(folder, "train") if game.size == 5]
    options = QUICK | SMALL["goformer"] | {"per_device_train_batch_size": 1, "streaming": True}
    with games_learned() as ids:
        train("goformer", folder, tmp_path / "model", **options)
    assert sorted(ids) == sorted(used) and last_state(tmp_path / "model")["global_step"] == len(
        used
    )
