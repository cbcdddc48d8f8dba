"""The `goformer` command. Each command imports what it needs when it runs, so help is quick."""

import os
import sys
import warnings

import typer

from goformer import __version__
from goformer.cli import (
    arena,
    convert,
    count,
    data,
    demo,
    exam,
    gtp,
    improve,
    judge,
    models,
    play,
    review,
    study,
    territory,
)
from goformer.cli.output import complain
from goformer.errors import GoformerError

app = typer.Typer(
    help="The game of Go in Hugging Face style: records, datasets, models and players.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
app.command()(demo.demo)
app.command()(convert.convert)
app.add_typer(data.app, name="data")
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    add_help_option=False,
)(models.train)
app.command()(improve.improve)
app.command("eval")(models.evaluate)
for _command in (
    *(play.suggest, judge.judge, count.count, gtp.gtp, review.review, play.serve),
    *(study.solve, study.study, study.diagram),
    *(arena.match, arena.tournament, arena.compare, exam.exam),
    *(territory.territory, territory.ising_study),
    *(models.shapes, models.export, models.push),
):
    app.command()(_command)


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # a bar for each tiny file is noise
    warnings.showwarning = lambda message, *_, **__: complain(message, "warning")
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="goformer")
    except GoformerError as error:
        complain(error)
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
