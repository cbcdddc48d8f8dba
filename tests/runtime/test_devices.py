"""With stand-ins for the GPUs."""

import pytest
import torch

from goformer import load_player
from goformer._support.workers import available_cores, process_pool, worker_number
from goformer.players.workers import default_workers
from goformer.runtime import devices

KINDS = ["goformer-19", "darkforest-19", "darkforest-plus"]


@pytest.fixture
def moved(monkeypatch):
    """On a machine with three GPUs: the devices that networks are sent to."""
    sent, to = [], torch.nn.Module.to
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    stats = lambda _: {"allocated_bytes.all.allocated": len(sent)}  # noqa: E731
    monkeypatch.setattr(torch.cuda, "memory_stats", stats)

    def move(model, place):
        return sent.append(place) or model if "cuda" in str(place) else to(model, place)

    monkeypatch.setattr(torch.nn.Module, "to", move)
    return sent


@pytest.mark.parametrize("model", KINDS)
def test_every_kind_takes_a_gpu_unless_told_otherwise(moved, model):
    load_player(model, device="cpu")
    assert moved == []
    load_player(model)
    assert moved == ["cuda"]


def test_a_job_has_one_process_a_gpu_only_if_a_player_uses_one(moved, tiny_katago):
    assert default_workers(["random", str(tiny_katago)]) == 3
    assert default_workers([f"{tiny_katago},device=cuda:1"]) == 1
    assert default_workers(["patterns", f"{tiny_katago},precision=int8"]) == available_cores()


def test_workers_take_the_gpus_in_turn(moved, monkeypatch):
    with process_pool(1) as pool:
        assert pool.submit(worker_number).result() > 0 and worker_number() is None
    monkeypatch.setattr(devices, "worker_number", iter([5, 6, 7]).__next__)
    assert {devices.choose_device(None) for _ in range(3)} == {"cuda:0", "cuda:1", "cuda:2"}
