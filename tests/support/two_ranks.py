"""Everything that needs two ranks, in one launch. Each rank reports what it saw."""

import json
import re
import runpy
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from helpers import ROOT
from torch import distributed
from training_runs import QUICK, SMALL, games_learned, time_up_at, without_waits
from transformers import Trainer

import goformer
from goformer.training import UnfinishedRun

RUNS = {name: (name, options) for name, options in SMALL.items() if name != "katago"}
RUNS["balancing"] = "patterns", {"method": "balancing", "playouts": 32, "target_playouts": 0}


def train(recipe, dataset, folder, **options):
    with suppress(UnfinishedRun):
        goformer.train(recipe, dataset, folder, **QUICK | options, use_cpu=True)


def resumed(recipe, dataset, folder, options):
    """Only the second rank's time is ever up."""
    step, seen = Trainer.training_step, {"steps": []}

    def watched(trainer, *arguments):
        seen["steps"].append(trainer.state.global_step)
        seen["weights"] = sum(float(p.detach().double().sum()) for p in trainer.model.parameters())
        seen["ranks"] = trainer.args.world_size
        return step(trainer, *arguments)

    minutes = 0 if distributed.get_rank() else 1000
    options = options | {"max_steps": 2, "max_minutes": minutes, "max_eval_games": 1}
    with patch.object(Trainer, "training_step", watched):
        for _ in range(2):
            train(recipe, dataset, folder, eval_strategy="steps", **options)
    return seen


def two_passes(dataset, folder):
    options = SMALL["goformer"] | {
        "streaming": True,
        "per_device_train_batch_size": 11,
        "max_steps": 6,
    }
    with games_learned() as ids, time_up_at(4):
        for _ in range(2):
            train("goformer", dataset, folder, **options)
    return ids


def divergence(dataset, folder):
    try:
        train("patterns", dataset, folder, learning_rate=1e30, max_steps=5, save_steps=1)
    except goformer.GoformerError as error:
        return str(error)


def documented_command(dataset, folder):
    """The flags of the command for eight GPUs, at a tiny size, paused once."""
    page = (ROOT / "docs/training.md").read_text().replace("\\\n", "")
    flags = shlex.split(re.search(r"--num_processes 8 -m goformer.training (.*)", page)[1])
    flags += ["--dataset", dataset, "--output_dir", str(folder), "--use_cpu", "--json"]
    flags += shlex.split(
        "--max_steps 2 --max_minutes 0 --max_eval_games 1 --dataloader_num_workers 1 "
        "--per_device_train_batch_size 2 "
        "--config_overrides num_hidden_layers=1,hidden_size=16 --report_to none"
    )
    for status in 75, 0:
        sys.argv[1:] = flags
        try:
            runpy.run_module("goformer.training", run_name="__main__")
        except SystemExit as stop:
            assert (stop.code or 0) == status


def main(dataset, folder):
    with time_up_at(3):
        for _ in range(2):
            train("ising", dataset, folder / "lbfgs")
    report = {
        "resumed": {
            name: resumed(recipe, dataset, folder / name, options)
            for name, (recipe, options) in RUNS.items()
        },
        "games": two_passes(folder / "uneven", folder / "stream"),
        "diverged": divergence(dataset, folder / "diverged"),
    }
    (folder / f"rank-{distributed.get_rank()}.json").write_text(json.dumps(report))
    documented_command(dataset, folder / "out")


if __name__ == "__main__":
    with without_waits():
        main(sys.argv[1], Path(sys.argv[2]))
