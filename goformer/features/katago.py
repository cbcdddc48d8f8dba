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
| 14, 17, 18 | a pass ends play; the button is there; how near the komi lies to one that allows a draw |

The rest are zero: they stand for rules and phases that only KataGo plays.
"""

import threading
from collections.abc import Sequence

import numpy as np

from goformer.features import _katago_planes
from goformer.features._katago_planes import HISTORY, NUM_PLANES
from goformer.features.replay import Arrays, Replay, one_by_one, replay_of
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.rules import kernel, pass_index

NUM_SETTINGS = 19
KOMI, KOMI_UNIT = 5, 20.0
_RULES, _PASS_ENDS, _KOMI_PARITY = slice(6, 12), 14, 18
_KO_RULES = {
    "simple": (_katago_planes.SIMPLE_KO, 0, 0),
    "positional": (_katago_planes.POSITIONAL, 1, 0.5),
    "situational": (_katago_planes.SITUATIONAL, 1, -0.5),
}
_BUTTON = 17
_thread = threading.local()


def katago_inputs(game: Game, counts: Sequence[int]) -> Arrays:
    """`planes` and `settings` after each of the rising `counts` of moves."""
    if game.edits:
        return one_by_one(katago_inputs, game, counts)
    return replayed_inputs(game, replay_of(game, counts))


def replayed_inputs(game: Game, replay: Replay) -> Arrays:
    count, size, rules = len(replay.counts), game.size, game.scoring_rules
    settings = np.zeros((count, NUM_SETTINGS), np.float32)
    histories = [
        _fill_settings(game, replay.colors[: played + 1], replay.indices[:played], row)
        for played, row in zip(replay.counts, settings, strict=True)
    ]
    if not hasattr(_thread, "desk"):
        _thread.desk = _katago_planes.new_desk()
    desks, plies = _thread.desk
    desks["ko_rule"], desks["suicide"] = _KO_RULES[rules.ko][0], rules.suicide
    desks["by_area"] = rules.scoring == "area"
    planes = np.zeros((count, NUM_PLANES, size**2), np.float32)
    _katago_planes.fill_planes(*replay, np.array(histories, np.int64), desks, plies, planes)
    return {"planes": planes.reshape(count, NUM_PLANES, size, size), "settings": settings}


def _fill_settings(game: Game, turns: np.ndarray, points: np.ndarray, settings: np.ndarray) -> int:
    """`turns` ends with the side to move. Returns how many of the last moves are shown."""
    rules, area = game.scoring_rules, game.size**2
    by_area = rules.scoring == "area"
    passed = (points[: -HISTORY - 1 : -1] == pass_index(game.size)).tolist()
    history = 0
    while history < len(passed) and turns[-1 - history] != turns[-2 - history]:
        history += 1
    is_over = passed[:2] == [True, True]
    if passed[:1] == [True] and by_area and (is_over or rules.removes_dead):
        history = 0  # or the network would expect a count with the dead stones left on the board
    else:
        settings[_PASS_ENDS] = passed[:1] == [True]
        history = min(history, 1) if is_over else history
    settings[:history] = passed[:history]

    komi = area_komi(game if len(points) == len(game.moves) else game.upto(len(points)))
    own = min(max(-komi if turns[-1] == kernel.BLACK else komi, -area - 20), area + 20)
    settings[KOMI] = own / KOMI_UNIT
    taxes = rules.tax != "none", rules.tax == "all"
    settings[_RULES] = *_KO_RULES[rules.ko][1:], rules.suicide, not by_area, *taxes
    if rules.button:
        settings[_BUTTON] = pass_index(game.size) not in points
    if by_area:  # a triangular wave that rises through zero at each komi that allows a draw
        settings[_KOMI_PARITY] = 0.5 - abs((own - area + 0.5) % 2 - 1)
    return history
