"""What `>` does to GoFormer's predictions, and how often its raw move is legal late in a game."""

import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from common import parser

from goformer import Color, Game, evaluate, load_games, load_model, read_games
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.policy import LanguageModelPolicy
from goformer.rules import pass_index

LATE = 200
MARKED = {
    "the side to move": lambda side: side,
    "nobody": lambda side: None,
    "the other side": lambda side: side.opponent,
}


class Marking(LanguageModelPolicy):
    """Scores each side's moves with `>` on `marked`."""

    marked = "the side to move"

    @torch.inference_mode()
    def replay(self, game: Game) -> np.ndarray:
        found = np.empty((len(game.moves), pass_index(game.size) + 1))
        for side in Color:
            ids, places = encode(game, MARKED[self.marked](side))
            own = np.array([move.color == side for move in game.moves])
            logits = self._logits_at(ids, places[own] - 1)
            found[own] = self._by_index(logits)
        return found


def late_legality(policy: LanguageModelPolicy, name: str, games: list[Game]) -> Counter[bool]:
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
    arguments = options.parse_args()
    policy = Marking(load_model(arguments.model))
    for match in arguments.matches:
        games = [game for path in sorted(match.glob("games/*.sgf")) for game in read_games(path)]
        legal = late_legality(policy, arguments.model, games)
        print(f"{match}: {legal[True] / legal.total():.2%} of {legal.total():,} late moves legal")
    held_out = list(itertools.islice(load_games(arguments.dataset, "test"), 200))
    for policy.marked in MARKED:
        scores = evaluate(policy, held_out, progress=False)
        print(
            f"> on {policy.marked}: top-1 {scores['top1']:.2%}, {scores['nats_per_move']:.3f} nats"
        )


if __name__ == "__main__":
    main()
