"""KataGo-Bench-1K: how often a PLAYER's first choice is a move that a deep search listed.

FILE is `KataGO-Bench-1k-eval.jsonl` from github.com/Entarochuan/LoGos (CC BY-NC). It is a test
set, so tune nothing on it.
"""

import json
from pathlib import Path

from common import parser, share

from goformer import Game, GoformerError, load_player


def main() -> None:
    options = parser(__doc__)
    options.add_argument("file", type=Path, metavar="FILE")
    options.add_argument("players", nargs="+", metavar="PLAYER")
    given = options.parse_args()
    cases, rows = [], list(map(json.loads, given.file.read_text(encoding="utf-8").splitlines()))
    for row in rows:
        try:
            game = Game().under("chinese", 7.5).play(*row["board_moves"])
        except GoformerError as error:
            print(f"{row['id']} is left out: {error}")
        else:
            cases.append((game, {candidate["move"] for candidate in row["candidates"]}))
    for name in given.players:
        with load_player(name) as player:
            right = [player.suggest(game)[0].move in listed for game, listed in cases]
        print(f"{name}: {share(right)}")


if __name__ == "__main__":
    main()
