import os
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from helpers import random_game
from huggingface_hub.constants import HF_ASSETS_CACHE
from katago_files import write_network

from goformer import KataGoConfig, KataGoModel, load_model, load_player
from goformer.errors import ModelError
from goformer.runtime.networks import OnnxNetwork

GAMES = [random_game(9, 5 * seed, seed) for seed in range(12)]


def cached_graphs():
    return set(Path(HF_ASSETS_CACHE).glob("goformer/*.onnx"))


def test_the_graph_is_written_once_and_follows_the_file(tmp_path, monkeypatch):
    file, before = write_network(tmp_path / "net.bin", seed=101), cached_graphs()
    first = load_player(file).judge(GAMES[3])
    (cached,) = cached_graphs() - before
    with monkeypatch.context() as patch:
        patch.delattr(OnnxNetwork, "graph")
        assert load_player(file).judge(GAMES[3]) == first
    whole = cached.read_bytes()
    block = whole.index(
        max(onnx.load(cached).graph.initializer, key=lambda t: t.ByteSize()).raw_data
    )
    for damaged in whole[:100], whole[:block] + bytes(512) + whole[block + 512 :]:
        cached.write_bytes(damaged)
        assert load_player(file).judge(GAMES[3]) == first and cached.read_bytes() == whole
    assert load_player(write_network(file, seed=102)).judge(GAMES[3]) != first


@pytest.mark.parametrize("version", [8, 15], ids=["relu", "mish"])
def test_int8_is_near_float32(version, tmp_path):
    file = write_network(tmp_path / "net.bin", version)
    exact, rough = (
        load_player(file, precision=precision).evaluate(GAMES) for precision in ("float32", "int8")
    )
    assert 0 < np.abs(exact.ownership - rough.ownership).mean() < 0.1 * exact.ownership.std()
    assert np.abs(exact.probabilities - rough.probabilities).sum(axis=1).mean() < 0.1


def test_int8_is_refused_where_it_cannot_run(tiny_katago, tmp_path):
    block = {"epsilon": 1e-6, "gated_size": 4}
    KataGoModel(KataGoConfig(hidden_size=6, blocks=[block])).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="no layers that can run in int8"):
        load_player(tmp_path, precision="int8")
    with pytest.raises(ModelError, match="saved model"):
        load_player(load_model(tiny_katago), precision="int8")


def test_darkforest_gives_the_same_by_onnxruntime_and_by_torch():
    by_onnx, by_torch = load_player("darkforest-19"), load_player(load_model("darkforest-19"))
    assert by_onnx.policy.probabilities(GAMES) == pytest.approx(
        by_torch.policy.probabilities(GAMES), abs=1e-5
    )


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_threads_keep_to_the_allowed_cores_and_do_not_spin(tiny_katago, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    sessions, start = [], onnxruntime.InferenceSession
    monkeypatch.setattr(
        onnxruntime, "InferenceSession", lambda *given: sessions.append(given[1]) or start(*given)
    )
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        load_player(tiny_katago)
    finally:
        os.sched_setaffinity(0, allowed)
    assert sessions[0].intra_op_num_threads == 1
    assert sessions[0].get_session_config_entry("session.intra_op.allow_spinning") == "0"


@pytest.mark.parametrize("version", [8, 15], ids=["relu", "mish"])
def test_winograd_gives_what_onnxruntime_does(version, tmp_path):
    file = write_network(tmp_path / "net.bin", version)
    for model, size in (file, 2), (file, 9), ("darkforest-plus", 2), ("darkforest-plus", 19):
        games = [random_game(size, size * seed // 2, seed) for seed in range(5)]
        for some in games, games[:1]:
            exact, tiled = (
                vars(load_player(model, precision=precision).evaluate(some))
                for precision in ("float32", "winograd")
            )
            for name, values in exact.items():
                assert tiled[name] == pytest.approx(values, abs=2e-3 if "lead" in name else 1e-4)


def test_winograds_threads_change_nothing(monkeypatch):
    games, found = [random_game(19, 20 * seed, seed) for seed in range(7)], []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(vars(load_player("darkforest-plus").evaluate(games)))
    np.testing.assert_equal(*found)


def test_winograd_refuses_a_transformer_and_weights_that_do_not_fit(tmp_path):
    block = {"epsilon": 1e-6, "gated_size": 4}
    KataGoModel(KataGoConfig(hidden_size=6, blocks=[block])).save_pretrained(tmp_path / "tokens")
    with pytest.raises(ModelError, match="cannot run with precision=winograd"):
        load_player(tmp_path / "tokens", precision="winograd")
    model = load_model("darkforest-plus")
    model.blocks[0].second.weight.data = model.blocks[0].second.weight.data[:, :20].clone()
    model.save_pretrained(tmp_path / "cut")
    with pytest.raises(ModelError, match="damaged"):
        load_player(tmp_path / "cut").judge(GAMES[0])
