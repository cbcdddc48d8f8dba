"""What GoFormer's moves 10 and 250 cost on one core, as a game goes on."""

import statistics
import time
from importlib.resources import files

import torch
from common import parser

from goformer import load_player, read_games


def main() -> None:
    options = parser(__doc__)
    options.add_argument("player", nargs="?", default="goformer-19")
    player = load_player(options.parse_args().player)
    torch.set_num_threads(1)
    embedded = read_games(str(files("goformer.data_scripts") / "demo_games.sgf"))
    seconds: dict[int, list[float]] = {10: [], 250: []}
    for game in [game for game in embedded if len(game.moves) > 260][:50]:
        for move, times in seconds.items():
            player.choose(game.upto(move - 3))  # its own previous move
            position, start = game.upto(move - 1), time.perf_counter()
            player.choose(position)
            times.append(time.perf_counter() - start)
    early, late = map(statistics.median, seconds.values())
    print(
        f"move 10: {1000 * early:.1f} ms; move 250: {1000 * late:.1f} ms; ratio {late / early:.2f}"
    )


if __name__ == "__main__":
    main()
