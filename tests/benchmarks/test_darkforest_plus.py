import importlib
from dataclasses import replace

import pytest
import torch
from helpers import ROOT

from goformer import build_dataset, load_model, load_player
from goformer.data.loading import dataset_metadata, read_rows
from goformer.testing import check_player

TINY = {"per_device_train_batch_size": 2, "dataloader_num_workers": 0, "use_cpu": True}
TINY |= {"max_eval_games": 0}


@pytest.fixture
def script(dataset, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("goformer.data_scripts.labelling.available_cores", lambda: 1)
    for name in "pro", "kgs":
        build_dataset(dataset, name, credit=f"The {name} games.", workers=1)
    return importlib.import_module("darkforest_plus")


@pytest.mark.parametrize("name", ["CPU", "GPU"])
def test_a_preset_runs_at_a_tiny_size_and_resumes(name, script, tiny_katago, tmp_path):
    preset = getattr(script, name)
    rounds = [
        replace(
            plan,
            human=plan.human[:1] and [number],
            human_positions=2,
            endings=plan.endings[:1],
            teacher_games=plan.teacher_games and {4: (2, 2)},
            own_games=plan.own_games and {6: (2, 2)},
            ranks=1,
            training={**plan.training, "max_steps": 2} | ({} if number else {"preset": "cpu"}),
        )
        for number, plan in enumerate(preset.rounds)
    ]
    tiny = script.Preset(rounds, preset.player.replace("cuda", "cpu"), preset.training | TINY)
    student = script.distil(tiny, str(tiny_katago), str(tiny_katago))
    assert not torch.is_autocast_enabled("cpu")
    check_player(load_player(student), size=5)
    rows = list(read_rows(tmp_path / "labelled-2"))
    assert {row["size"] for row in rows} == {4, 5, 6} and all(row["label_moves"] for row in rows)
    assert "The kgs games." in dataset_metadata("labelled-2")["credits"]
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    script.distil(tiny, str(tiny_katago), str(tiny_katago))
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == written


def test_the_published_network_trains(script):
    narrow = {"config_overrides": "first_size=4,hidden_size=4", "max_steps": 2}
    config = load_model(script.published(**TINY, **narrow)).config
    assert (config.planes, config.num_hidden_layers, config.residual) == ("extended", 10, False)
