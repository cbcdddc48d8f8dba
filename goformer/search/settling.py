"""Settling a final position by letting a network play it out, in several games side by side.

A network's first look misses large dead groups, but it sees them once their liberties run short.
Its answers differ a little under the board's symmetries, which is all that varies these games.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goformer.records import Game
from goformer.rules import Board, Color, Move, index_maps, pass_index
from goformer.rules.scoring import chain_means, dead_stones, touching
from goformer.search.endgame import playable_moves, read_endgame
from goformer.search.judgement import Evaluation, Evaluator
from goformer.search.life import corrected

_SURE, _PLAINLY_SURE, _LOST = 0.7, 0.85, -0.3  # mean ownership of a chain
_FEW, _ALL = 3, 7  # games that each side starts
_MOST_OPEN = 0.25  # of the board, in a position that is taken to be final
_BLUNDER, _RETRIES_A_MOVE, _RETRIES = 7, 3, 12  # points; moves taken back in one place, and in all
_URGENT = 0.5  # a move's probability
_LONGEST_FIGHT, _LEAST_FOUGHT = 70, 3  # moves; stones


@dataclass
class _Turn:
    """A position of a line, as the network saw it."""

    game: Game
    board: Board
    lead: float  # for the side to move
    chances: np.ndarray  # zero for the moves that are illegal, or were taken back
    retries: int = 0


class _Line:
    """One game being played out. The network sees it turned; all else is the right way up."""

    def __init__(self, game: Game, symmetry: int) -> None:
        self.game, self.board, self.symmetry = game, game.board(), symmetry
        self.ownership = np.zeros((game.size, game.size))  # at the last look
        self._turns: list[_Turn] = []
        self._retries = 0

    def step(self, chances: np.ndarray, black_lead: float, choose: "_Chooser") -> bool:
        """Move on from a look at the position. Returns whether the line goes on."""
        if self._takes_back(black_lead):
            return True
        legal = (chances + 1e-9) * self.board.legal_mask(suicide=False)
        self._turns.append(_Turn(self.game, self.board, self.game.turn.sign * black_lead, legal))
        if self.game.passes >= 2 or (point := choose(self, legal)) is None:
            return False
        self._play(point)
        return True

    def _takes_back(self, black_lead: float) -> bool:
        """A network sees a shortage of liberties only once punished. It may then try again."""
        for back, turn in enumerate(reversed(self._turns[-2:]), 1):
            has_lost = turn.lead - turn.game.turn.sign * black_lead > _BLUNDER
            if has_lost and turn.retries < _RETRIES_A_MOVE and self._retries < _RETRIES:
                turn.chances[self.game.moves[-back].point] = 0
                if not turn.chances.any():
                    return False
                punishment = self.game.moves[-1].point
                del self._turns[len(self._turns) - back + 1 :]
                turn.retries, self._retries = turn.retries + 1, self._retries + 1
                self._play(punishment if turn.chances[punishment] else int(turn.chances.argmax()))
                return True
        return False

    def _play(self, point: int) -> None:
        game, self.board = self._turns[-1].game, self._turns[-1].board.copy()
        move = Move(game.turn, point)
        self.board.replay([move])
        self.game = replace(game, moves=(*game.moves, move), to_play=None)


# The next move of a line, from the network's probabilities; `None` ends the line.
_Chooser = Callable[[_Line, np.ndarray], int | None]


def _looks(evaluate: Evaluator, games: Sequence[Game], symmetries: Sequence[int]) -> Evaluation:
    seen = evaluate([game.transformed(s) for game, s in zip(games, symmetries, strict=True)])
    assert seen.ownership is not None
    maps = index_maps(games[0].size)[list(symmetries)]
    owners = np.take_along_axis(seen.ownership.reshape(len(games), -1), maps[:, :-1], 1)
    chances = np.take_along_axis(seen.probabilities, maps, 1)
    return replace(seen, probabilities=chances, ownership=owners.reshape(seen.ownership.shape))


def _play_out(evaluate: Evaluator, lines: list[_Line], choose: _Chooser, longest: int) -> None:
    for left in range(longest, -1, -1):
        seen = _looks(evaluate, [line.game for line in lines], [line.symmetry for line in lines])
        assert seen.ownership is not None
        going = []
        for n, line in enumerate(lines):
            line.ownership = seen.ownership[n]
            if left and line.step(seen.probabilities[n], float(seen.black_leads[n]), choose):
                going.append(line)
        if not (lines := going):
            return


def _even(evaluate: Evaluator, game: Game) -> Game:
    """`game` by area, with the komi that leaves it close: only then does a network try its best."""
    game = game.under("ing" if game.scoring_rules.suicide else "chinese", game.scoring_komi)
    lead = float(evaluate([game]).black_leads[0])
    return game.under(komi=round(game.scoring_komi + lead - 0.5) + 0.5)


class Fates:
    """What a network makes of the stones of a final position, with each side to move."""

    def __init__(self, evaluate: Evaluator, board: Board) -> None:
        self._evaluate, self._board, self._stones = evaluate, board, board.stones
        black, white = (tuple(np.flatnonzero(self._stones == s).tolist()) for s in (1, -1))
        self._start = Game(size=board.size, setup_black=black, setup_white=white, komi=0.5)
        games = [replace(self._start, to_play=turn) for turn in Color]
        # [side to move, look, size, size]: how far each stone's chain is held
        self._looks = self._first_looks(games)
        lowest, highest = self._looks.min(axis=(0, 1)), self._looks.max(axis=(0, 1))
        self.doubted = (self._stones != 0) & (lowest < _SURE) & (highest > -_SURE)
        self._fights = self._looks[:, :0]
        guess = self.dead()
        self.doubted.flat[list({*guess} ^ {*corrected(board, guess)})] = True

    def dead(self) -> list[int]:
        """The stones that are lost whoever moves first. The rest live, or are not yet settled."""
        held = self._fights if self._fights.size else self._looks
        return np.flatnonzero(np.median(held, axis=1).max(axis=0) < _LOST).tolist()

    def settle(self) -> list[int]:
        """`dead`, once the stones in doubt are fought over and small fights are read out."""
        is_over = (self._board.ownership(self.dead()) == 0).mean() <= _MOST_OPEN
        if is_over and self.doubted.sum() >= _LEAST_FOUGHT:
            self.fight(_FEW)
            if self.disputed().sum() >= _LEAST_FOUGHT:
                self.fight(_ALL)
        dead = self.dead()
        read = corrected(self._board, dead)
        # The reading takes what surrounds a fight to be safe, so a game's word on life stands.
        return sorted({*dead} & {*read}) if self._fights.size else read

    def disputed(self) -> np.ndarray:
        """The stones that die in some of the games played, and not in others."""
        is_dead = self._fights < _LOST
        return np.asarray(is_dead.any(axis=(0, 1)) != is_dead.all(axis=(0, 1)))

    def alternatives(self) -> list[list[int]]:
        """The dead stones of each look and each game."""
        every = np.concatenate([self._fights, self._looks], axis=1).swapaxes(0, 1)
        return [np.flatnonzero(held < _LOST).tolist() for pair in every for held in pair]

    def fight(self, games: int = _ALL) -> None:
        """Have each side start up to `games`, in which both attack the stones in doubt."""
        symmetries = range(self._fights.shape[1], games)
        if not symmetries or not self.doubted.any():
            return
        start = _even(self._evaluate, self._start)
        starts = [replace(start, to_play=turn) for turn in Color]
        lines = [_Line(each, n) for each in starts for n in symmetries]
        _play_out(self._evaluate, lines, self._attack, _LONGEST_FIGHT)
        ends = self._held([line.ownership for line in lines])
        ends = np.where(self.doubted, ends, self._looks.mean(axis=(0, 1)))
        self._fights = np.concatenate([self._fights, ends], axis=1)

    def _first_looks(self, games: Sequence[Game]) -> np.ndarray:
        """A network may find the move that saves a chain, and see only after it that it lives."""
        seen = self._evaluate(games)
        now = self._held(seen.ownership)
        seems_lost = np.array([[self._stones == game.turn.sign] for game in games]) & (now < _LOST)
        if not seems_lost.any():
            return now
        best = [
            int(((p + 1e-9) * g.board().legal_mask(suicide=False)).argmax())
            for g, p in zip(games, seen.probabilities, strict=True)
        ]
        after = self._evaluate([game.play(move) for game, move in zip(games, best, strict=True)])
        then = self._held(after.ownership)
        return np.where(seems_lost & (then > _PLAINLY_SURE), then, now)

    def _held(self, ownership: Any) -> np.ndarray:
        held = [chain_means(self._stones, owners) for owners in ownership]
        return np.reshape(held, (2, -1, *self._stones.shape))

    def _attack(self, line: _Line, chances: np.ndarray) -> int | None:
        board, stones = line.board, line.board.stones
        unsure = self.doubted & (stones == self._stones)
        unsure &= abs(chain_means(stones, line.ownership)) < _PLAINLY_SURE
        if not unsure.any() and line.game.moves:  # the first move may show that it was wrong
            return None
        best = int(chances.argmax())
        if best != pass_index(board.size):
            return best
        attacks = playable_moves(board)[1] & touching(unsure & (stones == -board.turn.sign)).ravel()
        return int((chances[:-1] + attacks).argmax()) if attacks.any() else best


def endings(
    evaluate: Evaluator, game: Game, symmetries: Sequence[int]
) -> list[tuple[Game, list[int]]]:
    """Ways to end a game whose record stops short, each with its dead stones.

    They go on until no neutral point is left, as a count by area demands. That forces the
    protective moves which a count of territory takes for granted.
    """
    start = _even(evaluate, game.flattened())
    lines = [_Line(start, symmetry) for symmetry in symmetries]
    _play_out(evaluate, lines, _fill, game.size**2)
    return [
        (
            replace(game, moves=game.moves + line.game.moves[len(start.moves) :], to_play=None),
            dead_stones(line.board.stones, line.ownership),
        )
        for line in lines
    ]


def _fill(line: _Line, chances: np.ndarray) -> int:
    """A move inside one's own area costs a point of territory, so it must be urgent."""
    if chances.max() >= _URGENT or read_endgame(line.board, line.ownership).unsettled.any():
        return int(chances.argmax())
    return pass_index(line.board.size)
