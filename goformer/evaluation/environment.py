"""`goformer.env`, which can be imported without the extra that it needs."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from goformer.errors import GoformerError
from goformer.players import DEFAULT_PLAYER, Player
from goformer.records import Game
from goformer.rules import Rules, handicap_points

if TYPE_CHECKING:
    from pettingzoo import AECEnv


def env(
    size: int = 9,
    *,
    komi: float | None = None,
    rules: Rules | str = "tromp-taylor",
    handicap: int = 0,
    max_moves: int | None = None,
    judge: Player | str = DEFAULT_PLAYER,
    render_mode: str | None = None,
) -> "AECEnv":
    """A PettingZoo environment with an action mask. It needs the extra `env`.

    An action is a point's index, or `size * size` for a pass. The winner gets +1, and the loser -1.

    Args:
        komi: by default 7.5, or 0.5 with a handicap.
        max_moves: a game ends at two passes, or at this many moves; by default three a point.
        judge: the PLAYER that names the dead stones, under rules that take any off.
        render_mode: `ansi` returns the board as text, and `human` prints it after each move.
    """
    if not find_spec("pettingzoo"):
        raise GoformerError("goformer.env needs PettingZoo: pip install 'goformer[env]'")
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

    from goformer.evaluation.pettingzoo_env import GoEnv

    stones = tuple(sorted(handicap_points(size, handicap))) if handicap else ()
    start = Game(size=size, setup_black=stones).under(rules, komi)
    return OrderEnforcingWrapper(GoEnv(start, max_moves, judge, render_mode))
