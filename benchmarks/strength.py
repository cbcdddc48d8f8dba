"""The matches and the tournament in the docs. Each resumes from its folder under `--output`."""

from pathlib import Path
from typing import Any

from common import GNU_GO, GNU_GO_WITH_SUPERKO, parser

from goformer import run_tournament

SOURCES = ("uniform", "handwritten", "supervised", "policy-gradient", "balancing")
PACHI = "gtp:pachi -d 0 -t ~10000 -s {seed} threads=1"
# Players, games between each pair, and board size. recipes/baselines.sh trains the rest.
EVENTS = {
    "patterns-gnugo": (["patterns,playouts=10000", GNU_GO], 40, 9),
    "prior": (["patterns,playouts=1000", "patterns,playouts=1000,prior=false"], 60, 9),
    "pachi-gnugo": ([PACHI, GNU_GO], 200, 9),
    "sources": ([f"patterns-{source},playouts=300" for source in SOURCES], 20, 9),
    "goformer-gnugo": (["goformer-19", GNU_GO], 40, 19),
    "goformer-gpt": (["goformer-19", "plain-gpt"], 100, 19),
    "goformer-darkforest": (["goformer-19", "darkforest-19"], 60, 19),
    "goformer-search": (["goformer-19,playouts=1000", "darkforest-19"], 20, 19),
    "goformer-plus-gnugo": (["goformer-plus@1", GNU_GO], 60, 19),
    "goformer-plus-darkforest": (["goformer-plus@1", "darkforest-19"], 60, 19),
    "goformer-plus-goformer": (["goformer-plus@1", "goformer-19"], 60, 19),
    "gpt-random": (["plain-gpt", "random"], 20, 19),
    "gpt-search": (["plain-gpt,playouts=1000", "plain-gpt"], 10, 19),
    "gpt-search-goformer": (["plain-gpt,playouts=1000", "goformer-19"], 10, 19),
    "plus-gnugo-9": (["darkforest-plus@1", GNU_GO_WITH_SUPERKO], 100, 9),
    "plus-gnugo": (["darkforest-plus@1", GNU_GO], 40, 19),
    "plus-darkforest": (["darkforest-plus@1", "darkforest-19"], 60, 19),
    "darkforest-gnugo": (["darkforest-19", GNU_GO], 40, 19),
    "darkforest-search": (["darkforest-19,playouts=1000", "darkforest-19"], 60, 19),
    "goformer-editions": (["goformer-plus", "goformer-plus@1"], 40, 19),
    "goformer-plus-gnugo-pro": (["goformer-plus", GNU_GO_WITH_SUPERKO], 40, 19),
    "goformer-plus-darkforest-pro": (["goformer-plus@1", "darkforest-19"], 60, 19),
}
PROFESSIONAL = {"openings": "pro", "opening_moves": 4}  # for the events that end in -pro


def main() -> None:
    options = parser(__doc__)
    options.add_argument("event", choices=EVENTS)
    options.add_argument("--games", type=int)
    options.add_argument("--workers", type=int)
    options.add_argument("--output", type=Path, default=Path())
    arguments = options.parse_args()
    players, games, size = EVENTS[arguments.event]
    folder, games = arguments.output / arguments.event, arguments.games or games
    settings: dict[str, Any] = {"games": games, "size": size, "workers": arguments.workers}
    settings |= PROFESSIONAL if arguments.event.endswith("-pro") else {}
    result = run_tournament(players, folder, **settings)
    for pair in result.pairings:
        score = f"{pair.wins} of {pair.games} ({pair.interval[0]:.0%}–{pair.interval[1]:.0%})"
        print(f"{pair.player} against {pair.opponent}: {score}")
    for row in result.standings:
        faults = f"{row.illegal_moves} illegal, {row.failures} crashes"
        print(f"{row.score.player}: Elo {row.elo:+.0f} ± {row.elo_margin:.0f}, {faults}")


if __name__ == "__main__":
    main()
