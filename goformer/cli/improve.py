"""`goformer improve`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from goformer._support.ranks import is_first_rank
from goformer.cli.output import Json, Overwrite, print_json, print_table


def _flag(name: str, help: str, **more: Any) -> Any:
    """Spelled as `goformer train` and `TrainingArguments` spell theirs, and with hyphens too."""
    return Option(*dict.fromkeys([f"--{name}", f"--{name.replace('_', '-')}"]), help=help, **more)


def improve(
    recipe: Annotated[str, Argument(help="darkforest-plus, katago or goformer.")],
    output_dir: Annotated[Path, _flag("output_dir", "The run's folder, and its best MODEL.")],
    init_from: Annotated[str | None, _flag("init_from", "A MODEL to start from.")] = None,
    teacher: Annotated[str | None, Option(help="A PLAYER that labels the positions.")] = None,
    dataset: Annotated[str | None, Option(help="Games for the teacher to label too.")] = None,
    size: Annotated[list[int] | None, Option(help="By default 9. Repeat it for several.")] = None,
    rounds: Annotated[int | None, Option(help="Stop at this many in all; by default 10.")] = None,
    max_minutes: Annotated[
        float | None, _flag("max_minutes", "Stop after about this long.")
    ] = None,
    config_overrides: Annotated[
        str | None, _flag("config_overrides", "A new network's shape: hidden_size=64,...")
    ] = None,
    games: Annotated[int | None, Option(help="Games a round.")] = None,
    match_games: Annotated[int | None, _flag("match_games", "Games a match.")] = None,
    visits: Annotated[int, Option(help="Of each search, if there is no teacher.")] = 16,
    search: Annotated[str, Option(help="gumbel or noise.")] = "gumbel",
    window: Annotated[int, Option(help="The most rounds whose games are kept.")] = 8,
    learning_rate: Annotated[float | None, _flag("learning_rate", "Of the first round.")] = None,
    report_to: Annotated[list[str] | None, _flag("report_to", "tensorboard, wandb, ...")] = None,
    seed: int = 0,
    workers: Annotated[int | None, Option(help="Processes; by default one a core.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Make a network stronger, by its own games or a teacher. Run it again to go on."""
    from goformer import improving

    done = improving.improve(
        recipe,
        output_dir,
        init_from=init_from,
        teacher=teacher,
        dataset=dataset,
        sizes=size or (),
        rounds=rounds,
        max_minutes=max_minutes,
        config_overrides=config_overrides,
        games=games,
        match_games=match_games,
        visits=visits,
        search=search,  # type: ignore[arg-type]
        window=window,
        learning_rate=learning_rate,
        report_to=report_to or (),
        seed=seed,
        workers=workers,
        overwrite=overwrite,
    )
    if not is_first_rank():
        return
    if as_json:
        print_json({"model": str(output_dir), "rounds": list(map(asdict, done))})
        return
    rows = [
        (
            r.round,
            r.games,
            f"{r.score:.0%}",
            f"{r.elo:+.0f}",
            f"{r.best_elo:+.0f}",
            f"{r.core_hours:.2f}",
        )
        for r in done
    ]
    print_table(["Round", "Games", "Score", "Elo", "Best", "Core-hours"], rows, names=0)
