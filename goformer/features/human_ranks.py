"""What KataGo's networks that imitate people are told of the players. *Own* is the side to move.

They are shown a game on KGS in March 2020, with 20 minutes and five periods of 30 seconds, as in
KataGo's `rank_` profiles.

| Inputs | Content |
|---|---|
| 0–1 | each side is a person |
| 6–39, 40–73 | own and opponent rank: a one for each step from 9 dan down to it |
| 74–85 | whether the game is rated; its clock |
| 86 | the board's area |
| 87–150 | the date, on 32 waves with periods from a week up |
| 151–166 | the server |
"""

from datetime import date

import numpy as np

from goformer.errors import GoformerError
from goformer.features.lines import Lines
from goformer.records.fields import rank_strength, read_rank

NUM_INPUTS = 192
_OWN, _OPPONENT, _RATED, _BYO_YOMI, _CLOCK, _AREA, _DATE, _KGS = 6, 40, 74, 79, 82, 86, 87, 153
_WAVES, _TOP, _MOST_STEPS = 32, 9, 29  # the last is 20 kyu


def check_rank(rank: str) -> None:
    strength = rank_strength(read_rank(rank))
    if strength is None or not _TOP - _MOST_STEPS < strength <= _TOP:
        raise GoformerError(f"{rank!r} is not a rank from 20k to 9d")


def player_inputs(lines: Lines, rank: str | None = None) -> np.ndarray:
    """`[positions, NUM_INPUTS]`. Both sides have `rank`, or else the record's, or else 9 dan."""
    rows = np.tile(_circumstances(lines.size), (len(lines.rows), 1))
    for row, line, sign in zip(rows, lines.rows, lines.signs, strict=True):
        ranks = lines.games[line].black_rank, lines.games[line].white_rank
        for start, recorded in zip((_OWN, _OPPONENT), ranks[::sign], strict=True):
            row[start : start + _steps(rank or recorded)] = 1
    return rows


def _steps(rank: str | None) -> int:
    strength = rank_strength(read_rank(rank or ""))
    return 1 if strength is None else min(max(1 + _TOP - strength, 1), _MOST_STEPS)


def _circumstances(size: int) -> np.ndarray:
    row = np.zeros(NUM_INPUTS, np.float32)
    row[[0, 1, _BYO_YOMI, _KGS]], row[_RATED] = 1, 0.5
    clock = np.log([1200 + 60, 30 + 1, 5 + 2, 0 + 2])  # main time, period, periods, Canadian moves
    row[_CLOCK:_AREA] = (clock - [6.5, 3, 1.5, 1.5]) * [0.4, 0.3, 0.5, 0.25]
    row[_AREA] = np.log(size / 19)
    days = (date(2020, 3, 1) - date(1970, 1, 1)).days
    waves = np.exp(2j * np.pi * days / np.geomspace(7, 7 * 80_000, _WAVES))
    row[_DATE : _DATE + 2 * _WAVES] = waves.view(float)
    return row
