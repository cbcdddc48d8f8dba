"""Life and death: a group's status, the move that decides it, and why other moves fail."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

import numpy as np

from goformer.errors import GoformerError, IllegalMoveError
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.records import Game
from goformer.review.judge import Proceed
from goformer.rules import Color, pass_index, to_index, to_vertex
from goformer.search import SearchResult
from goformer.search.fight import Fight, fight_at, find_fight, has_loose_wall, is_problem, widened
from goformer.search.local import LocalSearch, cropped
from goformer.search.proof import ALIVE, DEAD, KO, SEKI, UNKNOWN, OutOfTime, Prover
from goformer.search.proved_lines import LONGEST_LINE, ProvedPosition

_FIRST_VISITS, _VISITS_A_STEP = 24, 64
_PROVING_SHARE, _SEARCHING_SHARE = 0.55, 0.95  # of the time, by which each must end
_REFUTED = 3
_SETTLED, _CLEARLY_WORSE = 0.75, 0.12  # a group's mean ownership; a share of the fight
_OUTCOMES = {ALIVE: "lives", DEAD: "dies", KO: "is in a ko", SEKI: "lives in seki"}


@dataclass(frozen=True)
class Refutation:
    """`line` starts with the wrong `move`, and leaves the group with `status`."""

    move: str
    line: tuple[str, ...]
    status: str


@dataclass(frozen=True)
class Solution:
    """What becomes of the `defender`'s `group` with best play, when `turn` is to move.

    Attributes:
        move: `None` if no move matters.
        status: `alive`, `dead`, `ko`, `seki` or `unknown`.
        exact: whether the status was read out. Otherwise it, and the moves, are the judge's.
        refutations: of the likeliest wrong moves.
        is_settled: whether the status is the same after a pass.
    """

    move: str | None
    line: tuple[str, ...]
    status: str
    exact: bool
    turn: Color
    defender: Color
    group: tuple[str, ...]
    refutations: tuple[Refutation, ...] = ()
    is_settled: bool = False

    def sentences(self) -> list[str]:
        group = f"{self.defender.name.title()}'s group at {self.group[0]}"
        mover, line = self.turn.name.title(), " ".join(self.line)
        if self.status == UNKNOWN:
            found = [f"{group} could not be read out. The judge's best try for {mover}: {line}"]
        elif self.is_settled:
            doubt = "" if self.exact else ", by the judge's estimate"
            found = [f"{group} {_OUTCOMES[self.status]} even if {mover} plays elsewhere{doubt}."]
            if self.status == (DEAD if self.turn == self.defender else ALIVE):
                found = [f"{group} {_OUTCOMES[self.status]}, whatever {mover} plays{doubt}."]
        else:
            found = [f"{mover} plays {self.move}, and {group} {_OUTCOMES[self.status]}: {line}"]
        for wrong in self.refutations:
            answer = " ".join(wrong.line[1:])
            fault = f"is answered by {answer}" if answer else "needs no answer"
            outcome = (
                f", and the group {_OUTCOMES[wrong.status]}" if wrong.status != UNKNOWN else ""
            )
            found.append(f"{wrong.move} {fault}{outcome}.")
        return found

    def __str__(self) -> str:
        return "\n".join(self.sentences())


def solve(
    game: Game,
    at: int | str | None = None,
    *,
    judge: str | Player | None = None,
    seconds: float = 5.0,
) -> Solution:
    """Read the life and death of a group in `game`'s final position.

    >>> problem = Game.from_sgf("(;AB[ap:dp][dq][eq:es]AW[aq:cq][cr][dr][ds]PL[W])")
    >>> solve(problem).move, solve(problem.play("pass")).status
    ('B1', 'dead')

    Args:
        at: a stone of the group. A problem needs none.
        judge: any PLAYER; by default `darkforest-plus`. It reads what is too open to read exactly.
        seconds: the most time to take.
    """
    if not 0 < seconds < np.inf:
        raise GoformerError(f"seconds must be more than 0, not {seconds}")
    with ExitStack() as stack:
        if not isinstance(judge, Player):
            judge = stack.enter_context(load_player(judge or DEFAULT_PLAYER))
        return Solver(judge, game, at).solve(game, seconds)


class Solver:
    """For the positions of one fight, which it finds in `start`."""

    def __init__(
        self,
        judge: Player,
        start: Game,
        at: int | str | None = None,
        proceed: Proceed = lambda: None,
    ) -> None:
        self._stones, self._proceed = start.board().stones, proceed
        look = judge.network_evaluator() or judge.evaluate
        self._is_problem = at is None or is_problem(start)
        self._owners = None if self._is_problem else look([start]).judgement().ownership
        self.fight = _fight_in(self._stones, at, self._owners)
        can_crop = self._is_problem and judge.board_size is None
        self._look = cropped(look, self.fight) if can_crop else look

    def search(self, game: Game, visits: int) -> SearchResult:
        """The judge's own reading, with no proof."""
        return LocalSearch(self._look, self.fight, self._stones).run(game.flattened(), visits)

    def solve(self, game: Game, seconds: float) -> Solution:
        game, search = game.flattened(), LocalSearch(self._look, self.fight, self._stones)
        prover = self._prover(self.fight, game)
        search.run(game, 1)  # the first look may compile
        start = time.monotonic()
        found = search.run(game, _FIRST_VISITS, seconds / 4)
        deadlines = start + _PROVING_SHARE * seconds, start + _SEARCHING_SHARE * seconds
        with suppress(OutOfTime):
            proved = prover and self._proved(prover, game, found, deadlines)
            if proved and self._can_trust(proved, game):
                return proved
            prover = None
        if not self._is_problem and (status := self._settled(game, found)):
            guess = self._guessed(game, found, None)
            return replace(guess, status=status, refutations=(), is_settled=True)
        while (left := deadlines[1] - time.monotonic()) > 0:
            self._proceed()
            found = search.run(game, _VISITS_A_STEP, left)
        return self._guessed(game, found, prover)

    def _prover(self, fight: Fight, game: Game) -> Prover | None:
        prover = Prover(fight, self._proceed) if Prover.can_read(fight, self._stones) else None
        return prover if prover and prover.fits(self._stones, game.board()) else None

    def _can_trust(self, proved: Solution, game: Game) -> bool:
        """No problem starts with a group that is dead anyway, so it may be the wall that fails."""
        is_start = (game.board().stones == self._stones).all()
        is_hopeless = proved.status == DEAD and proved.is_settled
        return not (is_start and is_hopeless and has_loose_wall(self.fight, self._stones))

    def _solution(self, game: Game, line: Sequence[int], status: str, exact: bool) -> Solution:
        group = np.flatnonzero(self.fight.group).tolist()
        moves, stones = (_vertices(points, game.size) for points in (line, group))
        first = moves[0] if moves else None
        return Solution(first, moves, status, exact, game.turn, self.fight.defender, stones)

    def _settled(self, game: Game, found: SearchResult) -> str | None:
        looks = found, self.search(game.play("pass"), _FIRST_VISITS)
        held = [
            self.fight.defender.sign * each.ownership[self.fight.group].mean() for each in looks
        ]
        return ALIVE if min(held) > _SETTLED else DEAD if max(held) < -_SETTLED else None

    def _guessed(self, game: Game, found: SearchResult, prover: Prover | None) -> Solution:
        moves = [each for each in found.candidates if each.point != pass_index(game.size)]
        moves = moves or found.candidates
        possible = (each for each in moves if not self._surely_fails(prover, game, each.point))
        best = next(possible, moves[0])
        worse = [m for m in moves if m.visits > 1 and m.win_rate < best.win_rate - _CLEARLY_WORSE]
        lines = [_vertices(m.variation, game.size) for m in sorted(worse, key=lambda m: -m.prior)]
        wrong = (Refutation(line[0], line[:LONGEST_LINE], UNKNOWN) for line in lines[:_REFUTED])
        solution = self._solution(game, best.variation[:LONGEST_LINE], UNKNOWN, False)
        return replace(solution, refutations=tuple(wrong))

    def _surely_fails(self, prover: Prover | None, game: Game, point: int) -> bool:
        """A proof that ran out of time may yet have refuted some moves."""
        least = KO if game.turn == self.fight.defender else SEKI
        with suppress(OutOfTime):
            if (
                prover
                and point in (position := ProvedPosition(prover, game, self._likeliest)).legal
            ):
                return not position.keeps(point, least)
        return False

    def _proved(
        self, prover: Prover, game: Game, found: SearchResult, deadlines: tuple[float, float]
    ) -> Solution:
        """The deadlines are for the status, and for the rest."""
        prover.deadline, position = deadlines[0], ProvedPosition(prover, game, self._likeliest)
        status = position.status()
        if status == DEAD and not self.fight.is_sealed:  # it may only have lacked room to run
            with suppress(OutOfTime):
                if wider := self._prover(widened(self.fight, self._stones, self._owners), game):
                    wider.deadline, roomy = (
                        deadlines[0],
                        ProvedPosition(wider, game, self._likeliest),
                    )
                    prover, position, status = wider, roomy, roomy.status()
        prover.deadline, ranked = deadlines[1], [each.point for each in found.candidates]
        line, wrong = [position.best(status, ranked)], list[Refutation]()
        with suppress(OutOfTime):
            if position.is_settled(status):
                # Where a wall has gaps, there may be more to try than the proof allows.
                tries = [p for p in ranked if p in position.legal and not self.fight.is_sealed]
                return replace(self._solution(game, tries[:1], status, True), is_settled=True)
            for pair in position.following(line[0], status):
                line += pair
            for move in sorted(found.candidates, key=lambda each: -each.prior):
                is_wanted = len(wrong) < _REFUTED and move.point in position.legal
                if is_wanted and not position.keeps(move.point, status):
                    points, outcome = position.refutation(move.point)
                    moves = _vertices(points, game.size)
                    wrong.append(Refutation(moves[0], moves, outcome))
        return replace(self._solution(game, line, status, True), refutations=tuple(wrong))

    def _likeliest(self, game: Game) -> list[int]:
        try:
            return np.argsort(-self._look([game]).probabilities[0], kind="stable").tolist()
        except IllegalMoveError:  # the real wall is not as solid as the proof's
            return np.flatnonzero(self.fight.region).tolist()


def _fight_in(stones: np.ndarray, at: int | str | None, owners: np.ndarray | None) -> Fight:
    if at is not None:
        point = to_index(at, len(stones))
        if point == stones.size or not stones.flat[point]:
            raise GoformerError(f"there is no stone on {to_vertex(point, len(stones))}")
        return fight_at(stones, point, owners)
    if not stones.any():
        raise GoformerError("the board is empty, so there is nothing to solve")
    fight = find_fight(stones)
    if (
        (stones > 0).any()
        and (stones < 0).any()
        and (fight.region.mean() < 0.6 or len(stones) < 13)
    ):
        return fight
    raise GoformerError("this is not one local fight: name a stone of the group, with --at")


def _vertices(points: Sequence[int], size: int) -> tuple[str, ...]:
    return tuple(to_vertex(point, size) for point in points)
