"""Games to the inputs of KataGo's networks. *Own* is the side to move.

| Planes | Content |
|---|---|
| 0–2 | on the board; own stones; opponent stones |
| 3–6 | stones whose chain has 1, 2 and 3 liberties; points that the ko rule forbids |
| 9–13 | the last five moves |
| 14–17 | stones that a ladder catches now, one and two moves ago; own ataris that start one |
| 18–19 | own and opponent area, under area counting |

| Settings | Content |
|---|---|
| 0–4 | which of the last five moves were passes |
| 5 | komi, as own points ÷ 20 |
| 6–9 | superko; positional (0.5) or situational (−0.5); suicide; territory |
| 10–11 | no points in seki; a tax on each group |
| 14, 17, 18 | a pass ends play; the button is there; how near komi is to one that allows a draw |

The rest are zero: they stand for rules and phases that only KataGo plays. For a network that
imitates ranks, the inputs of `goformer.features.human_ranks` follow the settings.
"""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from goformer.features.human_ranks import player_inputs
from goformer.features.katago_kernel import NUM_PLANES, NUM_SETTINGS, fill_inputs, new_desk
from goformer.features.lines import Lines
from goformer.features.replay import Arrays
from goformer.records import Game

_thread = threading.local()


def katago_inputs(game: Game, counts: Sequence[int]) -> Arrays:
    """`planes` and `settings` after each of the rising `counts` of moves."""
    return katago_batch(Lines.along(game, counts))


def katago_batch(
    lines: Lines,
    ladder_ages: int = 3,
    *,
    imitates_ranks: bool = False,
    area_with_suicide: bool = False,
    rank: str | None = None,
) -> Arrays:
    """Ladders take most of the time, so a network that reads fewer of their planes says so."""
    if not hasattr(_thread, "desk"):
        _thread.desk = new_desk()
    count, size = len(lines.rows), lines.size
    planes = np.zeros((count, NUM_PLANES, size**2), np.float32)
    settings = np.zeros((count, NUM_SETTINGS), np.float32)
    desks, plies = _thread.desk
    fill_inputs(*lines.arrays, desks, plies, planes, settings, ladder_ages, area_with_suicide)
    if imitates_ranks:
        settings = np.concatenate([settings, player_inputs(lines, rank)], axis=1)
    return {"planes": planes.reshape(count, NUM_PLANES, size, size), "settings": settings}


def input_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """What a network's config asks of `katago_batch`."""
    suicide = bool(config.get("area_with_suicide"))
    return {"imitates_ranks": bool(config.get("rank_sizes")), "area_with_suicide": suicide}
