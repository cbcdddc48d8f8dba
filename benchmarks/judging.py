"""How near a PLAYER's leads lie to a reference network's, on the games of `unseen_games.py`."""

from pathlib import Path

import numpy as np
from common import parser

from goformer import Game, load_player, read_games

CLEAR_LEAD = 5


def leads(player: str, games: list[Game], every: int) -> np.ndarray:
    positions = [game.upto(n) for game in games for n in range(0, len(game.moves) + 1, every)]
    with load_player(player) as loaded:
        return loaded.evaluate(positions).black_leads


def main() -> None:
    options = parser(__doc__)
    options.add_argument("games", type=Path)
    options.add_argument("players", nargs="*", metavar="PLAYER", default=["darkforest-plus"])
    options.add_argument("--reference", default="b10c128.bin.gz")
    options.add_argument("--every", type=int, default=1, help="moves between positions")
    given = options.parse_args()
    games = list(read_games(given.games))
    kept = given.games.with_suffix(f".{Path(given.reference).name}.{given.every}.npy")
    if not kept.exists():
        np.save(kept, leads(given.reference, games, given.every))
    truth = np.load(kept)
    clear = np.abs(truth) >= CLEAR_LEAD
    print(f"{len(games)} games, {len(truth)} positions, {clear.sum()} with a clear leader")
    for name in given.players:
        found = leads(name, games, given.every)
        agreed, error = (found * truth > 0)[clear].mean(), np.median(np.abs(found - truth))
        print(f"{name}: the same leader in {agreed:.1%}, median error {error:.2f} points")
        with load_player(name) as player:
            for size in [player.board_size] if player.board_size else (9, 13, 19):
                usual, more = (
                    player.judge(Game(size=size, komi=k)).black_lead for k in (7.5, 17.5)
                )
                print(f"  empty {size}×{size}: {usual:+.1f}; ten more komi: {more - usual:+.1f}")


if __name__ == "__main__":
    main()
