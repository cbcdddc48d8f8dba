"""A Go board that knows its history."""

import copy
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from goformer.errors import IllegalMoveError, InvalidMoveError
from goformer.rules import kernel, scoring
from goformer.rules.coordinates import (
    Color,
    Edit,
    Move,
    check_size,
    colors_of,
    pass_index,
    point_array,
    to_index,
    to_vertex,
)
from goformer.rules.rule_sets import DEFAULT_RULES, Rules

_CODES = {Color.BLACK: kernel.BLACK, Color.WHITE: kernel.WHITE}
_CODE_BYTES = bytes.maketrans(b"BW", bytes(_CODES.values()))
_SIGNS = np.array([0, 1, -1], dtype=np.int8)
_REASONS = {
    kernel.OCCUPIED: "the point is occupied",
    kernel.SUICIDE: "it is suicide",
    kernel.KO: "it retakes a ko at once",
}


def color_codes(colors: str) -> np.ndarray:
    """The kernel's number for each `B` or `W`."""
    return np.frombuffer(colors.encode().translate(_CODE_BYTES), np.uint8).astype(np.int64)


@lru_cache(256)  # most games start from one of a few
def _position_with(
    size: int, black: tuple[int, ...], white: tuple[int, ...]
) -> tuple[bytes, np.ndarray] | None:
    """The position and its hash, unless a group would have no liberties."""
    position = np.zeros(1, kernel.POSITION)
    kernel.clear(position, size)
    if points := black + white:
        codes, keys = (
            color_codes("B" * len(black) + "W" * len(white)),
            np.empty(len(points), np.int64),
        )
        _, verdict, *captured = kernel.replay(position, codes, np.array(points, np.int64), keys)
        if verdict != kernel.LEGAL or any(captured):
            return None
        position["last"] = kernel.PASS
    return position.tobytes(), position["key"].copy()


