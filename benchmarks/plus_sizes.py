"""`darkforest-plus` at several sizes, from scratch, after the same CPU time on labelled games."""

import itertools
import random
from pathlib import Path

import torch
from common import parser
from equal_time import train_for

from goformer.data.loading import read_rows
from goformer.models.darkforest_plus.recipe import DarkforestPlusRecipe

HELD_OUT, BATCH = 300, 12


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset", type=Path)
    options.add_argument("--sizes", nargs="+", default=["3x32", "6x32", "6x48"])
    options.add_argument("--seconds", type=float, default=150)
    options.add_argument("--bf16", action="store_true")
    given = options.parse_args()
    rows = [row for row in read_rows(given.dataset) if row["size"] == 19]
    random.Random(0).shuffle(rows)
    for size in given.sizes:
        blocks, width = size.split("x")
        recipe = DarkforestPlusRecipe(config_overrides=f"num_blocks={blocks},hidden_size={width}")
        draws = random.Random(0)
        batches = (draws.sample(rows[HELD_OUT:], BATCH) for _ in itertools.count())
        model = train_for(recipe, batches, given.seconds, given.bf16)
        batch = recipe.collator(model, augment=False)(rows[:HELD_OUT])
        with torch.inference_mode():
            found = model(**batch)
        nats = torch.nn.functional.cross_entropy(found.logits, batch["labels"])
        error = (found.lead - batch["lead_labels"]).abs().median()
        print(f"{size}: loss {found.loss:.3f}, {nats:.3f} nats, {error:.1f} points off", flush=True)


if __name__ == "__main__":
    main()
