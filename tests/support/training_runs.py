"""What the tests of training share."""

import json
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import torch

from goformer.models.goformer import GoFormerCollator
from goformer.training.output import latest_checkpoint
from goformer.training.stopping import StoppingTrainer

TINY = {"config_overrides": "num_hidden_layers=2", "max_eval_games": 3}
# A small model of each recipe that learns by Trainer's steps.
SMALL = {
    "goformer": {"config_overrides": "num_hidden_layers=1,hidden_size=16"},
    "darkforest": {"config_overrides": "num_hidden_layers=2,hidden_size=8"},
    "darkforest-plus": {"config_overrides": "num_blocks=1,hidden_size=8"},
    "katago": {"config_overrides": "hidden_size=16"},
    "patterns": {},
    "ising": {"method": "trainer"},
}
QUICK = {"per_device_train_batch_size": 2, "max_eval_games": 0, "disable_tqdm": True}


def differs(model, other):
    pairs = zip(model.parameters(), other.parameters(), strict=True)
    return not all(torch.equal(ours.cpu(), theirs.cpu()) for ours, theirs in pairs)


def last_state(folder):
    return json.loads(Path(latest_checkpoint(folder), "trainer_state.json").read_text())


def logged(folder, name):
    return [entry[name] for entry in last_state(folder)["log_history"] if name in entry]


def time_up_at(step):
    return patch.object(StoppingTrainer, "is_out_of_time", lambda t: t.state.global_step == step)


@contextmanager
def without_waits():
    """`datasets` sleeps for seconds after a pass over a stream, and each run collects garbage."""
    with (
        patch("datasets.config.SLEEP_TIME_ON_THREADS_SHUTDOWN", 0),
        patch("accelerate.utils.memory.gc"),
    ):
        yield


@contextmanager
def games_learned():
    """The ids of the games in each step that a GoFormer takes."""
    ids, collate, step = [], GoFormerCollator.__call__, StoppingTrainer.training_step

    def marked(collator, rows):
        return collate(collator, rows) | {"ids": [row["id"] for row in rows]}

    def watched(trainer, model, inputs, *arguments):
        ids.extend(inputs.pop("ids"))
        return step(trainer, model, inputs, *arguments)

    with (
        patch.object(GoFormerCollator, "__call__", marked),
        patch.object(StoppingTrainer, "training_step", watched),
    ):
        yield ids
