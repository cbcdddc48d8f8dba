"""Life and death: a group's status, the move that decides it, and why other moves fail."""

import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

import numpy as np

from goformer.errors import GoformerError
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.records import Game
from goformer.review.judge import Proceed
from goformer.rules import Board, Color, Move, pass_index, to_index, to_vertex
from goformer.search import SearchResult
from goformer.search.fight import Fight, around, fight_at, find_fight, is_problem
from goformer.search.local import LocalSearch, cropped
from goformer.search.proof import ALIVE, DEAD, KO, SEKI, UNKNOWN, OutOfTime, Prover

_FIRST_VISITS, _VISITS_A_STEP = 24, 64
_PROVING_SHARE, _SEARCHING_SHARE = 0.55, 0.95  # of the time, by which each must end
_REFUTED, _LONGEST_LINE, _REPLIES_TRIED = 3, 7, 4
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
        stones, self._proceed = start.board().stones, proceed
        look = judge.network_evaluator() or judge.evaluate
        self._is_problem = at is None or is_problem(start)
        owners = None if self._is_problem else look([start]).judgement().ownership
        self.fight: Fight = _fight_in(stones, at, owners)
        can_crop = self._is_problem and judge.board_size is None
        self._look = cropped(look, self.fight) if can_crop else look
        self._stones = stones
        self._zone = self.fight.group if self.fight.zone is None else self.fight.zone
        self._prover = Prover(self.fight) if Prover.can_read(self.fight, stones) else None

    def search(self, game: Game, visits: int) -> SearchResult:
        """The judge's own reading, with no proof."""
        return LocalSearch(self._look, self.fight, self._stones).run(game.flattened(), visits)

    def solve(self, game: Game, seconds: float) -> Solution:
        game, search = game.flattened(), LocalSearch(self._look, self.fight, self._stones)
        search.run(game, 1)  # the first look may compile
        self._end, self._seconds = time.monotonic() + seconds, seconds
        found = search.run(game, _FIRST_VISITS, seconds / 4)
        if self._prover and not self._wall_has_changed(game):
            with suppress(OutOfTime):
                return self._proved(game, found)
        elif not self._is_problem and (status := self._settled(game, found)):
            return replace(
                self._guessed(game, found), status=status, refutations=(), is_settled=True
            )
        while (left := self._left(_SEARCHING_SHARE)) > 0:
            self._proceed()
            found = search.run(game, _VISITS_A_STEP, left)
        return self._guessed(game, found)

    def _left(self, share: float) -> float:
        return self._end - (1 - share) * self._seconds - time.monotonic()

    def _wall_has_changed(self, game: Game) -> bool:
        wall = around(self._zone) & ~self._zone
        return bool((game.board().stones != self._stones)[wall].any())

    def _solution(self, game: Game, line: tuple[int, ...], status: str, exact: bool) -> Solution:
        group = np.flatnonzero(self.fight.group).tolist()
        moves, stones = (_vertices(points, game.size) for points in (line, group))
        first = moves[0] if moves else None
        return Solution(first, moves, status, exact, game.turn, self.fight.defender, stones)

    # By the judge

    def _settled(self, game: Game, found: SearchResult) -> str | None:
        looks = found, self.search(game.play("pass"), _FIRST_VISITS)
        held = [
            self.fight.defender.sign * each.ownership[self.fight.group].mean() for each in looks
        ]
        return ALIVE if min(held) > _SETTLED else DEAD if max(held) < -_SETTLED else None

    def _guessed(self, game: Game, found: SearchResult) -> Solution:
        moves = [each for each in found.candidates if each.point != pass_index(game.size)]
        moves = moves or found.candidates
        best = next((each for each in moves if not self._surely_fails(game, each.point)), moves[0])
        worse = [m for m in moves if m.visits > 1 and m.win_rate < best.win_rate - _CLEARLY_WORSE]
        lines = [_vertices(m.variation, game.size) for m in sorted(worse, key=lambda m: -m.prior)]
        wrong = (Refutation(line[0], line[:_LONGEST_LINE], UNKNOWN) for line in lines[:_REFUTED])
        solution = self._solution(game, best.variation[:_LONGEST_LINE], UNKNOWN, False)
        return replace(solution, refutations=tuple(wrong))

    def _surely_fails(self, game: Game, point: int) -> bool:
        """A proof that ran out of time may yet have refuted some moves."""
        if not self._prover or self._wall_has_changed(game):
            return False
        board, self._prover.deadline = self._prover.walled(game.board()), 0
        worst = DEAD if game.turn == self.fight.defender else ALIVE
        with suppress(OutOfTime):
            if point in self._legal(board):
                return self._prover.holds(_after(board, point), game.turn.opponent, worst)
        return False

    # By proof

    def _proved(self, game: Game, found: SearchResult) -> Solution:
        assert self._prover
        prover, board = self._prover, self._prover.walled(game.board())
        prover.deadline = time.monotonic() + self._left(_PROVING_SHARE)
        status, ranked = prover.status(board), [each.point for each in found.candidates]
        # Compiling may have moved the prover's deadline.
        self._end = prover.deadline = prover.deadline + (1 - _PROVING_SHARE) * self._seconds
        best = self._keeping(board, status, ranked)
        line, wrong = [best], []
        with suppress(OutOfTime):
            if self._keeps(board, pass_index(game.size), status):
                # Where a wall has gaps, there may be more to try than the proof allows.
                near = np.flatnonzero(around(self._zone) * (not self.fight.is_sealed))
                line = [point for point in ranked if point in near][:1]
                return replace(self._solution(game, tuple(line), status, True), is_settled=True)
            self._extend(game, board, line, status)
            for move in sorted(found.candidates, key=lambda each: -each.prior):
                if len(wrong) < _REFUTED and move.point in self._legal(board):
                    wrong += self._refutation(game, board, move.point, status)
        return replace(self._solution(game, tuple(line), status, True), refutations=tuple(wrong))

    def _refutation(self, game: Game, board: Board, point: int, best: str) -> list[Refutation]:
        assert self._prover
        if self._keeps(board, point, best):
            return []
        game, board = _played(game, point), _after(board, point)
        status, line = self._prover.status(board), list[int]()
        if not self._keeps(board, pass_index(game.size), status):
            line = [self._keeping(board, status, self._likeliest(game))]
            self._extend(game, board, line, status)
        moves = _vertices((point, *line), game.size)
        return [Refutation(moves[0], moves, status)]

    def _extend(self, game: Game, board: Board, line: list[int], status: str) -> None:
        """Add to the move in `line` likely replies that need an answer, each with its answer."""
        while len(line) < _LONGEST_LINE:
            game, board = _played(game, line[-1]), _after(board, line[-1])
            legal, skip = self._legal(board), pass_index(game.size)
            replies = [point for point in self._likeliest(game) if point in legal][:_REPLIES_TRIED]
            forcing = (p for p in replies if not self._keeps(_after(board, p), skip, status))
            if (reply := next(forcing, None)) is None:
                return
            game, board = _played(game, reply), _after(board, reply)
            if (answer := self._keeping(board, status, self._likeliest(game))) == skip:
                return  # it takes a ko threat
            line += [reply, answer]

    def _keeping(self, board: Board, status: str, ranked: list[int]) -> int:
        """The first move after which the side to move still gets `status`; a pass if none does."""
        legal = self._legal(board)
        ordered = (point for point in dict.fromkeys([*ranked, *legal]) if point in legal)
        return next((p for p in ordered if self._keeps(board, p, status)), pass_index(board.size))

    def _keeps(self, board: Board, point: int, status: str) -> bool:
        assert self._prover
        self._proceed()
        return self._prover.holds(_after(board, point), board.turn, status)

    def _legal(self, board: Board) -> list[int]:
        return np.flatnonzero(board.legal_mask()[:-1] & self._zone.ravel()).tolist()

    def _likeliest(self, game: Game) -> list[int]:
        return np.argsort(-self._look([game]).probabilities[0], kind="stable").tolist()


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


def _after(board: Board, point: int) -> Board:
    board = board.copy()
    board.replay([Move(board.turn, point)])
    return board


def _played(game: Game, point: int) -> Game:
    return replace(game, moves=(*game.moves, Move(game.turn, point)), to_play=None)


def _vertices(points: "tuple[int, ...] | list[int]", size: int) -> tuple[str, ...]:
    return tuple(to_vertex(point, size) for point in points)
