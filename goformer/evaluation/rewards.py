"""Rewards for a language model's moves, as TRL's trainers ask for them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from goformer.errors import GoformerError, IllegalMoveError
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.records import Game
from goformer.records.formats.pgn import move_names
from goformer.rules import Rules

_ADDED_TOKENS = re.compile(r"^(\s*<[^<>]*>)+")
_FIRST_MOVE = re.compile(r"(?:\s|>|[0-9]+\.)*([^\s<>]*)")


class PointsReward:
    """Minus the points that a completion's first move loses, in the eyes of `judge`.

    >>> reward = PointsReward()
    >>> corner, edge, taken = reward(["1. >Dp Pd 2. >"] * 3, ["Pp", "Aa", "Dp"])
    >>> corner > edge > taken == -30
    True

    Args:
        judge: any PLAYER.
        size, komi, rules: those of the games, which PGN does not hold. A dataset's columns of
            these names take their place.
        most: no move loses more than this. An illegal move, or none, loses it all.
    """

    def __init__(
        self,
        judge: Player | str = DEFAULT_PLAYER,
        *,
        size: int = 19,
        komi: float | None = None,
        rules: Rules | str | None = None,
        most: float = 30.0,
    ) -> None:
        if not 0 < most < math.inf:
            raise GoformerError(f"most must be a finite number above 0, not {most}")
        self._game = Game(size=size).under(rules, komi)
        self._judge, self._most = load_player(judge), float(most)
        self.__name__ = "points"  # in TRL's logs

    def __call__(
        self, prompts: Sequence[str], completions: Sequence[str], **columns: Any
    ) -> list[float]:
        leads: dict[Game, float] = {}  # the completions of one prompt share much

        def lead(game: Game) -> float:
            if game not in leads:
                leads[game] = self._judge.judge(game).black_lead
            return leads[game]

        rewards = []
        for row, (prompt, completion) in enumerate(zip(prompts, completions, strict=True)):
            terms = {
                name: columns[name][row] for name in columns.keys() & {"size", "komi", "rules"}
            }
            lost = self._most
            if played := self._played(prompt, completion, **terms):
                before, after = played
                lost = min(before.turn.sign * (lead(before) - lead(after)), lost)
            rewards.append(-float(lost))
        return rewards

    def _played(
        self,
        prompt: str,
        completion: str,
        size: int | None = None,
        komi: float | None = None,
        rules: str | None = None,
    ) -> tuple[Game, Game] | None:
        """The game before and after the move, if that is legal."""
        size, text = size or self._game.size, _ADDED_TOKENS.sub("", prompt)
        terms = self._game.under(rules, komi)
        Game.from_pgn(text, size)  # a bad prompt is an error, and no fault of the model
        found = _FIRST_MOVE.match(completion)
        if found and found[1] in move_names(size):
            with suppress(IllegalMoveError):
                # Read with the move, since only White's first shows a handicap.
                game = Game.from_pgn(f"{text} {found[1]}", size).under(terms.rules, terms.komi)
                before = game.upto(len(game.moves) - 1)
                return before, before.play(game.moves[-1].point)
        return None
