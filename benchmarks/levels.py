"""The ladder of levels: each against the one below, and some against GNU Go or the exam's own."""

from pathlib import Path

from common import GNU_GO_WITH_SUPERKO, parser

from goformer import run_match
from goformer.evaluation import ladder
from goformer.players.levels import LEVELS


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--model", default="darkforest-plus")
    options.add_argument("--games", type=int, default=40)
    options.add_argument("--gnugo", type=int, nargs="*", default=[], metavar="LEVEL")
    options.add_argument(
        "--rungs", type=int, nargs="*", default=[], metavar="LEVEL", help="play the exam's"
    )
    options.add_argument("--size", type=int, default=9)
    options.add_argument("--top", type=int, default=len(LEVELS), help="the highest level")
    options.add_argument("--workers", type=int)
    given = options.parse_args()
    names = {level: f"{given.model},level={level}" for level in range(1, given.top + 1)}
    pairs = {f"{n}-{n - 1}": (names[n], names[n - 1]) for n in list(names)[1:]}
    pairs |= {f"{n}-gnugo": (names[n], GNU_GO_WITH_SUPERKO) for n in given.gnugo}
    pairs |= {f"{n}-exam": (names[n], ladder.opponent(n)) for n in given.rungs}
    for event, pair in pairs.items():
        folder = Path(f"levels-{given.size}", event)
        (won,) = run_match(
            *pair, folder, games=given.games, size=given.size, workers=given.workers
        ).pairings
        print(f"{event}: {won.wins} of {won.games} ({won.interval[0]:.0%}–{won.interval[1]:.0%})")


if __name__ == "__main__":
    main()
