"""Whether a stronger network bears out a review's reasons, and the answers of its drills.

A reason is borne out if the reference's ownership of its stones says the same. A group that dies is
lost after the move, and better off by a quarter of the whole range after the better one. A ladder's
stones are the opponent's after its last move. An answer is sound if the reference's search finds
that it loses less than a point and a half.
"""

from collections import Counter
from pathlib import Path

import numpy as np
from common import parser

from goformer import Game, Mistake, Player, load_player, read_games, review_game
from goformer.evaluation.ratings import wilson_interval
from goformer.review.drills import find_drills
from goformer.review.judge import Judge
from goformer.rules import Color, to_index

LEAST_CHANGE, SOUND = 0.5, 1.5


def held(reference: Player, game: Game, stones: tuple[str, ...], sign: int) -> float:
    owners = np.ravel(reference.judge(game).ownership)  # type: ignore[arg-type]
    return sign * float(owners[[to_index(stone, game.size) for stone in stones]].mean())


def is_borne_out(reference: Player, game: Game, mistake: Mistake) -> bool:
    before, after = game.upto(mistake.move - 1), game.upto(mistake.move)
    owner = int(after.board().stones.flat[to_index(mistake.stones[0], game.size)])
    if mistake.reason == "ladder":
        return held(reference, game.upto(mistake.moves[-1]), mistake.stones, mistake.color.sign) < 0
    now = held(reference, after, mistake.stones, owner)
    change = held(reference, before.play(mistake.better), mistake.stones, owner) - now
    return now < 0 and change >= LEAST_CHANGE


def loss(reference: Player, game: Game, move: str, visits: int) -> float:
    def lead(after: str) -> float:
        return -reference.with_options().analyze(game.play(after), visits).lead

    best = reference.with_options(visits=visits).suggest(game)[0].move
    return 0.0 if best == move else lead(best) - lead(move)


def share(found: list[bool]) -> str:
    low, high = wilson_interval(sum(found), len(found))
    return f"{sum(found)} of {len(found)} ({low:.0%}–{high:.0%})"


def main() -> None:
    options = parser(__doc__)
    options.add_argument("games", type=Path, help="such as those of unseen_games.py")
    options.add_argument("--reference", default="katago-b10c128")
    options.add_argument("--judge", default="darkforest-plus")
    options.add_argument("--visits", type=int, default=64, help="of the reference's searches")
    options.add_argument("--drills", type=int, default=24, help="games from which to make them")
    given = options.parse_args()
    judge, reference = load_player(given.judge), load_player(given.reference)
    reasons, sound = Counter[str | None](), []
    true: dict[str | None, list[bool]] = {"dies": [], "ladder": []}
    for number, game in enumerate(read_games(given.games)):
        review = review_game(game, judge=judge, progress=False)
        reasons.update(mistake.reason for mistake in review.mistakes)
        for mistake in review.mistakes:
            if mistake.reason in true:
                true[mistake.reason].append(is_borne_out(reference, game, mistake))
        sides = ([m for m in review.mistakes if m.color == side] for side in Color)
        drills = (drill for own in sides for drill in find_drills(review, own, Judge(judge)))
        for drill in drills if number < given.drills else ():
            position = game.upto(drill.move - 1)
            sound.append(loss(reference, position, drill.attempts[0].move, given.visits) < SOUND)
    print(f"With a reason: {reasons.total() - reasons[None]} of {reasons.total()}; {dict(reasons)}")
    print("Borne out:", {reason: share(found) for reason, found in true.items()})
    print("Sound answers:", share(sound))


if __name__ == "__main__":
    main()
