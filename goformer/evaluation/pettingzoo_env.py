"""A game of Go behind PettingZoo's interface for agents that take turns."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from goformer._support.checks import check_counts
from goformer.errors import GoformerError
from goformer.players import Player, load_player
from goformer.players.ending import final_count
from goformer.records import Game
from goformer.rules import Color, Count, pass_index

_AGENTS = {Color.BLACK: "black_0", Color.WHITE: "white_0"}  # as in PettingZoo's own Go
_COLORS = {agent: color for color, agent in _AGENTS.items()}
_PLANES, _MOVES_PER_POINT = 4, 3


class GoEnv(AECEnv):
    """`game` is the game so far, with its result once it is over."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "goformer_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(
        self, start: Game, max_moves: int | None, judge: Player | str, render_mode: str | None
    ) -> None:
        super().__init__()
        check_counts(1, max_moves=max_moves)
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise GoformerError(f"render_mode must be ansi or human, not {render_mode!r}")
        self._start = self.game = start.under(start.scoring_rules, start.scoring_komi)
        self._board, size = start.board(), start.size
        self._limit, self.render_mode = max_moves or _MOVES_PER_POINT * size**2, render_mode
        self._judge = load_player(judge) if start.scoring_rules.removes_dead else None
        self._owns_judge = self._judge is not judge
        if self._judge and (known := self._judge.board_size) not in (None, size):
            raise GoformerError(f"the judge plays on {known}×{known}, not on {size}×{size}")

        self.possible_agents, actions = list(_COLORS), pass_index(size) + 1
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in _COLORS}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, (size, size, _PLANES), np.int8),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in _COLORS
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        """Go has no chance in it, so `seed` changes nothing."""
        self.game, self._board = self._start, self._start.board()
        self.agents, self.agent_selection = list(_COLORS), _AGENTS[self.game.turn]
        self.rewards = dict.fromkeys(_COLORS, 0.0)
        self._cumulative_rewards = dict.fromkeys(_COLORS, 0.0)
        self.terminations = dict.fromkeys(_COLORS, False)
        self.truncations = dict.fromkeys(_COLORS, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in _COLORS}

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """The planes: own stones, the opponent's, whether one is Black, and a pass just made."""
        color, size = _COLORS[agent], self.game.size
        planes, own = np.empty((size, size, _PLANES), np.int8), color.sign * self._board.stones
        planes[..., 0], planes[..., 1] = own > 0, own < 0
        planes[..., 2:] = color == Color.BLACK, self.game.passes > 0
        may_move = color == self.game.turn and not self.game.result
        mask = self._board.legal_mask() & may_move
        return {"observation": planes, "action_mask": mask.astype(np.int8)}

    def step(self, action: Any) -> None:
        """An illegal action raises `IllegalMoveError`, and changes nothing."""
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        if not self.action_space(self.agent_selection).contains(action):
            last = pass_index(self.game.size)
            raise GoformerError(f"an action is a whole number from 0 to {last}, not {action!r}")
        self._board.push(int(action))
        self.game = replace(self.game, moves=self._board.moves)
        self.agent_selection = _AGENTS[self.game.turn]
        if self.game.passes >= 2 or len(self.game.moves) >= self._limit:
            self._finish(self._count())
        if self.render_mode == "human":
            self.render()

    def _count(self) -> Count:
        return final_count(self._judge, self.game).count if self._judge else self.game.count()

    def _finish(self, count: Count) -> None:
        self.game = replace(self.game, result=count.result)
        for color, agent in _AGENTS.items():
            lead = color.sign * count.black_lead
            self.rewards[agent], self.terminations[agent] = float(np.sign(lead)), True
            self.infos[agent] = {"lead": lead, "result": count.result}
        self._accumulate_rewards()

    def render(self) -> str | None:
        if self.render_mode != "human":
            return str(self._board)
        print(self._board)
        return None

    def close(self) -> None:
        if self._judge and self._owns_judge:
            self._judge.close()
