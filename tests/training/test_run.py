import json
import multiprocessing
import os
import shutil
import socket
import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from helpers import MADE, ROOT, contents, plant, random_game, run, write_dataset
from huggingface_hub import ModelCard
from training_runs import QUICK, TINY, differs, logged

import goformer
from goformer import GoformerError, evaluate, load_model, train
from goformer.data import load_splits
from goformer.data.labels import LABEL_COLUMNS, Labels
from goformer.hub.model_card import inherited_credits
from goformer.players import load_policy
from goformer.training import UnfinishedRun


def launch(*arguments):
    """`accelerate launch` on two real CPU ranks."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    where = "--main_process_ip", "127.0.0.1", "--main_process_port", port
    launcher = sys.executable, "-m", "accelerate.commands.launch"
    return run(*launcher, "--multi_gpu", "--num_processes", 2, *where, *arguments)


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("goformer", TINY),
        ("goformer", TINY | {"model_type": "llama", "streaming": True}),
        ("goformer", {"model_type": "gpt2", "optim": "adamw_torch", "learning_rate": 1e-3}),
        ("darkforest", TINY | {"per_device_train_batch_size": 8}),
        ("patterns", {}),
        ("ising", {"method": "trainer"}),
    ],
)
def test_each_recipe_learns(dataset, tmp_path, recipe, options):
    checks = {"eval_strategy": "steps", "eval_steps": 15, "eval_on_start": True, "save_steps": 15}
    metrics = train(recipe, dataset, tmp_path, max_steps=15, **checks, **options)
    first, last = logged(tmp_path, "eval_loss")
    assert last < first - 0.3  # batch norm's statistics alone move it by 0.15
    first, last = logged(tmp_path, "eval_accuracy" if recipe == "ising" else "eval_top1")
    assert 0 <= first < last <= 1
    assert not differs(load_model(tmp_path), load_model(tmp_path / "checkpoint-15"))
    reported = {
        r.metric_type: r.metric_value
        for r in ModelCard.load(tmp_path / "README.md").data.eval_results
    }
    assert reported == pytest.approx({name: metrics[name] for name in reported}, abs=1e-4)
    assert not list(tmp_path.glob("*.bin"))


def test_a_bot_learns_one_players_moves_won_or_lost(tmp_path):
    # Ann, as White, always loses, and always answers at the opposite point.
    games = []
    for seed in range(60):
        game = goformer.Game(size=6, result="B+R", white="Ann")
        for _, point in random_game(6, 6, seed).moves:
            if game.board().legal_mask()[[point, 35 - point]].all():
                game = game.play(point, 35 - point)
        games.append(game)
    (tmp_path / "ann.sgf").write_text("".join(game.to_sgf() for game in games))
    goformer.build_dataset(tmp_path / "ann.sgf", tmp_path / "d")
    with pytest.raises(GoformerError, match="no 6×6 game of Bob"):
        train("goformer", tmp_path / "d", tmp_path / "m", player="Bob")
    train("goformer", tmp_path / "d", tmp_path / "m", player="ann", max_steps=50, **TINY)
    assert evaluate(tmp_path / "m", games, player="Ann")["top1"] > 0.8
    assert (
        evaluate(tmp_path / "m", [replace(g, black="Bob") for g in games], player="Bob")["top1"]
        < 0.2
    )


def test_a_dataset_without_held_out_games_trains_with_a_warning(cli, tmp_path):
    goformer.build_dataset(MADE / "plain.sgf", tmp_path / "d")
    command = "train", "goformer", "--dataset", tmp_path / "d", "--output_dir", tmp_path / "m"
    flags = "--init_from", "goformer-19", "--eval-strategy", "epoch", "--json"
    status, output, errors = cli(*command, *flags)
    assert (status, json.loads(output)) == (0, {}) and "no validation games" in errors
    assert differs(load_model(tmp_path / "m"), load_model("goformer-19"))
    assert "Andries Brouwer" in (tmp_path / "m/README.md").read_text()
    assert "already holds a model" in cli(*command, *flags)[2]
    assert cli(*command, *flags, "--overwrite")[0] == 0


@pytest.mark.parametrize("recipe", ["goformer", "darkforest"])
def test_a_teachers_moves_are_learned_and_not_those_played(tmp_path, recipe):
    # The games open in a corner, and the teacher would always open in the centre.
    games = [goformer.Game(size=5).play(0, second) for second in range(1, 25)]
    teacher = Labels([0], np.eye(26)[[12]], np.array([0.5]), np.array([0.0]), None).to_columns()
    columns = {
        name: pa.array([teacher[name]] * len(games), kind)
        for name, (kind, _) in LABEL_COLUMNS.items()
    }
    folder = write_dataset(tmp_path / "d", games, **columns)
    train(recipe, folder, tmp_path / "m", max_steps=25, **TINY | {"max_eval_games": 0})
    assert load_policy(tmp_path / "m").probabilities([goformer.Game(size=5)])[0, 12] > 0.8


def test_datasets_in_memory_and_on_disk_train_alike(dataset, tmp_path):
    splits, options = load_splits(dataset), {"max_steps": 2, "max_eval_games": 2}
    splits.save_to_disk(tmp_path / "saved")
    saved = contents(tmp_path / "saved")
    sources = {"folder": dataset, "memory": splits.with_format("torch"), "disk": tmp_path / "saved"}
    scores = [train("patterns", data, tmp_path / name, **options) for name, data in sources.items()]
    assert scores[0]["games"] == 2 and scores[0] == scores[1] == scores[2]
    assert contents(tmp_path / "saved") == saved
    with pytest.warns(UserWarning, match="going on without"):
        assert train("patterns", splits["train"], tmp_path / "lone", **options) == {}
    assert not differs(load_model(tmp_path / "lone"), load_model(tmp_path / "folder"))
    stream = load_splits(dataset, streaming=True)
    assert train("patterns", stream, tmp_path / "stream", **options)["games"] == 2


def test_other_games_in_memory_do_not_resume_a_run(dataset, tmp_path):
    rows, options = load_splits(dataset)["train"], {"max_steps": 2, "max_eval_games": 0}
    with pytest.raises(UnfinishedRun):
        train("patterns", rows.select(range(9)), tmp_path, max_minutes=0, **options)
    with pytest.raises(GoformerError, match=r"other settings \(dataset\)"):
        train("patterns", rows.select(range(8)), tmp_path, **options)
    train("patterns", rows.select(range(9)), tmp_path, **options)


def test_a_paused_run_refuses_other_games_or_weights_under_the_same_names(tmp_path):
    data, start, out = (tmp_path / name for name in ("data", "start", "out"))

    def make(seed, method):
        shutil.rmtree(data, ignore_errors=True)
        write_dataset(data, [random_game(5, 6, seed + number) for number in range(4)])
        train("patterns", None, start, method=method, overwrite=True)

    def go_on(**options):
        train("patterns", data, out, init_from=start, max_steps=3, max_eval_games=0, **options)

    make(0, "uniform")
    with pytest.raises(UnfinishedRun):
        go_on(max_minutes=0)
    for seed, method, name in (9, "uniform", "dataset"), (0, "handwritten", "model of --init_from"):
        make(seed, method)
        with pytest.raises(GoformerError, match=f"^the {name} changed"):
            go_on()
    make(0, "uniform")
    with pytest.raises(UnfinishedRun):
        go_on(max_minutes=0)

    job = json.loads((out / "job.json").read_text())
    del job["contents"]  # which early releases did not write
    (out / "job.json").write_text(json.dumps(job))
    go_on()


def test_nothing_that_is_shared_holds_a_local_path(dataset, tmp_path):
    start, out = tmp_path / "start", tmp_path / "out"
    train("goformer", dataset, start, max_steps=1, **TINY)
    train("goformer", dataset, out, init_from=start, max_steps=1, max_eval_games=1)
    for file in filter(Path.is_file, out.iterdir()):
        assert str(tmp_path.parent).encode() not in file.read_bytes(), file
    assert "--dataset games --output_dir out --init_from start" in (out / "README.md").read_text()


def test_a_launch_that_starts_fewer_ranks_than_asked_is_refused(dataset, tmp_path):
    from accelerate.commands.launch import launch_command_parser
    from accelerate.utils import prepare_simple_launcher_cmd_env

    def launched(count):
        flags = f"--cpu --num_processes {count} --num_machines 1 --mixed_precision no "
        flags += "--dynamo_backend no --num_cpu_threads_per_process 1 -m goformer.training"
        given = launch_command_parser().parse_args(flags.split())
        with patch.dict(os.environ, prepare_simple_launcher_cmd_env(given)[1]):
            train("patterns", dataset, tmp_path, max_steps=1, max_eval_games=0)

    with pytest.raises(GoformerError, match="--multi_gpu in place of --cpu"):
        launched(2)
    launched(1)


def test_a_killed_run_resumes(dataset, tmp_path, monkeypatch):
    recipe, context = "darkforest", multiprocessing.get_context("spawn")
    options = {"save_steps": 2, "per_device_train_batch_size": 2, "max_eval_games": 1}
    process = context.Process(
        target=train, args=(recipe, dataset, tmp_path), kwargs=options | {"max_steps": 10**4}
    )
    process.start()
    while process.is_alive() and not (tmp_path / "checkpoint-4").exists():
        time.sleep(0.002)
    process.kill()
    process.join()
    with pytest.raises(GoformerError, match="no finished model"):
        load_model(tmp_path)
    plant(tmp_path, "checkpoint-9998/.tmpRlOJAa")  # as if cut short

    from transformers import Trainer

    step, steps, saved = Trainer.training_step, [], []

    def watched(trainer, *arguments):
        if not steps:
            saved.append(load_model(tmp_path / f"checkpoint-{trainer.state.global_step}"))
            assert not differs(trainer.model, saved[0])
        steps.append(trainer.state.global_step)
        return step(trainer, *arguments)

    monkeypatch.setattr(Trainer, "training_step", watched)
    train(recipe, dataset, tmp_path, max_steps=20, **options)
    assert 2 <= steps[0] < 19 and steps[-1] == 19
    assert load_model(tmp_path).config.model_type == recipe
    assert differs(load_model(tmp_path), saved[0])


def test_two_ranks(dataset, tmp_path):
    games = list(goformer.load_games(dataset, "train"))[:65]
    uneven = write_dataset(tmp_path / "uneven", games)
    rows = pq.read_table(uneven / "data/train-00000.parquet")
    pq.write_table(rows[:60], uneven / "data/train-00000.parquet")
    pq.write_table(rows[60:], uneven / "data/train-00001.parquet")
    printed = launch(ROOT / "tests/support/two_ranks.py", dataset, tmp_path)
    first, second = (json.loads((tmp_path / f"rank-{rank}.json").read_text()) for rank in (0, 1))

    # Two passes over the stream, with a pause in the second.
    pairs = zip(first.pop("games"), second.pop("games"), strict=True)
    seen = [game for pair in pairs for game in pair]
    assert sorted(seen[:65]) == sorted(seen[65:130]) == sorted(rows["id"].to_pylist())
    assert seen[:65] != seen[65:130]

    assert first == second and len(first["resumed"]) == 6
    for name, seen in first["resumed"].items():
        assert (seen["ranks"], seen["steps"]) == (2, [0, 1])
        assert differs(load_model(tmp_path / name), load_model(tmp_path / name / "checkpoint-1"))
    assert "last good checkpoint" in first["diverged"]

    train("ising", dataset, tmp_path / "alone", max_eval_games=0)
    fits = (load_model(tmp_path / name).state_dict() for name in ("lbfgs", "alone"))
    torch.testing.assert_close(*fits, atol=0.03, rtol=0)

    assert json.loads(printed.splitlines()[-1])["moves"] > 0
    assert "launch --multi_gpu --num_processes 2" in (tmp_path / "out/README.md").read_text()
    assert len(list(tmp_path.glob("out/checkpoint-2/rng_state_*"))) == 2


def test_a_model_that_starts_from_a_checkpoint_keeps_its_credits(dataset, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    train("patterns", dataset, first, init_from="patterns", max_steps=1, **QUICK)
    train("patterns", dataset, second, init_from=first / "checkpoint-1", max_steps=1, **QUICK)
    assert set(inherited_credits(str(second))) > set(inherited_credits("patterns")) > set()


@pytest.mark.parametrize("quiet", [False, True])
def test_scoring_for_the_card_shows_its_progress(dataset, tmp_path, capsys, quiet):
    """A large network takes minutes over it, after the training's own bar is full."""
    train("patterns", dataset, tmp_path, max_steps=1, max_eval_games=1, disable_tqdm=quiet)
    assert (" games/s" in capsys.readouterr().err) != quiet
