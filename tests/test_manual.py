"""The manual's Python examples run, and its commands, flags, names and links exist."""

import dataclasses
import doctest
import pkgutil
import re
import runpy
import shlex
import shutil

import pytest
from helpers import DEMO_GAMES, ROOT
from transformers import TrainingArguments
from typer.main import get_command

from goformer.cli import app
from goformer.models import registry
from goformer.training.flags import parse_flags

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("model_cards/*.md")),
]
CLI = get_command(app)


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def for_each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@for_each([page for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, tmp_path, monkeypatch, request, demo_games, tiny_katago):
    request.addfinalizer(registry._kinds.cache_clear)  # an example registers a kind
    monkeypatch.chdir(tmp_path)
    examples, names = blocks(page, "python"), {"__name__": "manual"}
    shutil.copy(DEMO_GAMES, "games.sgf")
    shutil.copy(tiny_katago, "g170-b6c96.bin.gz")
    (tmp_path / "game.sgf").write_text(demo_games[0].upto(12).to_sgf(), "utf-8")
    if '"games"' in (code := "".join(examples)) and "build_dataset" not in code:
        shutil.copytree(request.getfixturevalue("dataset"), "games")
    for example in examples:
        exec(example, names)


@for_each([page for page in PAGES if blocks(page, "pycon")])
def test_sessions_show_what_they_print(page):
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_api_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs/make_api.py"))
    assert script["PAGE"].read_text("utf-8") == script["render"](), "run docs/make_api.py"


def commands(page):
    """The words after `goformer` in each shell example, also under a launcher or in a loop."""
    for block in blocks(page, "sh"):
        for line in block.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            for place, word in enumerate(words):
                if word in ("goformer", "goformer.training"):
                    yield ["train"] * (word != "goformer") + words[place + 1 :]
                    break


def parse(words):
    """Read a command line as the command would, without running it."""
    if words[0] == "train":
        return parse_flags(words[1], [word for word in words[2:] if word != "--json"])
    command = CLI
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    return command.make_context("goformer", list(words)).params


@for_each([page for page in PAGES if any(commands(page))])
def test_shell_examples_are_commands(page):
    for words in commands(page):
        assert parse(words), words


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("review game.sgf --player patterns", "--player"),
        ("data bild games -o out", "bild"),
        ("train goformer --output_dir out --epochs 2", "--epochs"),
    ],
)
def test_a_wrong_shell_example_would_be_noticed(line, cause):
    with pytest.raises(Exception) as refusal:
        parse(line.split())
    assert cause in str(refusal.value)


def flags_of(command):
    own = {flag for each in command.params for flag in each.opts + each.secondary_opts}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


def test_flags_in_the_text_exist():
    recipes = [kind.recipe() for kind in registry.all_kinds() if kind.trains]
    fields = (dataclasses.fields(each) for each in (TrainingArguments, *recipes))
    known = flags_of(CLI) | {f"--{field.name}" for some in fields for field in some}
    for page in PAGES:
        if page.name != "benchmarks.md":  # whose flags are those of scripts
            named = re.findall(r"`(--[a-z][\w-]*)", prose(page))
            assert not {*named} - known, page.name


def test_python_names_in_the_text_exist():
    names = {name for page in PAGES for name in re.findall(r'[`"](goformer\.[\w.]+)', prose(page))}
    assert names
    for name in names:
        pkgutil.resolve_name(name)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@for_each([*PAGES, ROOT / "CHANGELOG.md"])
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
