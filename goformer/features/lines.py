"""Positions as arrays, so that compiled code can make the inputs of a whole batch in one call."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from goformer.errors import GoformerError
from goformer.records import Game
from goformer.records.komi import starting_komi
from goformer.rules import Board, Color, Move, kernel
from goformer.rules.board import color_codes
from goformer.rules.coordinates import colors_of, point_array

KO_RULES = SIMPLE_KO, POSITIONAL, SITUATIONAL = 0, 1, 2
TAXES = NO_TAX, SEKI_TAX, GROUP_TAX = 0, 1, 2
_KO_NAMES, _TAX_NAMES = ("simple", "positional", "situational"), ("none", "seki", "all")

Array = np.ndarray
Terms = Any  # a record of type TERMS
TERMS = np.dtype(
    [
        ("komi", np.float64),  # `starting_komi`
        ("ko_rule", np.int64),
        ("tax", np.int64),
        ("suicide", np.bool_),
        ("by_area", np.bool_),
        ("removes_dead", np.bool_),
        ("button", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True)
class Lines:
    """Lines of play on boards of one size, and the positions in them that are asked about.

    A search writes its own moves after a game's, so a line may run on past its game.
    """

    games: Sequence[Game]  # one for each line
    starts: np.ndarray  # [lines] of POSITION, with the setup stones
    terms: np.ndarray  # [lines] of TERMS
    colors: np.ndarray  # [lines, moves + 1]: of each move, and so of the side to move before it
    indices: np.ndarray  # [lines, moves]
    rows: np.ndarray  # [positions]: the line of each
    counts: np.ndarray  # [positions]: the moves of that line that lead to it

    @classmethod
    def of(cls, games: Sequence[Game], room: int = 0) -> "Lines":
        """The final position of each game, with `room` for more moves. The moves must be legal."""
        games = [game.flattened() for game in games]
        counts = np.array([len(game.moves) for game in games], np.int64)
        starts, terms = np.empty(len(games), kernel.POSITION), np.empty(len(games), TERMS)
        colors = np.zeros((len(games), counts.max() + room + 1), np.int64)
        indices = np.zeros((len(games), counts.max() + room), np.int64)
        # As bytes, since NumPy copies a record field by field.
        start_bytes = starts.view(np.uint8).reshape(len(games), -1)
        for row, game in enumerate(games):
            if game.size != games[0].size:
                raise GoformerError("the positions of a batch must be of one size")
            start = Board(game.size, game.setup_black, game.setup_white)._position
            start_bytes[row], terms[row] = start.view(np.uint8), _terms(game)
            colors[row, : counts[row] + 1] = color_codes(colors_of(game.moves) + game.turn)
            indices[row, : counts[row]] = point_array(game.moves)
        return cls(games, starts, terms, colors, indices, np.arange(len(games)), counts)

    @classmethod
    def along(cls, game: Game, counts: Sequence[int]) -> "Lines":
        """The positions after each of the rising `counts` of moves."""
        check_counts(game, counts)
        if game.edits:  # which one line cannot follow
            return cls.of([game.upto(count) for count in counts])
        return cls.of([game]).at(np.zeros(len(counts), np.int64), np.array(counts, np.int64))

    @property
    def size(self) -> int:
        return self.games[0].size

    @property
    def signs(self) -> np.ndarray:
        """+1 where Black is to move, and -1 where White is."""
        return np.where(self.colors[self.rows, self.counts] == kernel.BLACK, 1, -1)

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array, Array, Array]:
        return self.starts, self.terms, self.colors, self.indices, self.rows, self.counts

    def at(self, rows: np.ndarray, counts: np.ndarray) -> "Lines":
        return Lines(self.games, self.starts, self.terms, self.colors, self.indices, rows, counts)

    def positions(self) -> list[Game]:
        """For a model that reads games."""
        sides, found = {kernel.BLACK: Color.BLACK, kernel.WHITE: Color.WHITE}, []
        for row, count in zip(self.rows.tolist(), self.counts.tolist(), strict=True):
            game, known = self.games[row], min(len(self.games[row].moves), count)
            *colors, turn = map(sides.__getitem__, self.colors[row, known : count + 1].tolist())
            more = tuple(map(Move, colors, self.indices[row, known:count].tolist()))
            found.append(replace(game, moves=game.moves[:known] + more, to_play=turn))
        return found


def check_counts(game: Game, counts: Sequence[int]) -> None:
    if list(counts) != sorted(counts) or not all(0 <= n <= len(game.moves) for n in counts):
        raise GoformerError(f"counts must rise from 0 to at most {len(game.moves)}")
    game.board()  # compiled code takes the moves to be legal


def _terms(game: Game) -> tuple[Any, ...]:
    rules = game.scoring_rules
    ko, tax = _KO_NAMES.index(rules.ko), _TAX_NAMES.index(str(rules.tax))
    flags = rules.suicide, rules.scoring == "area", rules.removes_dead, rules.button
    return starting_komi(game), ko, tax, *flags
