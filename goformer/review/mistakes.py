"""From the points that each move lost to mistakes with reasons. A run with one cause is one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from goformer.records import Game
from goformer.review.ladders import failing_ladder
from goformer.review.reasons import reason_for
from goformer.rules import Board, Color, to_vertex

if TYPE_CHECKING:
    from goformer.review.findings import PositionReview

# The least points lost in each band. A move that loses less than the first is no mistake.
BANDS = {"inaccuracy": 1.5, "mistake": 3.0, "big mistake": 6.0, "blunder": 12.0}
_LEAST_IN_A_RUN, _LONGEST_PAUSE = 0.5, 2  # points; moves


@dataclass(frozen=True)
class Mistake:
    """Move number `move` cost its player `points_lost`: the fall in their lead across it.

    Attributes:
        band: `inaccuracy` from 1.5 points, `mistake` from 3, `big mistake` from 6, `blunder`
            from 12.
        line: `better`, and what may follow it.
        checked: whether a search judged the positions on both sides of the move.
        reason: `dies`, `lives`, `ladder`, `captured`, `cut`, `atari`, `ko`, `sente`, `elsewhere`
            or `None`.
        explanation: the reason in a sentence, or with none, where the points went.
        stones: those that it is about.
        punishment: the opponent's best answer to `played`, and what may follow it.
        moves: `move`, and those of its player's next moves that had the same cause. `points_lost`
            is their total, less what the opponent gave back between them.
    """

    move: int
    color: Color
    played: str
    better: str
    points_lost: float
    band: str
    line: tuple[str, ...]
    checked: bool
    reason: str | None = None
    explanation: str = ""
    stones: tuple[str, ...] = ()
    punishment: tuple[str, ...] = ()
    moves: tuple[int, ...] = ()


def band_of(lost: float) -> str | None:
    return next((band for band, least in reversed(BANDS.items()) if lost >= least), None)


def find_mistakes(
    game: Game, positions: Sequence["PositionReview"], losses: Sequence[float]
) -> list[Mistake]:
    """Worst first. `losses` has a figure for each move, as far as there are positions."""
    runs: list[list[Mistake]] = []
    latest: dict[Color, list[Mistake]] = {}
    for slip in _slips(game, positions, losses):
        if (run := latest.get(slip.color)) and _goes_on(run[-1], slip):
            run.append(slip)
        else:
            latest[slip.color] = [slip]
            runs.append(latest[slip.color])
    found = filter(None, (_whole(run, losses) for run in runs))
    return sorted(found, key=lambda mistake: -mistake.points_lost)


def _slips(
    game: Game, positions: Sequence["PositionReview"], losses: Sequence[float]
) -> Iterator[Mistake]:
    """The moves that may be part of a mistake. They have no band yet."""
    in_ladders = _ladder_moves(game, positions, len(losses))
    for count, board in _boards(game, len(losses)):
        move, lost, (before, after) = game.moves[count], losses[count], positions[count : count + 2]
        if lost >= _LEAST_IN_A_RUN or count in in_ladders:
            why, line = (
                reason_for(board, move, before, after, count in in_ladders),
                before.best_line,
            )
            played, checked = to_vertex(move.point, game.size), before.searched and after.searched
            slip = Mistake(count + 1, move.color, played, line[0], lost, "", line, checked, why.key)
            yield replace(
                slip, explanation=why.sentence, stones=why.stones, punishment=why.punishment
            )


def _boards(game: Game, count: int) -> Iterator[tuple[int, Board]]:
    """The position before each of the first `count` moves. It is one board, played on."""
    starts = {0, *(edit.after for edit in game.edits)}
    for number, move in enumerate(game.moves[:count]):
        if number in starts:
            board = game.upto(number).board()
        yield number, board
        board.replay([move])


def _ladder_moves(game: Game, positions: Sequence["PositionReview"], count: int) -> set[int]:
    """Those, from 0, in each failing ladder that the judge confirms at some step of it."""
    starts: dict[int, int] = {}  # for each move in a ladder, that ladder's first
    confirmed = set()
    for number, board in _boards(game, count):
        if ladder := failing_ladder(board, move := game.moves[number]):
            starts[number] = starts.get(number - 2, number)
            if ladder.is_confirmed(move.color, positions[number + 1].ownership):
                confirmed.add(starts[number])
    return {number for number, start in starts.items() if start in confirmed}


def _goes_on(last: Mistake, slip: Mistake) -> bool:
    if slip.reason != last.reason or slip.move - last.move > _LONGEST_PAUSE:
        return False
    return bool({*slip.stones} & {*last.stones}) or (slip.reason, slip.better) == (
        "elsewhere",
        last.better,
    )


def _whole(run: list[Mistake], losses: Sequence[float]) -> Mistake | None:
    own = [slip.points_lost for slip in run]
    # If both sides keep missing one point, it is lost once. A ladder costs more with each move.
    given_back = sum(losses[run[0].move - 1 : run[-1].move]) - sum(own)
    lost = round(sum(own) if run[0].reason == "ladder" else max(*own, sum(own) - given_back), 1)
    while run and run[0].played == run[0].better:
        run = run[1:]
    if not run or not (band := band_of(lost)):
        return None
    first, moves = run[0], tuple(slip.move for slip in run)
    total = f" That is the total of {len(run)} moves, up to move {moves[-1]}." * (len(run) > 1)
    checked = all(slip.checked for slip in run)
    whole = replace(first, points_lost=lost, band=band, checked=checked, moves=moves)
    return replace(whole, explanation=first.explanation + total)
