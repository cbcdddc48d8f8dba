import shlex

import pytest
from helpers import ROOT, run
from typer.main import get_command

from goformer import bundled_models
from goformer.cli import app
from goformer.training.flags import parse_flags

RECIPES = {file.stem: file for file in sorted((ROOT / "recipes").glob("*.sh"))}


def commands(recipe):
    """The words of each command, as bash expands them. None is run."""
    script = 'goformer() { printf "%s\\0" "$@"; echo; }; source "$0" first.bin.gz second'
    return [line.split("\0")[:-1] for line in run("bash", "-c", script, recipe).splitlines()]


@pytest.mark.parametrize("name", RECIPES)
def test_each_command_is_one_that_the_program_takes(name):
    found = commands(RECIPES[name])
    assert found
    for words in found:
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        context = command.make_context(command.name, words)
        if command.name == "train":
            assert parse_flags(context.params["recipe"], context.args)["output_dir"]


@pytest.mark.parametrize("name", bundled_models())
def test_each_bundled_model_has_a_recipe_that_ends_in_it(name):
    assert f"--output_dir my-{name} " in shlex.join(commands(RECIPES[name])[-1]) + " "
