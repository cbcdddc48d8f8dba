"""A PLAYER against Pachi without its network, at equal time. Repeat the command to resume.

Pachi looks at its clock only ten times a second. So it is given playouts, and the player may
take as long as keeps its mean time a move down to Pachi's. With `seconds=60` it uses all of that.
Pachi finds its patterns through the variable DATA_DIR.
"""

import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import parser

from goformer import Color, Game, Player, load_player, play_game
from goformer.evaluation.ratings import wilson_interval
from goformer.players.together import random_opening


def time_moves(player: Player, times: list[float], rival: list[float] | None = None) -> None:
    choose = player.choose

    def timed(game: Game, **options: Any) -> str:
        start = time.perf_counter()
        left = max(np.mean(rival) * (len(times) + 1) - sum(times), 0.01) if rival else None
        move = choose(game, seconds=left, **options)
        times.append(time.perf_counter() - start)
        return move

    player.choose = timed  # type: ignore[method-assign]
    # A network's own batches would go round `choose`.
    player.choose_together = partial(Player.choose_together, player)  # type: ignore[method-assign]


def play(name: str, size: int, effort: str, number: int) -> dict[str, Any]:
    """The player is Black in even games. Each pair of games has one random first move."""
    start, color = Game(size=size), (Color.BLACK, Color.WHITE)[number % 2]
    start = random_opening(start, 1, np.random.default_rng(number // 2))
    command = f"gtp:pachi -d 0 -t {effort} -s {number + 1} threads=1,pondering=0"
    ours, theirs = list[float](), list[float]()
    with load_player(name, seed=number) as player, load_player(command) as pachi:
        pachi.choose(start)  # it loads its patterns
        time_moves(pachi, theirs)
        pachi.choose(start)
        player.choose(start, seconds=0.01)  # it compiles
        time_moves(player, ours, rival=theirs)
        black, white = (player, pachi)[:: color.sign]
        game = play_game(black, white, start)
    outcome = {"won": game.winner == color, "result": game.result, "sgf": game.to_sgf()}
    return outcome | {"ours": ours, "theirs": theirs}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("player")
    options.add_argument("log", type=Path)
    options.add_argument("--size", type=int, default=9)
    options.add_argument("--playouts", type=int, default=2000, help="Pachi's, for each move")
    options.add_argument("--stops-early", action="store_true", help="once its move is decided")
    options.add_argument("--games", type=int, default=200)
    given = options.parse_args()
    effort = f"{'~' if given.stops_early else '='}{given.playouts}"
    with given.log.open("a+") as log:
        log.seek(0)
        games = list(map(json.loads, log))
        for number in range(len(games), given.games):
            games.append(play(given.player, given.size, effort, number))
            print(json.dumps(games[-1]), file=log, flush=True)
    wins = sum(game["won"] for game in games)
    low, high = wilson_interval(wins, len(games))
    forfeits = sum(game["result"].endswith("+F") for game in games)
    print(f"{wins} wins of {len(games)} ({low:.0%}–{high:.0%}); {forfeits} games were forfeited")
    ours, theirs = (np.mean([t for g in games for t in g[side]]) for side in ("ours", "theirs"))
    print(f"{ours:.3f} s a move, against Pachi's {theirs:.3f} s")


if __name__ == "__main__":
    main()
