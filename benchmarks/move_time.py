"""What GoFormer's early and late moves cost on one core, as a game goes on."""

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
    seconds: dict[int, list[float]] = {10: [], 250: [], 280: []}
    for game in [game for game in embedded if len(game.moves) > 280][:50]:
        for move, times in seconds.items():
            player.choose(game.upto(move - 3))  # its own previous move
            position, start = game.upto(move - 1), time.perf_counter()
            player.choose(position)
            times.append(time.perf_counter() - start)
    for move, times in seconds.items():
        median, mean = statistics.median(times), statistics.mean(times)
        print(f"move {move}: median {1000 * median:.1f} ms, mean {1000 * mean:.1f} ms")


if __name__ == "__main__":
    main()
