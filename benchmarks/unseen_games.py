"""The 19×19 games on which judging and reviews are measured, as one SGF collection.

Half are amateurs', a quarter professionals', and a quarter weak bots'. It needs the datasets `kgs`
and `pro`. The test split gives the published figures; tune on `--split validation`.
"""

import argparse
import itertools
from pathlib import Path

import numpy as np

from goformer import Game, load_games, load_player, play_game
from goformer.players.together import random_opening

BOTS = ("darkforest-19,top_k=3", "patterns,playouts=100", "darkforest-19,temperature=1")


def unseen_games(split: str, count: int = 24) -> list[Game]:
    games = []
    for dataset, share in ("kgs", 2), ("pro", 4):
        whole = [g for g in load_games(dataset, split) if g.size == 19 and len(g.moves) >= 150]
        games += sorted(whole, key=lambda game: game.id[::-1])[: count // share]
    rng = np.random.default_rng(len(split))
    for black, white in itertools.islice(
        itertools.cycle(itertools.permutations(BOTS, 2)), count // 4
    ):
        start = Game(black=black, white=white)
        start = random_opening(start, 1, rng)
        first, second = (load_player(bot, seed=int(rng.integers(2**31))) for bot in (black, white))
        games.append(play_game(first, second, start))
    return games


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--split", default="test")
    options.add_argument("--count", type=int, default=24)
    given = options.parse_args()
    games = unseen_games(given.split, given.count)
    Path(f"unseen-{given.split}.sgf").write_text("".join(game.to_sgf() for game in games))


if __name__ == "__main__":
    main()
