"""How often `goformer count` gives the recorded result of counted games, beside other judges."""

import re
from pathlib import Path

import numpy as np
from common import parser
from tqdm import tqdm

from goformer import Game, Player, load_player, read_trees
from goformer.data import split_of
from goformer.errors import EngineError, RecordError
from goformer.evaluation.ratings import wilson_interval
from goformer.players.ending import final_count, is_far


def counted_records(archive: Path, split: str, count: int) -> list[str]:
    kept = Path(f"counted-{archive.name.partition('.')[0]}-{split}.sgf")
    if not kept.exists():
        records = {}
        for tree in read_trees(archive, on_error=lambda rejection: None):
            if tree.size == 19 and re.match(r"[BW]\+\d", tree.root.get("RE") or ""):
                try:
                    game = tree.game()
                except RecordError:
                    continue
                if game.margin and split_of(game.id) == split:
                    records[game.id[::-1]] = tree.to_sgf()
        kept.write_text("".join(records[key] for key in sorted(records)), encoding="utf-8")
    return [tree.to_sgf() for tree in read_trees(kept)][:count]


def leads(judge: Player, game: Game) -> tuple[float, float]:
    """Without the help of the recorded result, and with it."""
    alone = final_count(judge, game, with_result=False).count
    helped = final_count(judge, game).count if is_far(alone, game.margin) else alone
    return alone.black_lead, helped.black_lead


def report(title: str, found: np.ndarray, recorded: np.ndarray) -> None:
    error = abs(found - recorded)
    hits = {
        "winner": found * recorded > 0,
        "within a point": error <= 1,
        "exact": error == 0,
        "over 10 off": error > 10,
    }
    print(f"{title}, {len(found)} games")
    for what, hit in hits.items():
        low, high = wilson_interval(int(hit.sum()), len(hit))
        print(f"  {what}: {hit.sum()}, {hit.mean():.1%} ({low:.0%}–{high:.0%})")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("archive", type=Path)
    options.add_argument("judges", nargs="*", metavar="PLAYER", default=["darkforest-plus"])
    options.add_argument("--games", type=int, default=500)
    options.add_argument("--split", default="test")
    options.add_argument("--without-rules", action="store_true", help="remove RU first")
    arguments = options.parse_args()
    records = counted_records(arguments.archive, arguments.split, arguments.games)
    if arguments.without_rules:
        records = [re.sub(r"RU\[.*?\]", "", record) for record in records]
    for name in arguments.judges:
        rows = []
        with load_player(name) as judge:
            for game in tqdm(map(Game.from_sgf, records), leave=False, disable=None):
                try:
                    rows.append((*leads(judge, game), game.margin))
                except EngineError as error:
                    print(f"left out: {error}")
        alone, helped, recorded = np.array(rows).T
        report(f"{name} alone", alone, recorded)
        report(f"{name} with the recorded result", helped, recorded)


if __name__ == "__main__":
    main()
