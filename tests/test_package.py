import ast
import doctest
import importlib
import json
import os
import re
import shutil
import site
import sys

import pytest
from helpers import DEMO_GAMES, MADE, ROOT, run
from huggingface_hub import ModelCard

import goformer

LAYERS = [
    "rules",
    "records",
    "data",
    "search",
    "models",
    "players",
    "evaluation",
    "hub",
    "training",
    "gtp",
    "web",
    "cli",
]
FRONTS = ("gtp", "web", "cli")
BESIDE = ("ising", "tokenizer", "data_scripts")
SOURCES = sorted(path for name in ("goformer", *BESIDE) for path in (ROOT / name).rglob("*.py"))


def parts(path):
    names = path.relative_to(ROOT).with_suffix("").parts
    return names if names[0] == "goformer" else ("goformer", *names)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_each_folder_imports_only_those_above_it():
    for path in SOURCES:
        home = parts(path)[1]
        used = {
            name.partition(".")[2].partition(".")[0]
            for name in imported(path)
            if name.startswith("goformer")
        }
        if home in ("ising", "tokenizer"):
            assert not used, path
        elif home in LAYERS:
            assert not used & set(LAYERS[LAYERS.index(home) + 1 :]), path
        assert "data_scripts" not in used or home in (*FRONTS, "data_scripts"), path


def test_records_data_and_uct_need_no_torch(tmp_path):
    commands = [
        ["--help"],
        ["convert", str(MADE / "plain.sgf")],
        ["data", "build", str(MADE), "-o", str(tmp_path / "d")],
        ["suggest", "patterns,playouts=10", "--text", "1. Dp"],
    ]
    script = f"""
import sys
from goformer.cli import app
for command in {commands}:
    assert not app(command, standalone_mode=False)
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""
    assert "White to move" in run(sys.executable, "-c", script)


def test_every_public_name_resolves():
    assert all(getattr(goformer, name).__name__ == name for name in goformer.__all__)


@pytest.mark.parametrize(
    "path", [p for p in SOURCES if ">>>" in p.read_text()], ids=lambda p: p.stem
)
def test_docstring_examples(path):
    failed, attempted = doctest.testmod(importlib.import_module(".".join(parts(path))))
    assert attempted and not failed


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "docs/hub.md", *sorted(ROOT.glob("model_cards/*.md"))],
    ids=lambda p: p.stem,
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEMO_GAMES, "games.sgf")
    examples, names = re.findall(r"(?s)```python\n(.*?)```", page.read_text()), {}
    assert examples
    for example in examples:
        exec(example, names)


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
    assert installed >= set(map(parts, SOURCES))
    assert len(list(packages.glob("goformer/web/static/*"))) == len(
        list(ROOT.glob("goformer/web/static/*"))
    )

    work.mkdir()
    for name in BESIDE:
        (work / f"{name}.py").write_text("raise ImportError('the wrong module')")
    # -S leaves out the editable install.
    paths = os.pathsep.join([str(packages), os.environ["PYTHONPATH"], *site.getsitepackages()])
    python, environment = (sys.executable, "-S"), os.environ | {"PYTHONPATH": paths}
    command = *python, "-m", "goformer", "demo", "--steps", 2, "--json"
    report = json.loads(run(*command, cwd=work, env=environment))
    (game,) = goformer.read_games(work / report["game"])
    assert game.passes >= 2 and game.result == report["result"]

    script = "import goformer.tokenizer.vocabulary as v; print(v.__file__)"
    assert run(*python, "-c", script, cwd=source, env=environment).startswith(str(source))
