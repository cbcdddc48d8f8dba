"""How often `goformer count` gives the recorded result of counted games, beside other judges.

A record that names no rules is taken to be under Japanese rules, with no komi unless it gives one.
"""

import re
from dataclasses import replace
from pathlib import Path

from common import parser
from tqdm import tqdm

from goformer import Game, load_player, read_games
from goformer.analysis.counting import count_game
from goformer.data import split_of
from goformer.errors import EngineError
from goformer.evaluation.ratings import wilson_interval


def margin(game: Game) -> float | None:
    match = re.fullmatch(r"([BW])\+([0-9.]+)", game.result or "")
    return float(match[2]) * (1 if match[1] == "B" else -1) if match else None


def counted_games(archive: Path, split: str, count: int) -> list[Game]:
    kept = Path(f"counted-{archive.name.partition('.')[0]}-{split}-{count}.sgf")
    if not kept.exists():
        games = {
            game.id: game if game.rules else replace(game, rules="japanese", komi=game.komi or 0)  # type: ignore[arg-type]
            for game in read_games(archive, on_error=lambda rejection: None)
            if game.size == 19 and margin(game) and split_of(game.id) == split
        }
        ids = sorted(games, key=lambda id: id[::-1])
        kept.write_text("".join(games[id].to_sgf() for id in ids[:count]), encoding="utf-8")
    return list(read_games(kept))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("archive", type=Path)
    options.add_argument("judges", nargs="*", metavar="PLAYER", default=["darkforest-plus"])
    options.add_argument("--games", type=int, default=500)
    options.add_argument("--split", default="test")
    arguments = options.parse_args()
    games = counted_games(arguments.archive, arguments.split, arguments.games)
    for name in arguments.judges:
        leads = []
        with load_player(name) as judge:
            for game in tqdm(games, leave=False, disable=None):
                try:
                    leads.append(
                        (count_game(game, judge=judge).count.black_lead, margin(game) or 0)
                    )
                except EngineError as error:
                    print(f"left out: {error}")
        hits = {
            "winner": sum(found * recorded > 0 for found, recorded in leads),
            "within a point": sum(abs(found - recorded) <= 1 for found, recorded in leads),
            "exact": sum(found == recorded for found, recorded in leads),
        }
        for what, count in hits.items():
            low, high = wilson_interval(count, len(leads))
            print(
                f"{name}, {what}: {count / len(leads):.1%} of {len(leads)} ({low:.0%}–{high:.0%})"
            )


if __name__ == "__main__":
    main()
