"""The 3×3 shapes around an empty point, and their classes up to symmetry.

A *code* is a cell's 16-bit pattern (see `rules.kernel`), seen with Black to move. Of the 65,536
codes, 7,641 can occur on a board. They fall into 1,107 classes, and a class has one weight.
"""

from functools import cache
from typing import Any

import numpy as np

from goformer._support.jit import formula
from goformer.rules.kernel import BLACK, EDGE, EMPTY, WHITE

NUM_SHAPES = 1107
_SHIFTS = 2 * np.arange(8)
_RING_IN_DIAGRAM = (1, 2, 5, 8, 7, 6, 3, 0)
_SYMBOLS = {
    ".": (EMPTY,),
    "X": (BLACK,),
    "O": (WHITE,),
    "#": (EDGE,),
    "x": (EMPTY, WHITE),
    "o": (EMPTY, BLACK),
    "?": (EMPTY, BLACK, WHITE, EDGE),
}


def _rings(codes: np.ndarray) -> np.ndarray:
    return codes[:, None] >> _SHIFTS & 3


def _codes(rings: np.ndarray) -> np.ndarray:
    return (rings << _SHIFTS).sum(axis=1)


@cache
def _possible() -> tuple[np.ndarray, np.ndarray]:
    """The codes that can occur, and the class of each."""
    edges = _rings(np.arange(2**16)) == EDGE
    sides, corners = edges[:, ::2], edges[:, 1::2]
    corners_agree = (corners == (sides | np.roll(sides, -1, axis=1))).all(axis=1)
    codes = np.flatnonzero(corners_agree & ~(sides[:, :2] & sides[:, 2:]).any(axis=1))
    rings, around = _rings(codes), np.arange(8)
    turned = [rings[:, (way * around + turn) % 8] for way in (1, -1) for turn in (0, 2, 4, 6)]
    return codes, np.unique(np.min([_codes(r) for r in turned], axis=0), return_inverse=True)[1]


@cache
def shape_classes() -> np.ndarray:
    """`[2, 65536]`: each code's class for Black and for White to move; -1 if it cannot occur."""
    codes, classes = _possible()
    table = np.full((2, 2**16), -1, dtype=np.int16)
    table[0, codes] = classes
    table[1, _codes(np.array([EMPTY, WHITE, BLACK, EDGE])[_rings(codes)])] = classes
    return table


@cache
def _examples() -> np.ndarray:
    codes, classes = _possible()
    return _rings(codes[np.unique(classes, return_index=True)[1]])


@cache
def own_eyes() -> np.ndarray:
    """For each class, whether the point is a real eye of the side to move."""
    sides, corners = _examples()[:, ::2], _examples()[:, 1::2]
    spoiled = (corners == WHITE).sum(axis=1) + (corners == EDGE).any(axis=1)
    return np.isin(sides, (BLACK, EDGE)).all(axis=1) & (spoiled < 2)


def classes_of(windows: np.ndarray) -> np.ndarray:
    """For `[..., 9]` colours in reading order, with Black to move."""
    rings = windows[..., _RING_IN_DIAGRAM].reshape(-1, 8)
    return shape_classes()[0, _codes(rings)].reshape(windows.shape[:-1])


@formula
def with_middle(middle: Any, around: Any) -> Any:
    """Numbers a class together with its middle point, which is 0 if empty, 1 if own, or else 2."""
    return NUM_SHAPES * middle + around


def matching(diagram: str) -> np.ndarray:
    """For each class, whether any of its symmetries fits a diagram such as `"XOX ... ???"`.

    `X` is the side to move and `O` the other; `x` is any point but `X`, and `o` any but `O`; `#` is
    off the board, and `?` is anything. The move is in the middle.
    """
    symbols = diagram.replace(" ", "")
    codes, classes = _possible()
    rings = _rings(codes)
    fits = [np.isin(rings[:, n], _SYMBOLS[symbols[at]]) for n, at in enumerate(_RING_IN_DIAGRAM)]
    return np.isin(np.arange(NUM_SHAPES), classes[np.all(fits, axis=0)])


def diagram_of(shape: int) -> str:
    """One member of a class, as `matching` reads it."""
    symbols = ["."] * 9
    for color, at in zip(_examples()[shape], _RING_IN_DIAGRAM, strict=True):
        symbols[at] = ".XO#"[color]
    return " ".join("".join(symbols[start : start + 3]) for start in (0, 3, 6))
