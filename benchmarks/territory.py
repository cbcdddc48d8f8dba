"""Ising territory beside playout ownership and KataGo, on the same positions."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import torch
from common import parser

from goformer import Game, load_games, predict_territory
from goformer.data_scripts.katago import KataGo
from goformer.models.ising import position_at
from goformer.players import load_playout_policy
from goformer.review.ising_territory import territory_model


def report(name: str, predict: Callable[[Game], np.ndarray], games: list[Game]) -> None:
    positions, owners = list(map(position_at, games)), np.array([game.ownership for game in games])
    predict(positions[0])
    start = time.perf_counter()
    predicted = np.array([predict(position).ravel() for position in positions])
    seconds = (time.perf_counter() - start) / len(games)
    right, owned = (predicted * owners > 0).sum(1), (owners != 0).sum(1)
    margin = 1.96 * np.std(right / owned, ddof=1) / len(games) ** 0.5
    print(f"{name}: {right.sum() / owned.sum():.1%} ± {margin:.1%} right, {1000 * seconds:.1f} ms")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("model")
    options.add_argument("dataset", help="games with ownership, none of which the model has seen")
    arguments = options.parse_args()
    torch.set_num_threads(1)
    games = list(load_games(arguments.dataset))
    size, playouts = games[0].size, load_playout_policy()
    print(f"{len(games)} positions on {size}×{size}")
    model = territory_model(size, arguments.model)
    report(arguments.model, lambda game: predict_territory(game, model).ownership, games)
    report("200 playouts", lambda game: playouts.run(game.board(), 200, seed=0).ownership, games)
    with closing(KataGo(size)) as katago:
        report("KataGo", lambda game: katago.analyze(game).ownership, games)


if __name__ == "__main__":
    main()
