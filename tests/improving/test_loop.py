import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import asdict

import psutil
import pytest
from helpers import contents, plant, run, wait_until
from transformers import TrainerCallback
from transformers.integrations import INTEGRATION_TO_CALLBACK

from goformer import Game, GoformerError, export_model, improve, load_games, load_player
from goformer.data.labels import Labels
from goformer.data.loading import read_rows
from goformer.improving import loop, steps
from goformer.models.identity import stored_identity

TINY = "num_blocks=1,hidden_size=8"
QUICK = {"games": 6, "match_games": 2, "visits": 3, "workers": 1, "progress": False}
NEW = {"sizes": [4], "config_overrides": TINY}
TRANSFORMER = "num_hidden_layers=1,hidden_size=8,num_attention_heads=1,intermediate_size=8"
TRANSFORMER += ",num_board_blocks=1,board_width=8,region_width=2,memory_radius=1,window_radius=1"


@pytest.fixture(scope="module")
def first_round(tmp_path_factory):
    folder = tmp_path_factory.mktemp("improve") / "run"
    improve("darkforest-plus", folder, rounds=1, **NEW, **QUICK)
    return folder


@pytest.fixture
def begun(first_round, tmp_path):
    return shutil.copytree(first_round, tmp_path / "run")


def scoring(monkeypatch, points):
    monkeypatch.setattr(steps, "match", lambda *_, **__: points)


def test_after_one_round_the_folder_is_a_model_with_its_games_and_its_curve(first_round, tmp_path):
    assert load_player(first_round).judge(Game(size=4)).ownership.shape == (4, 4)
    for row in read_rows(first_round / "games/round-0001"):
        assert row["ownership"] and row["result"] and Labels.from_row(row).ownership is not None
    (line,) = map(json.loads, (first_round / "rounds.jsonl").read_text().splitlines())
    assert line["core_hours"] > 0 and line["weights"] == stored_identity(first_round)
    shared = contents(export_model(first_round, tmp_path / "shared"))
    assert b"(elo.png)" in shared["README.md"] and shared["elo.png"].startswith(b"\x89PNG")
    assert not any(
        str(first_round.parent).encode() in data for data in contents(first_round).values()
    )


@pytest.mark.parametrize(("points", "is_better"), [([1] * 8, True), ([1] * 5 + [0] * 4, False)])
def test_only_a_clear_win_replaces_the_best(begun, monkeypatch, points, is_better):
    scoring(monkeypatch, points)
    first, second = improve("darkforest-plus", begun, rounds=2, **QUICK)
    assert second.promoted == is_better == (second.best_elo > first.best_elo)
    assert stored_identity(begun) == (second if is_better else first).weights != ""
    assert first.weights != second.weights


def test_it_goes_on_from_its_best_alone_and_deletes_only_its_own_old_games(begun, monkeypatch):
    for name in "games", "training":
        shutil.rmtree(begun / name)
    mine = plant(begun, "games/round-0001/notes.txt")
    logged = []

    class Logger(TrainerCallback):
        def on_log(self, args, state, control, logs, **_):
            logged.append((state.global_step, logs["best_elo"]))

    monkeypatch.setitem(INTEGRATION_TO_CALLBACK, "mine", Logger)
    rounds = improve("darkforest-plus", begun, rounds=3, window=1, report_to=["mine"], **QUICK)
    assert logged == [(each.round, each.best_elo) for each in rounds[1:]]
    assert {name.split("/")[0] for name in contents(begun / "games")} == {
        "round-0001",
        "round-0003",
    }
    assert os.listdir(begun / "training") == ["round-0003"]
    assert contents(begun).items() >= mine.items()


@pytest.mark.parametrize("stop", ["_learn", "_match", "_say"])
def test_a_broken_round_ends_as_an_unbroken_one(begun, tmp_path, monkeypatch, stop):
    scoring(monkeypatch, [1, 1])
    whole = improve(
        "darkforest-plus", shutil.copytree(begun, tmp_path / "whole"), rounds=2, **QUICK
    )
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop._Loop, stop, lambda *_: 1 / 0)
        improve("darkforest-plus", begun, rounds=2, **QUICK)
    resumed = improve("darkforest-plus", begun, rounds=2, **QUICK)
    assert resumed[-1].weights == whole[-1].weights == stored_identity(begun)


def test_a_start_that_is_not_beaten_stays_the_best(first_round, tmp_path, monkeypatch):
    scoring(monkeypatch, [0, 0])
    improve(
        "darkforest-plus", tmp_path / "run", init_from=first_round, sizes=[4], rounds=1, **QUICK
    )
    game = Game(size=4).play("B2")
    assert load_player(tmp_path / "run").suggest(game) == load_player(first_round).suggest(game)


