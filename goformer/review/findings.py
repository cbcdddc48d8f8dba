"""What a review finds: each position's figures, the mistakes, and a summary for each player."""

from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from goformer.players import Suggestion
from goformer.records import Game, GameTree
from goformer.review.annotation import annotate, working_copy
from goformer.review.mistakes import BANDS, Mistake, find_mistakes
from goformer.rules import Color, to_vertex
from goformer.search.proof import UNKNOWN

PHASES = {"opening": 0.0, "middle game": 0.14, "endgame": 0.42}  # in moves a point of the board


@dataclass(frozen=True)
class Ending:
    """The count of a finished game. White's points include komi.

    Attributes:
        sums: for `B` and `W`, the parts of their points, as in `Count.sums`.
        is_doubtful: whether the dead stones are the judge's, and the record speaks against them.
        doubtful: the stones on which the count may then be wrong.
    """

    result: str
    rules: str
    black_points: float
    white_points: float
    dead: tuple[str, ...]
    sums: dict[str, dict[str, float]] = field(default_factory=dict)
    is_doubtful: bool = False
    doubtful: tuple[str, ...] = ()


@dataclass(frozen=True)
class PositionReview:
    """What the judge makes of one position.

    Attributes:
        best_line: the judge's best move, and what may follow it. A finished game has only a pass.
        suggestions: the best moves of each adviser, or with none, of the judge.
        territory: Black's lead by the Ising model if that was asked for.
        black_lead: in points, komi included.
        choices: the judge's best moves. A finished game has none.
        searched: whether the figures come from a search, and not from a first look.
        ending: the count, if the game is over. The figures are then the count's.
        ownership: each point's expected owner by index, from +1 (Black) to -1 (White).
        status: in a problem, that of its group. The figures are then the fight's alone.
    """

    black_win_rate: float
    best_line: tuple[str, ...]
    suggestions: dict[str, list[Suggestion]]
    territory: float | None = None
    black_lead: float = 0.0
    choices: tuple[Suggestion, ...] = ()
    searched: bool = False
    ending: Ending | None = None
    ownership: tuple[float, ...] | None = field(default=None, repr=False)
    status: str | None = None


@dataclass(frozen=True)
class PhaseSummary:
    """How one side played in the `opening`, the `middle game`, the `endgame` or the `game`."""

    color: Color
    phase: str
    moves: int
    mean_points_lost: float
    best_moves: int  # those that were the judge's first choice
    bands: dict[str, int]  # the number of mistakes in each


@dataclass(frozen=True)
class Review:
    """`positions[n]` is the position after n moves.

    Attributes:
        judge: the name of the player whose figures these are.
        tree: the whole record, if the review was given one.
        variations: the positions off its main line, by their nodes' places in the file.
    """

    game: Game
    positions: list[PositionReview]
    judge: str = "the judge"
    tree: GameTree | None = field(default=None, compare=False, repr=False)
    variations: dict[int, PositionReview] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """Worst first."""
        return find_mistakes(self.game, self.positions, self.losses)

    @property
    def summary(self) -> list[PhaseSummary]:
        """For Black and then White: each phase in which they moved, and then the whole game."""
        losses, found = self.losses, []
        band_at = {mistake.move - 1: mistake.band for mistake in self.mistakes}
        phases = [phase_of(number, self.game.size) for number in range(1, len(losses) + 1)]
        for color in Color:
            own = [n for n in range(len(losses)) if self.game.moves[n].color == color]
            for phase in *PHASES, "game":
                if moves := [n for n in own if phase in (phases[n], "game")]:
                    mean = round(sum(losses[n] for n in moves) / len(moves), 2)
                    best = sum(self._is_best(n + 1) for n in moves)
                    counts = Counter(map(band_at.get, moves))
                    bands = {band: counts[band] for band in BANDS}
                    found.append(PhaseSummary(color, phase, len(moves), mean, best, bands))
        return found

    def to_sgf(self) -> str:
        """The whole record, with a comment on each move and the better moves as variations."""
        tree = working_copy(self.tree or self.game)
        annotate(tree, self)
        return tree.to_sgf()

    def _played(self, number: int) -> str:
        return to_vertex(self.game.moves[number - 1].point, self.game.size)

    def _is_best(self, number: int) -> bool:
        return self._played(number) == self.positions[number - 1].best_line[0]

    @cached_property
    def losses(self) -> list[float]:
        """The points that each move lost, as far as there are positions."""
        edited, losses = {edit.after for edit in self.game.edits}, []
        pairs = zip(self.game.moves, self.positions, self.positions[1:], strict=False)
        for number, (move, before, after) in enumerate(pairs, 1):
            # The step from an estimate to a count is the judge's error, unless a pass forced it.
            is_recount = after.ending and self._played(number) != "pass"
            is_unread = UNKNOWN in (before.status, after.status)
            is_blameless = is_recount or is_unread or number in edited or self._is_best(number)
            fall = move.color.sign * (before.black_lead - after.black_lead)
            if after.ending and before.ownership and after.ownership:  # it costs what is left open
                owners = zip(before.ownership, after.ownership, strict=True)
                fall = min(
                    fall, sum(max(move.color.sign * was, 0) for was, now in owners if not now)
                )
            losses.append(0.0 if is_blameless else max(0.0, round(fall, 1)))
        return losses


def phase_of(move: int, size: int) -> str:
    """Of a move's number."""
    starts = [share * size**2 for share in PHASES.values()]
    return list(PHASES)[bisect_right(starts, move - 1) - 1]
