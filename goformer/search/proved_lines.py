"""The moves behind a proved status: the best, a line that follows it, and why others fail."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from goformer.records import Game
from goformer.rules import Board, Move, pass_index
from goformer.rules.board import played_on
from goformer.search.proof import Prover

LONGEST_LINE, _REPLIES_TRIED = 7, 4


class ProvedPosition:
    """Any method may raise `OutOfTime`.

    Args:
        likeliest: ranks a position's moves. Among those that are equally good, the first is taken.
        board: the prover's `walled` board of `game`, if that is at hand.
    """

    def __init__(
        self,
        prover: Prover,
        game: Game,
        likeliest: Callable[[Game], list[int]],
        board: Board | None = None,
    ) -> None:
        self._prover, self._game, self._likeliest = prover, game, likeliest
        self._board, self._pass = board or prover.walled(game.board()), pass_index(game.size)
        self.legal = np.flatnonzero(self._board.legal_mask()[:-1] & prover.zone.ravel()).tolist()

    def status(self) -> str:
        return self._prover.status(self._board)

    def after(self, point: int) -> "ProvedPosition":
        move = Move(self._board.turn, point)
        game = replace(self._game, moves=(*self._game.moves, move), to_play=None)
        return ProvedPosition(self._prover, game, self._likeliest, played_on(self._board, move))

    def keeps(self, point: int, status: str) -> bool:
        """Whether the side to move still gets `status` after this move."""
        return self._prover.holds(self.after(point)._board, self._board.turn, status)

    def is_settled(self, status: str) -> bool:
        return self.keeps(self._pass, status)

    def best(self, status: str, ranked: list[int] | None = None) -> int:
        """A pass if no move keeps `status`, as when it takes a ko threat."""
        ordered = dict.fromkeys([*(ranked or self._likeliest(self._game)), *self.legal])
        return next((p for p in ordered if p in self.legal and self.keeps(p, status)), self._pass)

    def following(self, move: int, status: str) -> Iterator[tuple[int, int]]:
        """After `move`, likely replies that need an answer, each with its answer."""
        position = self
        for _ in range(LONGEST_LINE // 2):
            position = position.after(move)
            replies = [p for p in self._likeliest(position._game) if p in position.legal]
            forcing = (
                p for p in replies[:_REPLIES_TRIED] if not position.after(p).is_settled(status)
            )
            if (reply := next(forcing, None)) is None:
                return
            position = position.after(reply)
            if (move := position.best(status)) == self._pass:
                return
            yield reply, move

    def refutation(self, point: int) -> tuple[list[int], str]:
        """The line that starts with a wrong move, and the status at its end."""
        position = self.after(point)
        if position.is_settled(status := position.status()):
            return [point], status
        answer = position.best(status)
        rest = [move for pair in position.following(answer, status) for move in pair]
        return [point, answer, *rest], status
