"""Ising territory beside its baseline, playout ownership and KataGo, on the same test positions."""

import time
from collections.abc import Callable
from contextlib import closing

import numpy as np
import torch
from common import parser

from goformer import Game, evaluate, load_games, predict_territory
from goformer.data_scripts.katago import KataGo
from goformer.evaluation.territory import territory_model
from goformer.models.ising import position_at
from goformer.players import load_playout_policy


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
    for name in "model", "baseline", "dataset":
        options.add_argument(name)
    arguments = options.parse_args()
    torch.set_num_threads(1)
    games = list(load_games(arguments.dataset, "test"))
    size, playouts = games[0].size, load_playout_policy()
    print(f"{len(games)} positions on {size}×{size}")
    for name in arguments.model, arguments.baseline:
        model = territory_model(size, name)
        report(name, lambda game: predict_territory(game, model).ownership, games)  # noqa: B023
        print(f"  {evaluate(model, games, progress=False)['nats_per_point']:.4f} nats a point")
    report("200 playouts", lambda game: playouts.run(game.board(), 200, seed=0).ownership, games)
    with closing(KataGo(size)) as katago:
        report("KataGo", lambda game: katago.analyze(game).ownership, games)


if __name__ == "__main__":
    main()
