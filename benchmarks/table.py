"""The 19×19 table in the docs, and the exam of each PLAYER given. It needs the dataset `pro`.

The published scores and games are copied from `results` beside this file, so only new rows cost
time, and neither GNU Go nor the plain GPT need be at hand.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from common import GNU_GO, parser
from strength import EVENTS

from goformer import compare_players

NETWORKS = ("plain-gpt", "goformer-19", "darkforest-19")
SEARCHES = tuple(f"{network},playouts=1000" for network in NETWORKS)
DISTILLED = ("goformer-plus@1", "darkforest-plus@1")
ROWS = (GNU_GO, "random", *NETWORKS, *DISTILLED, *SEARCHES)  # Elo counts from the first


def main() -> None:
    options = parser(__doc__)
    options.add_argument("players", nargs="*", metavar="PLAYER")
    options.add_argument("--games", type=int, default=20, help="against each level of the exam")
    options.add_argument("--afresh", action="store_true", help="copy nothing; measure every row")
    options.add_argument("--output", type=Path, default=Path("table"))
    arguments = options.parse_args()
    folder = arguments.output
    if not (arguments.afresh or folder.exists()):
        shutil.copytree(Path(__file__).with_name("results"), folder)

    matches = [(pair, games) for pair, games, size in EVENTS.values() if size == 19]
    matches = [(pair, games) for pair, games in matches if set(pair) <= set(ROWS)]
    for pair, games in matches:
        compare_players(pair, "pro", folder, games=games)
    goformer("compare", *ROWS, *arguments.players, "--data", "pro", "-o", folder, "--games", 0)
    for player in arguments.players:  # GNU Go is 0 on its ladder too
        print(f"\n{player}", flush=True)
        goformer("exam", player, "--games", arguments.games)


def goformer(*words: object) -> None:
    if status := subprocess.call([sys.executable, "-m", "goformer", *map(str, words)]):
        sys.exit(status)


if __name__ == "__main__":
    main()