class Board:
    """A position, and the moves that led to it.

    A move is a vertex or an index. `black` and `white` are setup stones. Unless `rules` say
    otherwise, there is no suicide, and no position may come twice (positional superko).

    >>> board = Board(9)
    >>> for move in "A2", "A1", "B1":
    ...     board.push(move)
    >>> board.captures["B"], board.is_legal("A1"), board.score(komi=7.5)
    (1, False, 73.5)
    >>> board.pop()
    Move(color=<Color.BLACK: 'B'>, point=73)
    """

    _keys: np.ndarray  # the hash of each position since the last edit
    _captures: dict[Color, int]

    def __init__(
        self,
        size: int = 19,
        black: Iterable[int | str] = (),
        white: Iterable[int | str] = (),
        rules: Rules | None = None,
    ) -> None:
        check_size(size)
        self._size, self._rules = size, rules or DEFAULT_RULES
        self._setup = [[to_index(point, size) for point in side] for side in (black, white)]
        self._reset()

    @property
    def size(self) -> int:
        return self._size

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def turn(self) -> Color:
        """The side to move. White starts if all the setup stones are black."""
        return Color.BLACK if self._position["turn"][0] == kernel.BLACK else Color.WHITE

    @turn.setter
    def turn(self, color: Color | str) -> None:
        if Color(color) != self.turn:
            self._position["turn"], self._position["ko"] = _CODES[Color(color)], kernel.PASS

    @property
    def moves(self) -> tuple[Move, ...]:
        return tuple(self._moves)

    @property
    def captures(self) -> dict[Color, int]:
        """The number of stones that each side has captured, or got by a suicide."""
        return dict(self._captures)

    @property
    def stones(self) -> np.ndarray:
        """`[size, size]` of int8: +1 for Black, -1 for White and 0 for empty."""
        return _SIGNS[kernel.by_point(self._position["color"][0], self.size)]

    def push(self, move: int | str, color: Color | str | None = None) -> None:
        """Play a move for `color`, by default the side to move, or raise `IllegalMoveError`."""
        played = Move(Color(color or self.turn), to_index(move, self.size))
        if not self.is_legal(played.point, played.color):
            self.copy().replay([played])  # raises if the cause is any but superko
            raise self._illegal(played, "it repeats an earlier position (superko)")
        self.replay([played])

    def replay(self, moves: Sequence[Move], edits: Iterable[Edit] = ()) -> None:
        """Play the moves of a record, up to the first illegal one, with its edits among them.

        Superko is not checked: servers differ in it, and many records name no rules.
        """
        played = 0
        for edit in edits:
            self._play(moves[played : edit.after])
            self._edit(edit)
            played = edit.after
        self._play(moves[played:] if played else moves)

    def pop(self) -> Move:
        """Take back the last move, with any edits after it, and return it."""
        if not self._moves:
            raise IndexError("there is no move to take back")
        *earlier, last = self._moves
        edits = [edit for edit in self._edits if edit.after <= len(earlier)]
        self._reset()
        self.replay(earlier, edits)
        self.turn = last.color
        return last

    def legal_mask(self, color: Color | str | None = None, *, suicide: bool = True) -> np.ndarray:
        """`[size * size + 1]` of bool, by index. A pass is always legal.

        `suicide=False` leaves it out even where the rules allow it, as the playouts need.
        """
        color = Color(color or self.turn)
        legal, forbidden = np.ones(pass_index(self.size) + 1, dtype=bool), self._forbidden(color)
        kernel.mark_legal(self._position, _CODES[color], forbidden, legal)
        if suicide and self.rules.suicide:
            kernel.mark_suicides(self._position, _CODES[color], forbidden, legal)
        return legal

    def is_legal(self, move: int | str, color: Color | str | None = None) -> bool:
        return bool(self.legal_mask(color)[to_index(move, self.size)])

    def chain(self, point: int | str) -> list[int]:
        """The indices of the stones connected to the one on `point`; none if it is empty."""
        index, stones = to_index(point, self.size), self.stones
        if index == pass_index(self.size) or not stones.flat[index]:
            return []
        labels = scoring.label_regions(stones)
        return np.flatnonzero(labels == labels.flat[index]).tolist()

    def ownership(self, dead: Iterable[int | str] = ()) -> np.ndarray:
        """Each point's owner by area, signed like `stones`, once the `dead` stones are lifted."""
        stones = self.stones
        lifted = [to_index(point, self.size) for point in dead]
        stones.flat[[point for point in lifted if point < stones.size]] = 0
        return scoring.area_owners(stones)

    def score(self, komi: float = 0.0, dead: Iterable[int | str] = ()) -> float:
        """Black's area less White's, less komi. `Game.count` counts by a game's own rules."""
        return float(self.ownership(dead).sum()) - komi

    def copy(self) -> "Board":
        twin = copy.copy(self)
        twin._position, twin._moves = self._position.copy(), self._moves.copy()
        twin._captures = self._captures.copy()
        return twin

    def __str__(self) -> str:
        from goformer.drawing import boards  # a layer above, since it only shows boards

        return boards.to_text(self.stones)

    def __repr__(self) -> str:
        return f"<Board {self.size}×{self.size}, {len(self._moves)} moves, {self.turn} to move>"

    def _repr_svg_(self) -> str:
        from goformer.drawing import boards

        return boards.to_svg(self.stones, self._moves[-1].point if self._moves else None)

    def _reset(self) -> None:
        self._moves: list[Move] = []
        self._edits: tuple[Edit, ...] = ()
        self._captures = {Color.BLACK: 0, Color.WHITE: 0}
        black, white = self._setup
        if pass_index(self.size) in black + white:
            raise InvalidMoveError("a pass cannot be a setup stone")
        if len({*black, *white}) < len(black + white):
            raise IllegalMoveError("two setup stones are on one point")
        # The last stone placed is White's if there is any, so the turn comes out right.
        self._set_stones(black, white, "a group of setup stones has no liberties")

    def _set_stones(self, black: list[int], white: list[int], complaint: str) -> None:
        """Make these the only stones, and start the history of positions again."""
        if not (made := _position_with(self._size, tuple(black), tuple(white))):
            raise IllegalMoveError(complaint)
        self._position, self._keys = np.frombuffer(bytearray(made[0]), kernel.POSITION), made[1]

    def _edit(self, edit: Edit) -> None:
        stones, turn = self.stones.ravel(), self.turn
        for sign, points in (0, edit.empty), (1, edit.black), (-1, edit.white):
            if any(to_index(point, self.size) == pass_index(self.size) for point in points):
                raise InvalidMoveError("a pass cannot be part of an edit")
            stones[list(points)] = sign
        black, white = (np.flatnonzero(stones == sign).tolist() for sign in (1, -1))
        number = len(self._moves)
        self._set_stones(black, white, f"the edit after move {number} leaves a group no liberties")
        self._edits += (edit._replace(after=number),)
        self.turn = turn

    def _play(self, moves: Sequence[Move]) -> None:
        if not moves:
            return
        codes, indices = color_codes(colors_of(moves)), point_array(moves)
        to_index(indices[indices.view(np.uint64).argmax()], self.size)  # a negative one is largest
        keys = np.empty(len(moves), np.int64)
        done = 0
        while True:
            played, verdict, by_black, by_white = kernel.replay(
                self._position, codes[done:], indices[done:], keys[done:]
            )
            done += played
            self._captures[Color.BLACK] += by_black
            self._captures[Color.WHITE] += by_white
            if verdict != kernel.SUICIDE or not self._try_suicide(moves[done]):
                break
            keys[done] = self._position["key"][0]
            done += 1
        self._moves += moves[:done]
        self._keys = np.concatenate([self._keys, keys[:done]])
        if verdict != kernel.LEGAL:
            raise self._illegal(moves[done], _REASONS[verdict])

    def _try_suicide(self, move: Move) -> bool:
        if not self.rules.suicide:
            return False
        after, color = self._position.copy(), Color(move.color)
        lost = kernel.play_suicide(after, _CODES[color], move.point)
        if lost > 1:
            self._position = after
            self._captures[color.opponent] += lost
        return lost > 1

    def _forbidden(self, color: Color) -> np.ndarray:
        """The hashes of the positions that a move of `color` may not bring back."""
        if self.rules.ko == "positional":
            return self._keys
        if self.rules.ko == "simple":
            return self._keys[:0]
        earlier = self._keys[:-1]
        moves = self._moves[len(self._moves) - len(earlier) :]  # the move made in each of them
        return earlier[np.array([move.color != color for move in moves], dtype=bool)]

    def _illegal(self, move: Move, reason: str) -> IllegalMoveError:
        name = f"{Color(move.color).name.title()} {to_vertex(move.point, self.size)}"
        return IllegalMoveError(f"move {len(self._moves) + 1} ({name}) is illegal: {reason}")


def played_on(board: Board, move: Move) -> Board:
    """A copy of `board` after `move`, which is checked as in `replay`."""
    board = board.copy()
    board.replay([move])
    return board
