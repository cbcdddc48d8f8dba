"""What fine-tuning on one person's games gains on their other games."""

import tempfile
from pathlib import Path

from common import parser

from goformer import build_dataset, evaluate, load_games, train


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("player")
    options.add_argument("--games", type=int, default=200)
    arguments = options.parse_args()
    player = arguments.player
    theirs = {
        split: [
            g for g in load_games(arguments.dataset, split) if g.color_of(player) and g.size == 19
        ]
        for split in ("train", "validation", "test")
    }
    chosen = theirs["train"][:: max(1, len(theirs["train"]) // arguments.games)][: arguments.games]
    with tempfile.TemporaryDirectory() as scratch:
        records, dataset, model = (Path(scratch, name) for name in ("games.sgf", "data", "model"))
        records.write_text("".join(game.to_sgf() for game in chosen), encoding="utf-8")
        build_dataset(records, dataset)
        settings = {"num_train_epochs": 3, "max_eval_games": 0}
        train("goformer", dataset, model, init_from="goformer-19", player=player, **settings)
        for split in "validation", "test":
            for label, name in ("before", "goformer-19"), ("after", str(model)):
                print(split, label, evaluate(name, theirs[split], player=player, progress=False))


if __name__ == "__main__":
    main()
