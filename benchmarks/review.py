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
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from unittest import mock

import numpy as np
from common import parser, share

from goformer import Game, Review, load_player, read_games, review_game

WORST, REAL_LOSS, TIMED_MOVES = 5, 3.0, 250
loaded = lru_cache(1)(load_player)


def reference_losses(game: Game, network: Path, cache: Path, moves: Iterable[int]) -> np.ndarray:
    """The points that these moves, from 1, lose by one look of `network` before and after each."""
    known, moves = json.loads(cache.read_text()) if cache.exists() else {}, list(moves)
    leads = known.setdefault(f"{game.id} {game.scoring_komi} {game.scoring_rules}", {})
    if new := sorted({n for move in moves for n in (move - 1, move) if str(n) not in leads}):
        found = loaded(network).evaluate([game.upto(count) for count in new]).black_leads
        leads |= zip(map(str, new), found.tolist(), strict=True)
        cache.write_text(json.dumps(known))
    falls = [leads[str(move - 1)] - leads[str(move)] for move in moves]
    return np.array(falls) * [game.moves[move - 1].color.sign for move in moves]


def report(reviews: list[Review], network: Path, cache: Path, every_move: bool) -> None:
    real, overstated, by_chance, found, worst = [], [], [], [], []
    for review in reviews:
        game, moves = review.game, [mistake.move for mistake in review.mistakes[:WORST]]
        losses = reference_losses(game, network, cache, moves)
        real += (losses >= REAL_LOSS).tolist()
        claims = np.array([review.losses[move - 1] for move in moves])
        overstated += (claims > 2 * losses.clip(min=0) + REAL_LOSS).tolist()
        if every_move:
            losses = reference_losses(game, network, cache, range(1, len(game.moves) + 1))
            by_chance += (losses >= REAL_LOSS).tolist()
            found += (np.array(review.losses) >= REAL_LOSS)[losses >= REAL_LOSS].tolist()
            worst.append(any(losses.argmax() + 1 in each.moves for each in review.mistakes[:10]))
    print(f"By {network}, of the worst mistakes, {share(real)} lose {REAL_LOSS:g} points")
    print(f"  Shown as over twice their loss and {REAL_LOSS:g} points: {share(overstated)}")
    if every_move:
        print(f"  All moves that lose as much: {share(by_chance)}; found: {share(found)}")
        print(f"  Games whose worst move is in the top ten: {share(worst)}")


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
    options.add_argument("--slow-reference", type=Path, help="one for the worst mistakes alone")
    options.add_argument("--judge", help="a PLAYER; by default the review's own")
    options.add_argument("--playouts", type=int)
    options.add_argument("--every", type=int, default=1, help="take only every Nth game")
    options.add_argument("--release", help="an earlier release's `goformer`, to time beside ours")
    options.add_argument("--unsmoothed", action="store_true", help="take the leads as judged")
    given = options.parse_args()
    if given.unsmoothed:
        mock.patch("goformer.review.reviewer.steadied", lambda _, seen, *__: list(seen)).start()
    games = list(read_games(given.games))[:: given.every]

    if given.reference:
        reviews = [
            review_game(game, judge=given.judge, playouts=given.playouts, progress=False)
            for game in games
        ]
        for network in filter(None, (given.reference, given.slow_reference)):
            cache = given.games.with_suffix(f".{network.name}.leads.json")
            report(reviews, network, cache, every_move=network == given.reference)
        winners = [
            game.winner.sign * review.positions[-1].black_lead > 0
            for game, review in zip(games, reviews, strict=True)
            if game.winner and game.margin
        ]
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
