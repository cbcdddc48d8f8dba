"""Numbers over a board, as a picture that draws itself in a notebook."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from goformer.drawing import boards
from goformer.errors import GoformerError
from goformer.rules.board import Board
from goformer.rules.coordinates import pass_index, to_index

_PALE_WOOD = "#f0dcb2"
_RAMP = np.array([(255, 196, 84), (243, 112, 50), (203, 39, 68), (112, 20, 92)])  # low to high
_FAINTEST, _LABELS = 0.004, 8  # as a share of the highest value; how many are written out


class HeatMap:
    """A policy, attention or ownership over a position. A notebook shows it; `to_svg` is its text.

    Args:
        position: a `Game`, a `Board` or its `stones`.
        values: one for each point, as `[size, size]` or by index, with the pass or without; or a
            mapping from vertices to values; or a player's suggestions. Tensors will do.
        signed: draw positive values as black squares and negative ones as white, as for ownership.
            By default, if any value is negative. Otherwise they are drawn as heat.
        scale: the value that is drawn at full strength; by default the largest.

    >>> from goformer import Game, load_player
    >>> game = Game(size=9).play("E5")
    >>> HeatMap(game, load_player("patterns").suggest(game), "White's move").to_svg()[:4]
    '<svg'
    """

    def __init__(
        self,
        position: Any,
        values: Any,
        title: str = "",
        *,
        signed: bool | None = None,
        scale: float | None = None,
    ) -> None:
        board = position.board() if hasattr(position, "board") else position
        is_board = isinstance(board, Board)
        self._stones = np.array(board.stones if is_board else board)
        self._last = board.moves[-1].point if is_board and board.moves else None
        size = len(self._stones)
        found = _by_index(values, size)
        self.values, self._passing = found[:-1].reshape(size, size), found[-1]
        self.title, self._scale = title, scale
        self._is_signed = bool((found < 0).any()) if signed is None else signed

    @classmethod
    def of_ownership(cls, position: Any, ownership: Any, title: str = "") -> Self:
        """From each point's expected owner, from +1 (Black) to -1 (White)."""
        return cls(position, ownership, title, signed=True, scale=1)

    @classmethod
    def of_moves(cls, game: Any, values: Any, title: str = "") -> Self:
        """From one value for each move of `game`, such as attention. Those on one point add up."""
        weights = _numbers(values)
        if weights.shape != (len(game.moves),):
            raise GoformerError(f"{len(game.moves)} moves need as many values, not {weights.size}")
        points = np.array([move.point for move in game.moves], int)
        return cls(game, np.bincount(points, weights, pass_index(game.size) + 1), title)

    def to_svg(self) -> str:
        title = self.title
        under, over = self._squares() if self._is_signed else self._heat()
        if abs(self._passing) > 0.05 * np.abs(self.values).max():
            title = f"{title}{'; ' * bool(title)}pass: {self._written(self._passing)}"
        return boards.to_svg(
            self._stones,
            None if self._last in over else self._last,
            wood=boards.WOOD if self._is_signed else _PALE_WOOD,
            under="".join(under),
            over="".join(over.values()),
            caption=title,
        )

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _squares(self) -> tuple[list[str], dict[int, str]]:
        """A square's area is its value. A stone gets one only if it belongs to the other side."""
        shares = self.values.ravel() / (self._scale or np.abs(self.values).max() or 1)
        shares, tints, over = shares.clip(-1, 1), [], {}
        for point in np.flatnonzero(np.abs(shares) > 0.03).tolist():
            share, stone = shares[point], self._stones.flat[point]
            fill, depth = (boards.BLACK, 0.25) if share > 0 else (boards.WHITE, 0.45)
            tint = f'fill="{fill}" opacity="{depth * abs(share):.2f}" shape-rendering="crispEdges"'
            tints.append(self._square(point, 1, tint, rounding=0))
            if stone * share <= 0:
                over[point] = self._square(point, 0.5 * abs(share) ** 0.5, f'fill="{fill}"')
        return tints, over

    def _heat(self) -> tuple[list[str], dict[int, str]]:
        values, size = self.values.ravel(), len(self._stones)
        shares = (values / (self._scale or np.abs(values).max() or 1)).clip(0, 1)
        ranked = [p for p in np.argsort(-shares, kind="stable").tolist() if shares[p] > _FAINTEST]
        over = {}
        for rank, point in enumerate(ranked):
            heat = shares[point] ** 0.5  # a policy's second moves would otherwise not show
            stops = np.linspace(0, 1, len(_RAMP))
            color = "".join(f"{round(np.interp(heat, stops, part)):02x}" for part in _RAMP.T)
            is_written = rank < _LABELS and shares[point] > 0.05
            y, x = divmod(point, size)
            if self._stones.flat[point]:  # a disc, inside a rim of the stone's colour
                radius = 0.37 if is_written else 0.08 + 0.29 * heat
                over[point] = f'<circle cx="{x}" cy="{y}" r="{radius:.2f}" fill="#{color}"/>'
            else:
                opacity = 1 if is_written else min(1, 0.2 + 2 * heat)
                over[point] = self._square(point, 0.92, f'fill="#{color}" opacity="{opacity:.2f}"')
            if is_written:
                text, ink = self._written(values[point]), "#fff" if heat > 0.38 else "#2b1a08"
                height = min(0.36, (0.98 if self._stones.flat[point] else 1.2) / len(text))
                over[point] += (
                    f'<text x="{x}" y="{y + 0.36 * height:.2f}" font-size="{height:.2f}" '
                    f'font-weight="600" fill="{ink}">{text}</text>'
                )
        return [], over

    def _written(self, value: float) -> str:
        are_shares = not self._is_signed and self.values.sum() + self._passing < 1.01
        return f"{value:.{0 if value >= 0.0095 else 1}%}" if are_shares else f"{value:.3g}"

    def _square(self, point: int, side: float, style: str, rounding: float = 0.16) -> str:
        y, x = (line - side / 2 for line in divmod(point, len(self._stones)))
        shape = f'width="{side:.2f}" height="{side:.2f}" rx="{rounding * side:.2f}"'
        return f'<rect x="{x:.2f}" y="{y:.2f}" {shape} {style}/>'


def _by_index(values: Any, size: int) -> np.ndarray:
    """`[size * size + 1]`."""
    found = np.zeros(pass_index(size) + 1)
    if isinstance(values, list | tuple) and all(hasattr(each, "move") for each in values):
        values = {suggestion.move: suggestion.probability for suggestion in values}
    if isinstance(values, Mapping):
        found[[to_index(move, size) for move in values]] = _numbers(list(values.values()))
        return found
    numbers = _numbers(values).squeeze()
    if numbers.shape not in ((size, size), (len(found) - 1,), found.shape):
        wanted = f"[{size}, {size}], [{len(found) - 1}] or [{len(found)}]"
        raise GoformerError(f"a heat map's values must be {wanted}, not {list(numbers.shape)}")
    found[: numbers.size] = numbers.ravel()
    return found


def _numbers(values: Any) -> np.ndarray:
    numbers = np.array(values.tolist() if hasattr(values, "tolist") else values, float)
    if not np.isfinite(numbers).all():
        raise GoformerError("a heat map's values must be finite")
    return numbers