@pytest.mark.parametrize(
    ("recipe", "overrides"), [("katago", "hidden_size=6"), ("goformer", TRANSFORMER)]
)
@pytest.mark.parametrize("taught", [False, True])
def test_it_serves_each_kind(recipe, overrides, taught, dataset, tiny_katago, tmp_path):
    teaching = {"teacher": str(tiny_katago), "dataset": dataset} if taught else {}
    options = QUICK | {"games": 2, "config_overrides": overrides, "sizes": [5 if taught else 3]}
    (done,) = improve(recipe, tmp_path / "run", rounds=1, **teaching, **options)
    assert (done.games > 4 if taught else done.games == 2) and done.steps
    assert load_player(tmp_path / "run").network_evaluator()


@pytest.mark.parametrize(
    ("recipe", "options", "cause"),
    [
        ("patterns", {}, "cannot be improved"),
        ("darkforest-plus", {"teacher": "goformer-19", "sizes": [9]}, "not on 9×9"),
        ("darkforest-plus", {"teacher": "nobody"}, "nobody"),
        ("darkforest-plus", {"dataset": "games"}, "need a teacher"),
        ("darkforest-plus", {"init_from": "patterns"}, "patterns"),
        ("darkforest-plus", {"sizes": [25]}, "25"),
        ("darkforest-plus", {"report_to": ["nowhere"]}, "nowhere"),
        ("darkforest-plus", {"config_overrides": "depth=3"}, "depth"),
        ("goformer", {"init_from": "goformer-19", "sizes": [9]}, "19×19 alone"),
    ],
)
def test_bad_input_is_refused_before_any_work(recipe, options, cause, tmp_path):
    with pytest.raises(GoformerError, match=cause):
        improve(recipe, tmp_path / "run", **options)
    assert not os.listdir(tmp_path)


def test_another_run_or_a_strangers_folder_is_refused(begun, tmp_path):
    with pytest.raises(GoformerError, match="sizes"):
        improve("darkforest-plus", begun, sizes=[5])
    mine = plant(tmp_path / "mine", "config.json")
    with pytest.raises(GoformerError, match="already exists"):
        improve("darkforest-plus", tmp_path / "mine", overwrite=True)
    assert contents(tmp_path / "mine") == mine


def test_the_command_reports_the_rounds(cli, begun):
    status, output, _ = cli(
        "improve", "darkforest-plus", "--output_dir", begun, "--rounds", 1, "--json"
    )
    assert status == 0 and json.loads(output)["rounds"] == list(
        map(asdict, loop.RunFolder(begun).rounds)
    )


@pytest.mark.slow
def test_two_ranks_share_the_work_and_go_on_after_one_is_killed(tmp_path):
    script, folder = tmp_path / "script.py", tmp_path / "run"
    script.write_text(f"""
import os, goformer
from pathlib import Path
from goformer.improving import steps
for name in "play", "learn":
    def watched(*arguments, step=getattr(steps, name), name=name):
        Path({str(tmp_path)!r}, name + os.environ["RANK"]).write_text(str(os.getpid()))
        return step(*arguments)
    watched.__module__, watched.__qualname__ = steps.__name__, name
    setattr(steps, name, watched)
goformer.improve("darkforest-plus", {str(folder)!r}, rounds=2, **{NEW | QUICK})
os.chdir({str(tmp_path)!r})
goformer.with_all_ranks(goformer.self_play, "own", games=4, size=4, engine="run", visits=3)
goformer.with_all_ranks(goformer.label_dataset, "own", "labelled", teacher="run")
""")
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu"]
    launch += ["--num_processes=2", "--main_process_ip=127.0.0.1", "--main_process_port=29631"]
    with subprocess.Popen([*launch, script], stderr=subprocess.DEVNULL) as process:
        second = tmp_path / "learn1"
        wait_until(lambda: second.exists() and second.read_text(), process)
        ranks = psutil.Process(process.pid).children()
        os.kill(int(second.read_text()), signal.SIGKILL)
    assert process.returncode and not psutil.wait_procs(ranks, timeout=30)[1]
    run(*launch, script)
    assert [each.round for each in loop.RunFolder(folder).rounds] == [1, 2]
    assert all((tmp_path / f"{name}{rank}").exists() for name in ("play", "learn") for rank in "01")
    assert list(load_games(tmp_path / "labelled")) == list(load_games(tmp_path / "own"))
