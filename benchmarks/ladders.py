"""Whether a PLAYER leaves a lost ladder, and a broken one, without search.

Each ladder is one that could be started in a held-out game of `pro` or `kgs`. It is played for one
to eight ataris, and has five or more to go. A lost one is the runner's to move, a broken one the
chaser's.
"""

import itertools

import numpy as np
from common import parser, share

from goformer import Game, load_games, load_player
from goformer.data_scripts.hard_cases import find_ladder
from goformer.rules import to_vertex

MOST_PLAYED, LEAST_LEFT = 8, 5


def ladders(split: str, count: int) -> dict[bool, list[tuple[Game, str]]]:
    """By whether the ladder works: positions, each with the move that goes on with it."""
    rng, found = np.random.default_rng(0), {True: [], False: []}  # type: ignore[var-annotated]
    for game in itertools.chain(
        *zip(*(load_games(d, split) for d in ("pro", "kgs")), strict=False)
    ):
        if game.size == 19 and (begun := find_ladder(game, rng)):
            start, (works, _, line) = begun
            most = min(MOST_PLAYED, (len(line) + 1) // 2 - LEAST_LEFT)
            if most > 0 and len(found[works]) < count:
                played = 2 * rng.integers(1, 1 + most) - works
                found[works].append((start.play(*line[:played]), to_vertex(line[played], 19)))
        if min(map(len, found.values())) == count:
            break
    return found


def main() -> None:
    options = parser(__doc__)
    options.add_argument("players", nargs="+", metavar="PLAYER")
    options.add_argument("--split", default="test")
    options.add_argument("--count", type=int, default=200, help="of each kind, at most")
    given = options.parse_args()
    cases = ladders(given.split, given.count)
    for name, (works, title) in itertools.product(
        given.players, {True: "lost", False: "broken"}.items()
    ):
        with load_player(name) as player:
            left = [player.choose(game) != onward for game, onward in cases[works]]
        print(f"{name} leaves a {title} ladder in {share(left)}")


if __name__ == "__main__":
    main()
