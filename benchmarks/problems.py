"""First moves of life-and-death problems, by `goformer solve` and by GNU Go, on one core.

FOLDER is a clone of github.com/sanderland/tsumego. Its three graded collections are each split in
two by the files' names. Tune on `--split validation`.
"""

import json
import os
import random
import time
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path

from common import GNU_GO, parser

from goformer import Game, GoformerError, load_player, solve
from goformer.evaluation.ratings import wilson_interval
from goformer.players import GtpPlayer
from goformer.rules import to_vertex
from goformer.search.fight import find_fight

GRADES = {"easy": "1a", "middle": "1b", "hard": "1c"}


def problems(folder: Path, grade: str, split: str, count: int) -> list[tuple[Game, set[str]]]:
    root, found = folder / "problems", []
    files = sorted(root.glob(f"{GRADES[grade]}*/*/*.json"))
    files = [f for f in files if zlib.crc32(bytes(f.relative_to(root))) % 2 == (split == "test")]
    random.Random(0).shuffle(files)
    for fields in (json.loads(file.read_text()) for file in files[: 2 * count]):
        setup = "".join(f"{side}[{']['.join(fields[side])}]" for side in ("AB", "AW"))
        with suppress(GoformerError, IndexError):  # a few are illegal, or have no answer
            texts = (f"(;SZ[{fields['SZ']}]{setup};{c}[{at}])" for c, at, *_ in fields["SOL"])
            games = list(map(Game.from_sgf, texts))
            found.append((games[0].upto(0), {to_vertex(g.moves[0].point, g.size) for g in games}))
    return found[:count]


def gnu_go_move(game: Game) -> str:
    """By its life-and-death reader on our group; or else its best move in our region."""
    fight = find_fight(game.board().stones)
    stone = to_vertex(int(fight.group.argmax()), game.size)
    with GtpPlayer(GNU_GO.removeprefix("gtp:")) as engine, suppress(GoformerError):
        engine._show(game)
        verb = "owl_defend" if fight.defender == game.turn else "owl_attack"
        if (move := engine.send(f"{verb} {stone}").upper().split()[1:]) and move != ["PASS"]:
            return move[0]
        free = (fight.region & (game.board().stones == 0)).ravel().nonzero()[0].tolist()
        points = " ".join(to_vertex(point, game.size) for point in free)
        return engine.send(f"restricted_genmove {game.turn} {points}").upper()
    return "pass"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("folder", type=Path, metavar="FOLDER")
    options.add_argument("--split", default="test")
    options.add_argument("--count", type=int, default=100, help="of each grade")
    options.add_argument("--seconds", type=float, default=5)
    options.add_argument("--judge", default="darkforest-plus")
    options.add_argument("--no-gnugo", action="store_true")
    given = options.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    judge = load_player(given.judge)
    for grade in GRADES:
        tally, longest = Counter[str](), 0.0
        for game, answers in problems(given.folder, grade, given.split, given.count):
            start = time.monotonic()
            found = solve(game, judge=judge, seconds=given.seconds)
            longest = max(longest, time.monotonic() - start) if tally else 0.0
            is_right = found.move in answers
            tally.update(all=1, ours=is_right, exact=found.exact, settled=found.is_settled)
            tally["exact and right"] += found.exact and is_right
            tally["GNU Go"] += not given.no_gnugo and gnu_go_move(game) in answers
        low, high = wilson_interval(tally["ours"], tally["all"])
        print(
            f"{grade}: {dict(tally)}; ours {low:.0%}–{high:.0%}; at most {longest:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
