"""The judge and the Ising models over whole games, against a teacher's ownership."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import parser

from goformer import Game, load_model, load_player, predict_territory, read_games
from goformer.records.komi import area_komi

CLEAR = 0.5  # a point counts as owned where the teacher is this sure


def main() -> None:
    options = parser(__doc__)
    options.add_argument("games", type=Path, help="from `unseen_games.py`")
    options.add_argument("models", nargs="*", default=["judge", "ising-stages", "ising-19"])
    options.add_argument("--teacher", default="b10c128.bin.gz")
    options.add_argument("--every", type=int, default=30, help="moves between positions")
    given = options.parse_args()
    torch.set_num_threads(1)
    games = list(read_games(given.games))
    positions = [g.upto(n) for g in games for n in range(0, len(g.moves) + 1, given.every)]
    truth = load_player(given.teacher).evaluate(positions)
    assert truth.ownership is not None
    clear = np.abs(truth.ownership) >= CLEAR
    print(f"{len(games)} games, {len(positions)} positions")
    judge = load_player("darkforest-plus")
    for name in given.models:
        model: Any = None if name == "judge" else load_model(name)
        seen = [predict_territory(p, model, judge=None if model else judge) for p in positions]
        error = np.abs([each.score for each in seen] - truth.black_leads).mean()
        right = np.array([each.ownership for each in seen]) * truth.ownership > 0
        shares = f"{right.mean():.1%} of all points right, {right[clear].mean():.1%} of clear ones"
        print(f"{name}: score off by {error:.1f}, {shares}")
    for size in 9, 13, 19:
        empty, released = Game(size=size), f"ising-{size}"
        names = [None, "ising-stages", *[released] * (size != 13)]
        scores = [f"{n or 'default'} {predict_territory(empty, n).score:+.1f}" for n in names]
        print(f"Empty {size}×{size}, komi {area_komi(empty)}: {', '.join(scores)}")


if __name__ == "__main__":
    main()
