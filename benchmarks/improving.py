"""How strong a run of `goformer improve` on 9×9 has become, against fixed opponents."""

import json
from pathlib import Path

from common import GNU_GO_WITH_SUPERKO, parser

from goformer import run_match

# The options of the run's network, its opponent, and the number of games.
MATCHES = {
    "random": ("", "random", 200),
    "patterns": ("", "patterns", 200),
    "gnugo": (",visits=200", GNU_GO_WITH_SUPERKO, 40),
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("run", type=Path)
    options.add_argument("opponents", nargs="*", default=list(MATCHES))
    options.add_argument("--workers", type=int)
    given = options.parse_args()
    rounds = list(map(json.loads, (given.run / "rounds.jsonl").read_text().splitlines()))
    last, games = rounds[-1], sum(each["games"] for each in rounds)
    print(f"{last['round']} rounds, {games:,} games, {last['core_hours']:.2f} core-hours")
    for name in given.opponents:
        search, opponent, count = MATCHES[name]
        players = f"{given.run.resolve()}{search}", opponent
        result = run_match(
            *players,
            names=["run", name],
            games=count,
            size=9,
            workers=given.workers,
            progress=False,
        )
        score = result.standings[0].score
        low, high = score.interval
        outcome = f"{score.wins} wins and {score.draws} draws in {score.games} games"
        print(f"Against {name}: {outcome} ({low:.0%}–{high:.0%})")


if __name__ == "__main__":
    main()
