"""The whole main job, on the embedded games."""

import itertools
import sys
from contextlib import redirect_stdout
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Option

from goformer.cli.output import Json, print_board, print_json


def demo(
    output: Annotated[
        Path | None, Option("--output", "-o", help="A new folder; by default goformer-demo.")
    ] = None,
    steps: Annotated[int, Option(min=1, help="Steps of fine-tuning.")] = 40,
    as_json: Json = False,
) -> None:
    """Build a dataset, fine-tune GoFormer on it, reload it and let it play. About two minutes."""
    import datasets

    import goformer
    from goformer._support.files import refuse_existing, write_text

    names = itertools.chain(["goformer-demo"], (f"goformer-demo-{n}" for n in itertools.count(2)))
    folder = output or next(Path(name) for name in names if not Path(name).exists())
    refuse_existing(folder, False, "choose another name")
    dataset, model, record = folder / "dataset", folder / "model", folder / "game.sgf"

    datasets.disable_progress_bars()  # each would be over at once

    def announce(text: str) -> None:
        print(text, file=sys.stderr if as_json else sys.stdout, flush=True)

    announce("1. Building a dataset from 200 games that KataGo played against itself")
    games = Path(str(files("goformer.data_scripts"))) / "demo_games.sgf"
    report = goformer.build_dataset(games, dataset, credit="Self-play games of KataGo.")
    announce("   " + ", ".join(f"{count} {split}" for split, count in report.splits.items()))

    announce("2. Fine-tuning goformer-19 on them")
    before = goformer.evaluate("goformer-19", dataset, progress=False)
    with redirect_stdout(sys.stderr):
        after = goformer.train("goformer", dataset, model, init_from="goformer-19", max_steps=steps)
    announce(f"   On {after['moves']:,} held-out moves:")
    announce(f"   nats a move {before['nats_per_move']:.2f} → {after['nats_per_move']:.2f}")
    for name, key in ("top-1", "top1"), ("top-5", "top5"):
        announce(f"   {name} {before[key]:.1%} → {after[key]:.1%}")

    announce("3. Reloading it to play Black against the bundled model")
    start = goformer.Game(black="fine-tuned", white="goformer-19")
    game = goformer.play_game(
        goformer.load_player(model), goformer.load_player("goformer-19"), start
    )
    write_text(record, game.to_sgf())
    if as_json:
        paths = {"dataset": str(dataset), "model": str(model), "game": str(record)}
        print_json(paths | {"before": before, "after": after, "result": game.result})
    else:
        print_board(game)
        print(f"{game.result} after {len(game.moves)} moves. The game is in {record}.")
        print(f"Play against your model: goformer serve {model}")
