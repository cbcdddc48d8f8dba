"""Commands for territory and the Ising model."""

from pathlib import Path
from typing import Annotated

from typer import Option

from goformer._support.files import refuse_existing
from goformer.cli.judge import print_ownership
from goformer.cli.output import (
    Json,
    JudgeName,
    Komi,
    MoveNumber,
    Output,
    Overwrite,
    PgnSize,
    PgnText,
    Record,
    RulesName,
    print_assumed,
    print_json,
    read_position,
)


def territory(
    file: Record = None,
    move: MoveNumber = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A picture; a .gif animates the whole game.")
    ] = None,
    model: Annotated[str | None, Option(help="An Ising MODEL, in place of the judge.")] = None,
    endings: Annotated[int, Option(min=0, max=100, help="Also draw this many endings.")] = 0,
    temperature: float = 1.0,
    seed: Annotated[int | None, Option(min=0)] = None,
    text: PgnText = None,
    size: PgnSize = 19,
    overwrite: Overwrite = False,
    as_json: Json = False,
    judge: JudgeName = None,
    rules: RulesName = None,
    komi: Komi = None,
) -> None:
    """Predict who will own each point, and the score."""
    game = read_position(file, text, move, size).under(rules, komi)

    from goformer.review.territory import predict_territory

    if output:
        from goformer.review import pictures

        refuse_existing(output, overwrite, inputs=[file])
        pictures.check_picture(output, overwrite, animated=True)
    seen = predict_territory(
        game, model, judge=judge, temperature=temperature, endings=endings, seed=seed
    )
    if output and output.suffix.lower() == ".gif":
        pictures.save_territory_animation(
            game, output, model, judge=judge, temperature=temperature, overwrite=overwrite
        )
    elif output:
        pictures.save_territory_picture(seen, output, overwrite=overwrite)
    if as_json:
        owners = {"ownership": seen.ownership.tolist(), "endings": seen.endings.tolist()}
        print_json({"score": seen.score, "assumed": game.terms.assumed} | owners)
        return
    if not output:
        for title, board in seen.panels():
            print(f"{title.partition(':')[0]} (x is Black's, o is White's)")
            print_ownership(game, board)
            print()
    print_assumed(game)
    print(seen.title)


def ising_study(
    dataset: Annotated[str, Option(help="9×9 games with ownership, from `data selfplay`.")],
    output: Output,
    games: Annotated[int, Option(min=1, help="Training games to fit on.")] = 5535,
    chains: Annotated[int, Option(min=1, help="Gibbs chains for the physics.")] = 256,
    as_json: Json = False,
) -> None:
    """Redo the Ising study: fit with and without coupling, and draw the figures."""
    import yaml

    from goformer.training.ising_study import run_study

    results = run_study(dataset, output, games=games, chains=chains)
    if as_json:
        print_json(results)
    else:
        print(yaml.safe_dump(results, sort_keys=False, default_flow_style=None), end="")
