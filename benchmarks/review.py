"""How far reviews can be trusted, and how long one takes.

On the games that `unseen_games.py` writes: the share of each game's five worst mistakes that lose
3 points or more by a stronger network, how often a counted game's review ends on the recorded
winner's side, and the time of a whole `goformer review` of 250 moves.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
from common import parser

from goformer import Game, load_player, read_games, review_game

WORST, REAL_LOSS, TIMED_MOVES = 5, 3.0, 250


def reference_losses(game: Game, network: Path, cache: Path) -> np.ndarray:
    """The points that each move loses, by one look of `network` at every position."""
    known = json.loads(cache.read_text()) if cache.exists() else {}
    key = f"{game.id} {game.scoring_komi} {game.scoring_rules}"
    if key not in known:
        positions = [game.upto(count) for count in range(len(game.moves) + 1)]
        known[key] = load_player(network).evaluate(positions).black_leads.tolist()
        cache.write_text(json.dumps(known))
    return -np.diff(known[key]) * [move.color.sign for move in game.moves]


def seconds_of(command: list[str], game: Game, *flags: str) -> float:
    """After a short game, so that compiling is not counted."""
    with tempfile.TemporaryDirectory() as folder:
        for moves in 2, TIMED_MOVES:
            record, start = Path(folder, f"{moves}.sgf"), time.perf_counter()
            record.write_text(game.upto(moves).to_sgf(), encoding="utf-8")
            words = [*command, "review", str(record), "-o", f"{record}.out", *flags]
            subprocess.run(words, check=True, capture_output=True, cwd=folder)
    return time.perf_counter() - start


def main() -> None:
    options = parser(__doc__)
    options.add_argument("games", type=Path, help="an SGF collection")
    options.add_argument("--reference", type=Path, help="a network, such as KataGo's b10c128")
    options.add_argument("--judge", help="a PLAYER; by default the review's own")
    options.add_argument("--playouts", type=int)
    options.add_argument("--every", type=int, default=1, help="take only every Nth game")
    options.add_argument("--release", help="an earlier release's `goformer`, to time beside ours")
    options.add_argument("--unsmoothed", action="store_true", help="take the leads as judged")
    given = options.parse_args()
    if given.unsmoothed:
        mock.patch("goformer.review.reviewer.steadied", lambda _, seen: list(seen)).start()
    games = list(read_games(given.games))[:: given.every]

    if given.reference:
        cache = given.games.with_suffix(f".{given.reference.name}.json")
        real, by_chance, winners = [], [], []
        for game in games:
            review = review_game(game, judge=given.judge, playouts=given.playouts, progress=False)
            is_real = reference_losses(game, given.reference, cache) >= REAL_LOSS
            real += [is_real[mistake.move - 1] for mistake in review.mistakes[:WORST]]
            by_chance.append(is_real.mean())
            if game.winner and (game.result or "")[2:3].isdigit():
                winners.append(game.winner.sign * review.positions[-1].black_lead > 0)
        print(f"Worst mistakes that lose {REAL_LOSS:g} points: {sum(real)} of {len(real)}", end="")
        print(f" ({np.mean(real):.0%}); of all moves, {np.mean(by_chance):.0%}")
        print(f"Counted games that end on the winner's side: {sum(winners)} of {len(winners)}")

    if given.release:
        game = next(game for game in games if len(game.moves) >= TIMED_MOVES)
        ours, flags = [sys.executable, "-m", "goformer"], []
        flags += ["--judge", given.judge] if given.judge else []
        flags += ["--playouts", str(given.playouts)] if given.playouts else []
        theirs = seconds_of(shlex.split(given.release), game)
        print(f"{TIMED_MOVES} moves, by the release: {theirs:.1f} s")
        for title, more in ("now", []), ("now, with --json", ["--json"]):
            seconds = seconds_of(ours, game, *flags, *more)
            print(f"{TIMED_MOVES} moves, {title}: {seconds:.1f} s ({seconds / theirs:.2f} of that)")


if __name__ == "__main__":
    main()
