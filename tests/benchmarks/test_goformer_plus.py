import importlib
from dataclasses import replace

import pytest
import torch
from helpers import ROOT, random_game

from goformer import GoFormerConfig, GoFormerForCausalLM, build_dataset, load_games, load_player
from goformer.models.goformer.encoding import encode
from goformer.players import JudgingPolicy, load_policy
from goformer.rules import pass_index

TINY = {"per_device_train_batch_size": 1, "dataloader_num_workers": 0, "use_cpu": True}
TINY |= {"positions_per_game": 2, "max_steps": 2}


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    GoFormerForCausalLM(GoFormerConfig(hidden_size=8, num_hidden_layers=2)).save_pretrained("first")
    return importlib.import_module("goformer_plus")


@pytest.mark.parametrize("name", ["CPU", "GPU"])
def test_a_preset_runs_at_a_tiny_size_and_resumes(name, script, monkeypatch, tmp_path):
    monkeypatch.setattr("practice_games.LONGEST", 0.02)
    (tmp_path / "games.sgf").write_text("".join(random_game(19, 6, n).to_sgf() for n in range(20)))
    for source in script.HUMAN:
        build_dataset("games.sgf", source, workers=1)
    preset = getattr(script, name)
    rounds = [
        replace(plan, sources=sources, ranks=1, training={**plan.training, **TINY})
        for plan, sources in ((preset.rounds[0], "pro rout"), (preset.rounds[-1], "own"))
    ]
    tiny = replace(preset, rounds=rounds, games=2, teacher="darkforest-plus")
    student = script.distil(tiny, "./first")
    assert isinstance(load_player(student).policy, JudgingPolicy)
    assert all(game.winner for game in load_games("lesson-rout-1"))
    assert not any(game.winner for game in load_games("lesson-pro-0"))
    assert any(game.winner for game in load_games("lessons-2")) == (name == "GPU")
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    script.distil(tiny, "./first")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == written


@torch.no_grad()
def test_one_cache_serves_games_that_grow_together_and_drop_out(script):
    policy, model = script.quick_policy("./first"), load_policy("./first").model
    games = [random_game(19, 8, seed) for seed in range(3)]
    for count, playing in (2, games), (3, games), (5, games[::2]), (7, games[2:]), (4, games):
        positions = [game.upto(count) for game in playing]
        ids = torch.stack([torch.from_numpy(encode(game, None).ids) for game in positions])
        expected = model(ids).logits[:, -1, : pass_index(19) + 1].softmax(1).numpy()
        assert policy.probabilities(positions) == pytest.approx(expected, abs=1e-5)
