"""What `>` does to GoFormer's play and predictions, and how often a late raw move is legal."""

import itertools
from collections import Counter
from pathlib import Path
from typing import Any

from common import parser

from goformer import Game, Policy, evaluate, load_games, load_model, read_games, run_match
from goformer.players import load_policy

LATE = 200
MARKED = {
    "the side to move": lambda side: side,
    "nobody": lambda side: None,
    "the other side": lambda side: side.opponent,
}


def marking(model: Any, marked: str) -> Policy:
    """The model's policy, with `>` on `marked`."""
    policy: Any = load_policy(model)
    policy._marked = MARKED[marked]
    return policy


def late_legality(policy: Policy, name: str, games: list[Game]) -> Counter[bool]:
    """Whether the unmasked top move was legal, at each of `name`'s turns after move `LATE`."""
    legal: Counter[bool] = Counter()
    for game in games:
        board, tops = game.upto(0).board(), policy.replay(game).argmax(1)
        for number, (move, top) in enumerate(zip(game.moves, tops, strict=True), 1):
            if number > LATE and move.color == game.color_of(name):
                legal[bool(board.legal_mask(move.color)[top])] += 1
            board.replay([move])
    return legal


def main() -> None:
    options = parser(__doc__)
    options.add_argument("dataset")
    options.add_argument("matches", nargs="*", type=Path, help="Matches that the model played.")
    options.add_argument("--model", default="goformer-19")
    options.add_argument("--games", type=int, default=200, help="Against itself, as the loser.")
    arguments = options.parse_args()
    model = load_model(arguments.model)
    policies = {marked: marking(model, marked) for marked in MARKED}
    winner, loser = policies["the side to move"], policies["the other side"]
    for match in arguments.matches:
        games = [game for path in sorted(match.glob("games/*.sgf")) for game in read_games(path)]
        legal = late_legality(winner, arguments.model, games)
        print(f"{match}: {legal[True] / legal.total():.2%} of {legal.total():,} late moves legal")
    if arguments.games:
        folder, names = f"{Path(arguments.model).name}-marked", ("winner", "loser")
        pair = run_match(winner, loser, folder, names=names, games=arguments.games).pairings[0]
        score = f"{pair.wins} of {pair.games} ({pair.interval[0]:.0%}–{pair.interval[1]:.0%})"
        print(f"prompted as the {pair.player}, against the {pair.opponent}: {score}")
    held_out = list(itertools.islice(load_games(arguments.dataset, "test"), 200))
    for marked, policy in policies.items():
        scores = evaluate(policy, held_out, progress=False)
        print(f"> on {marked}: top-1 {scores['top1']:.2%}, {scores['nats_per_move']:.3f} nats")


if __name__ == "__main__":
    main()
