"""Which GoFormer learns most from a teacher: each design, from `goformer-19`, for the same time.

It needs 19×19 games that `goformer data label` has labelled at every position, and scores their
validation split.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from common import parser
from datasets import Dataset, load_dataset
from equal_time import train_for

from goformer import load_model
from goformer.data.labels import Labels
from goformer.data.schema import as_game
from goformer.models.goformer.recipe import GoFormerRecipe
from goformer.players import load_policy

DESIGNS = {
    "as it was": "",
    "no attention": "num_attention_layers=0",
    "no second look": "num_candidates=0",
    "board head": "num_candidates=0,num_board_blocks=4,judges=true",
}


def batches(rows: Dataset) -> Iterator[list[Any]]:
    for seed in itertools.count():
        games = rows.shuffle(seed)
        yield from ([games[n], games[n + 1]] for n in range(0, len(games) - 1, 2))


def likeness(model: Any, rows: Dataset) -> str:
    policy, nats, agreed = load_policy(model), [], []
    for row in rows:
        labels, chances = Labels.from_row(row), policy.replay(as_game(row))
        assert labels
        taught = labels.probabilities[: len(chances)]
        nats.append(-(taught * np.log(chances + 1e-9)).sum(1))
        agreed.append(taught.argmax(1) == chances.argmax(1))
    found = f"{np.concatenate(nats).mean():.3f} nats, {np.concatenate(agreed).mean():.1%} agreed"
    return f"{found}, in {sum(map(len, nats)):,} positions of {len(rows)} games"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("--designs", nargs="*", choices=DESIGNS, default=list(DESIGNS))
    options.add_argument("--models", nargs="+", default=[], help="Score these as they are.")
    options.add_argument("--seconds", type=float, default=600)
    arguments = options.parse_args()
    rows = load_dataset(arguments.dataset)
    for name in arguments.models:
        print(f"{name}: {likeness(name, rows['validation'])}", flush=True)
    for name in arguments.designs:
        recipe = GoFormerRecipe(config_overrides=DESIGNS[name], mark_skill=True)
        start = recipe.reshaped(load_model("goformer-19"))
        model = train_for(recipe, batches(rows["train"]), arguments.seconds, False, start, 0.002)
        print(f"{name}: {likeness(model, rows['validation'])}", flush=True)


if __name__ == "__main__":
    main()
