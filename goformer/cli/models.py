"""Commands that make, measure and share models."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

from typer import Argument, Context, Exit, Option

from goformer._support.ranks import is_first_rank
from goformer.cli.output import Json, ModelName, Output, Overwrite, print_figures, print_json


def train(
    context: Context,
    recipe: Annotated[str, Argument(help="The kind of model.")] = "--help",
    as_json: Json = False,
) -> None:
    """Train a model: `train RECIPE --dataset DIR --output_dir OUT`. Run it again to resume.

    `goformer train RECIPE --help` lists the recipe's flags and those of `TrainingArguments`.
    """
    if recipe in ("--help", "-h"):
        from goformer.models import all_kinds

        print(context.get_help())
        print("Recipes:", ", ".join(kind.name for kind in all_kinds() if kind.trains))
        raise Exit
    from goformer import training
    from goformer.training.flags import parse_flags

    options = parse_flags(recipe, context.args)
    with redirect_stdout(sys.stderr):  # Trainer prints its progress
        metrics = training.train(recipe, **options)
    if is_first_rank():
        print(f"Saved {options['output_dir']}", file=sys.stderr)
        print_figures(metrics, as_json)


def evaluate(
    model: Annotated[str, Argument(metavar="MODEL", help="A MODEL, or any PLAYER.")],
    data: Annotated[str, Argument(help="A dataset's folder or Hub id, or records.")],
    split: Annotated[str, Option(help="Which split of a dataset.")] = "test",
    player: Annotated[str | None, Option(help="Score only this player's moves.")] = None,
    max_games: Annotated[int | None, Option(min=1)] = None,
    as_json: Json = False,
) -> None:
    """Score a model or a player on held-out games."""
    from goformer import evaluation

    metrics = evaluation.evaluate(model, data, split=split, player=player, max_games=max_games)
    print_figures(metrics, as_json)


def shapes(model: ModelName, output: Output, overwrite: Overwrite = False) -> None:
    """Draw the best and the worst 3×3 shapes of a patterns model."""
    from goformer.review.pictures import save_shapes_picture

    save_shapes_picture(model, output, overwrite=overwrite)


def export(model: ModelName, output: Output) -> None:
    """Write a model with its card and code to a new folder, ready to push; or to FILE.onnx."""
    from goformer.hub.sharing import export_model

    print(export_model(model, output))


def push(
    source: Annotated[str, Argument(metavar="DIR", help="A dataset's folder, or a MODEL.")],
    repo_id: Annotated[str, Argument(help="owner/name on the Hub.")],
    private: Annotated[
        bool, Option("--private", help="Push only to a private repository.")
    ] = False,
    revision: Annotated[str | None, Option(help="The branch to push to.")] = None,
    as_json: Json = False,
) -> None:
    """Send a model or a dataset to the Hugging Face Hub."""
    from goformer.hub import sharing

    url = sharing.push(source, repo_id, private=private or None, revision=revision)
    if as_json:
        print_json({"url": url})
    else:
        print(url)
