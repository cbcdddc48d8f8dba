import doctest
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from helpers import MADE, ROOT, run
from huggingface_hub import ModelCard

import goformer
from goformer.models.identity import weights_identity

BESIDE = ("ising", "tokenizer", "data_scripts")
SOURCES = sorted(path for name in ("goformer", *BESIDE) for path in (ROOT / name).rglob("*.py"))


def parts(path):
    names = path.relative_to(ROOT).with_suffix("").parts
    return names if names[0] == "goformer" else ("goformer", *names)


def test_records_data_and_uct_need_no_torch(tmp_path):
    commands = [
        ["--help"],
        ["train", "--help"],
        ["convert", str(MADE / "plain.sgf")],
        ["data", "build", str(MADE), "-o", str(tmp_path / "d")],
        ["suggest", "patterns,playouts=10", "--text", "1. Dp"],
    ]
    script = f"""
import sys
import goformer.features.darkforest
from goformer.cli import app
for command in {commands}:
    assert not app(command, standalone_mode=False)
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""
    assert "White to move" in run(sys.executable, "-c", script)


def test_every_public_name_resolves():
    assert all(getattr(goformer, name).__name__.endswith(name) for name in goformer.__all__)


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>>" in p.read_text()], ids=lambda p: p.stem
)
def test_docstring_examples(path):
    failed, attempted = doctest.testmod(importlib.import_module(".".join(parts(path))))
    assert attempted and not failed


@pytest.mark.parametrize("name", goformer.bundled_models())
def test_bundled_checkpoints_are_small_versioned_and_have_cards(name, tmp_path):
    files = list((ROOT / "goformer/checkpoints" / name).iterdir())
    assert sum(file.stat().st_size for file in files) <= 8 * 2**20
    assert {file.suffix for file in files} == {".json", ".safetensors"}
    exported = goformer.export_model(name, tmp_path / name)
    assert json.loads((exported / "config.json").read_text())["format_version"] == 1
    card = ModelCard.load(exported / "README.md")
    assert card.data.eval_results and card.data.get("goformer")["credits"]


def test_the_wheel_runs_the_demo_beside_a_users_modules(tmp_path):
    source, packages, work = tmp_path / "source", tmp_path / "packages", tmp_path / "work"
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "runs", "*-demo*", "*.egg-info")
    )
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
    shutil.unpack_archive(next(source.glob("dist/*-py3-none-any.whl")), packages, "zip")
    installed = {
        path.relative_to(packages).with_suffix("").parts for path in packages.rglob("*.py")
    }
    assert installed == {*map(parts, SOURCES), ("goformer", "model_cards", "__init__")}
    assert len(list(packages.glob("goformer/web/static/*"))) == len(
        list(ROOT.glob("goformer/web/static/*"))
    )

    work.mkdir()
    for name in BESIDE:
        (work / f"{name}.py").write_text("raise ImportError('the wrong module')")
    # -S leaves out the editable install.
    libraries = [path for path in sys.path if path.endswith("-packages")]
    paths = os.pathsep.join([str(packages), os.environ["PYTHONPATH"], *libraries])
    python, environment = (sys.executable, "-S"), os.environ | {"PYTHONPATH": paths}
    command = *python, "-m", "goformer", "demo", "--steps", 2, "--json"
    report = json.loads(run(*command, cwd=work, env=environment))
    (game,) = goformer.read_games(work / report["game"])
    assert game.passes >= 2 and game.result == report["result"]

    program = "import goformer", "goformer.Game().play('D4')", "goformer.Game().play(3.5)"
    (work / "mine.py").write_text("\n".join(program))
    # Beside the wheel alone: it takes mypy a minute to read torch.
    venv.create(tmp_path / "bare", symlinks=True)
    (bare,) = tmp_path.glob("bare/lib/*/site-packages")
    (bare / "goformer").symlink_to(packages / "goformer")
    checker = sys.executable, "-m", "mypy", "--python-executable", tmp_path / "bare/bin/python"
    checked = subprocess.run([*checker, "mine.py"], cwd=work, capture_output=True, text=True)
    assert re.findall(r"(?m)^(\S+) error: .*\[(.*)\]$", checked.stdout) == [
        ("mine.py:3:", "arg-type")
    ]


RELEASED = {
    "darkforest-19": "be80957e",
    "darkforest-plus": "4836fdaa",
    "goformer-19": "8d0eb34c",
    "goformer-plus": "7206f1ae",
    "ising-19": "b8df58f5",
    "ising-9": "dc454153",
    "ising-stages": "de11a76f",
    "patterns": "0a09b18b",
}


def test_no_released_edition_has_changed():
    found = {
        name: weights_identity(Path(goformer.checkpoint(f"{name}@1")))[:8] for name in RELEASED
    }
    assert found == RELEASED
