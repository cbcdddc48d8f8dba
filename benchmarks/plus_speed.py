"""19×19 positions a second through `darkforest-plus` and back, with and without tiles."""

import timeit
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import torch
from common import parser

from goformer import DarkforestPlusFeatureExtractor, Game, load_model
from goformer.runtime.tiling import TiledConvolutions

BATCH = 96


def main() -> None:
    options = parser(__doc__)
    options.add_argument("model", nargs="?", default="darkforest-plus")
    model = load_model(options.parse_args().model)
    torch.set_num_threads(1)
    inputs = DarkforestPlusFeatureExtractor()([Game().play("Q16")] * BATCH, return_tensors="pt")

    def step(context: AbstractContextManager[Any]) -> None:
        with context:
            loss = model(**inputs, labels=torch.zeros(BATCH, dtype=torch.long)).loss
        loss.backward()

    for name, context in ("torch", nullcontext()), ("tiled", TiledConvolutions()):
        print(f"{name}: {BATCH / min(timeit.repeat(partial(step, context), number=1)):.0f}")


if __name__ == "__main__":
    main()
