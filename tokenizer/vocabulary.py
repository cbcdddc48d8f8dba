"""The tokens. A point's id is its index on the 19×19 board, and `X` follows as the pass does.

PGN counts rows from the bottom, so a smaller board uses the lower left corner's tokens.
"""

from functools import cache

import numpy as np

_GRID = 19
POINTS = [column + row for row in "srqponmlkjihgfedcba" for column in "ABCDEFGHIJKLMNOPQRS"]
TOKENS = [*POINTS, "X", ">", "<s>", "</s>", "<pad>"]
PASS_ID, MARK_ID, START_ID, END_ID, PAD_ID = range(len(POINTS), len(TOKENS))


@cache
def move_ids(size: int) -> np.ndarray:
    """The token id of each index of a `size`×`size` board, the pass included."""
    ids = np.append(np.arange(_GRID**2).reshape(_GRID, _GRID)[-size:, :size], PASS_ID)
    ids.flags.writeable = False
    return ids
