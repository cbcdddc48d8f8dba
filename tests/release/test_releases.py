"""What a release stored still opens."""

import json
import runpy
import shutil
from dataclasses import asdict
from pathlib import Path

import datasets
import pytest

import goformer
from goformer.evaluation import load_results

HERE = Path(__file__).parent
FREEZE = runpy.run_path(str(HERE / "freeze.py"))
SMALL = FREEZE["SMALL"]


def releases_with(part):
    return sorted(release.name for release in HERE.iterdir() if (release / part).exists())


@pytest.fixture(params=releases_with("expected"))
def expected(request, tmp_path, monkeypatch):
    """Works in a copy of a release's folder, and reads what that release recorded."""
    monkeypatch.chdir(shutil.copytree(HERE / request.param, tmp_path / "release"))
    return lambda name: json.loads(Path(f"expected/{name}.json").read_text())


def assert_holds(found, recorded):
    """Equal, but for rounding and for keys that were added since."""
    if isinstance(recorded, dict):
        for key, value in recorded.items():
            assert_holds(found[key], value)
    elif isinstance(recorded, list):
        for pair in zip(found, recorded, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(recorded) if isinstance(recorded, float) else recorded)


def test_the_dataset_opens_and_merges(expected):
    games = expected("dataset")
    goformer.build_dataset("dataset", "merged", workers=1, progress=False)
    for name in "dataset", "merged":
        found = {game.id: game.to_dict() for game in goformer.load_games(name)}
        assert found.keys() == games.keys()
        assert_holds(found, games)
    assert sum(datasets.load_dataset("dataset").num_rows.values()) == len(games)


@pytest.mark.parametrize("expected", releases_with("expected/labelled.json"), indirect=True)
def test_the_labels_read_the_same(expected):
    assert_holds(FREEZE["label_sums"]("labelled"), expected("labelled"))


def test_the_checkpoints_give_the_same_output(expected):
    for name, recorded in expected("checkpoints").items():
        output = FREEZE["model_output"](Path("checkpoints", name))
        assert output.tolist() == pytest.approx(recorded, rel=1e-3, abs=1e-6), name


@pytest.mark.parametrize("expected", releases_with("expected/adapters.json"), indirect=True)
def test_the_adapters_of_bundled_models_give_the_same_output(expected):
    for name, recorded in expected("adapters").items():
        output = FREEZE["adapter_output"](Path("adapters", name))
        assert output.tolist() == pytest.approx(recorded, rel=1e-3, abs=1e-6), name


def test_a_checkpoint_trains_on_with_the_dataset(expected):
    start = "checkpoints/goformer"
    goformer.train("goformer", "dataset", "tuned", init_from=start, max_steps=2, max_eval_games=1)
    before, after = (goformer.evaluate(model, "dataset") for model in (start, "tuned"))
    assert before["nats_per_move"] != after["nats_per_move"]
    assert before["nats_per_move"] == pytest.approx(after["nats_per_move"], rel=0.05)


def test_the_match_opens_and_goes_on(expected):
    assert_holds(asdict(load_results("match")), expected("match"))
    played = Path("match/results.jsonl").read_text()
    assert goformer.run_match("random", "patterns", "match", games=6, **SMALL).games == 6
    assert Path("match/results.jsonl").read_text().startswith(played)
    assert len(list(goformer.read_games("match"))) == 6


def test_the_comparison_opens_and_goes_on(expected):
    arguments = ["random", "patterns"], "dataset", "comparison"
    table = goformer.compare_players(*arguments, games=2, **SMALL)
    assert_holds(asdict(table), expected("comparison"))
    assert goformer.compare_players(*arguments, games=3, **SMALL).rows[0].games == 3
