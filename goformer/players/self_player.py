"""A player for games to learn from. It searches many at once, and keeps what it finds as labels."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

import numpy as np

from goformer.data.labels import Labels
from goformer.features.lines import Lines
from goformer.models.policy import Policy
from goformer.players.base import Player, Turn
from goformer.players.model_player import ModelPlayer, Thought
from goformer.players.options import PlayerOptions
from goformer.records import Game
from goformer.rules import to_vertex
from goformer.search import Evaluation, Judgement
from goformer.search.endgame import is_wide_open
from goformer.search.forest import Root, search_together
from goformer.search.remembering import Remembering

_MOST_NODES = 2**23  # times moves, in all the trees: 64 MB
_SETTLED, _SURE = 0.9, 0.97  # mean ownership and a win rate, from which little is left to learn
_ONCE_DECIDED, _SMALL_SEARCH = 1 / 3, 8


@dataclass(frozen=True, kw_only=True)
class SelfPlay:
    """How a `SelfPlayer` searches.

    Attributes:
        visits: of a full search.
        full_share: the share of moves that get one, and a third of that once a game is decided.
            The others get an eighth of the visits, and no label. Judging is learned from games
            and not from positions, so more and quicker games teach it better.
        to_the_end: play until all dead stones are captured, so that no judge is needed. Such games
            must be counted by area.
        temperature, top_k: draw each move by what the search found, as a player's options do.
    """

    visits: int
    root: Root = "gumbel"
    full_share: float = 1.0
    to_the_end: bool = False
    temperature: float | None = None
    top_k: int | None = None


class _Note(NamedTuple):
    played: int  # moves
    policy: np.ndarray | None  # if the search was a full one
    seen: Judgement


class SelfPlayer(ModelPlayer):
    def __init__(self, policy: Policy, settings: SelfPlay) -> None:
        drawing = PlayerOptions(temperature=settings.temperature, top_k=settings.top_k)
        super().__init__(policy, drawing)
        self.settings, self.notes = settings, list[_Note]()
        # The players of all games share it, since each side meets what the other has looked at.
        self._memory = self._heads and Remembering(self._heads.evaluate_lines)

    @property
    def games_at_once(self) -> int:  # type: ignore[override]
        fitting = _MOST_NODES // (self.settings.visits * 19 * 19)
        return max(1, min(fitting, 4 * self.policy.games_at_once - 3))

    def for_game(self, seed: int) -> Self:
        player = copy.copy(self)
        player.reset(seed)
        player.notes = []
        return player

    def dead_stones(self, game: Game) -> list[int]:
        return [] if self.settings.to_the_end else super().dead_stones(game)

    def choose_together(self, turns: Sequence[Turn]) -> list[str]:
        settings, games = self.settings, [self._accepted(turn.game) for turn in turns]
        players = [cast(SelfPlayer, turn.player) for turn in turns]
        legal = np.array([turn.board.legal_mask(suicide=False) for turn in turns])
        if not settings.to_the_end:
            legal[:, -1] = [not is_wide_open(turn.board) for turn in turns]
        draws = np.array([player._rng.random() for player in players])
        is_full = np.zeros(len(games), dtype=bool)

        def visits(first: Evaluation) -> np.ndarray:
            is_full[:] = draws < settings.full_share * np.where(
                _is_decided(first), _ONCE_DECIDED, 1
            )
            return np.where(is_full, settings.visits, max(settings.visits // _SMALL_SEARCH, 2))

        if self._memory:
            self._memory.next_search()
        found = search_together(
            self._evaluate_lines,
            games,
            legal,
            visits,
            [player._rng for player in players],
            most_visits=settings.visits,
            root=settings.root,
            to_the_end=settings.to_the_end,
        )
        moves = []
        for n, (player, turn) in enumerate(zip(players, turns, strict=True)):
            policy, seen = found.improved.probabilities[n], found.improved.judgement(n)
            player.notes.append(_Note(len(turn.game.moves), policy if is_full[n] else None, seen))
            if settings.to_the_end:
                moves.append(to_vertex(int(found.moves[n]), turn.game.size))
            else:
                chosen = np.arange(len(policy)) == found.moves[n]
                chances = policy if self.options.heat else (policy + chosen) / 2
                moves.append(player._decide(turn, Thought(chances, None, seen.ownership)))
        return moves

    def _evaluate_lines(self, lines: Lines) -> Evaluation:
        return self._memory(lines) if self._memory else self._evaluate(lines.positions())


def _is_decided(seen: Evaluation) -> np.ndarray:
    is_won = np.maximum(seen.black_win_rates, 1 - seen.black_win_rates) > _SURE
    if seen.ownership is None:
        return is_won
    return is_won | (abs(seen.ownership).mean(axis=(1, 2)) > _SETTLED)


def labels_of(game: Game, sides: Sequence[Player], hindsight: float = 0.0) -> Labels | None:
    """What the searches of a counted `game` found, if its players made any.

    Args:
        hindsight: the share of each judgement that is taken from the next move's, and so in the
            end from the count. This is λ of temporal-difference learning.
    """
    notes = [note for side in sides if isinstance(side, SelfPlayer) for note in side.notes]
    notes = sorted((n for n in notes if n.played < len(game.moves)), key=lambda note: note.played)
    if game.margin is None or game.ownership is None:
        return None
    later = np.array([(1 + np.sign(game.margin)) / 2, game.margin, *game.ownership])
    kept = []
    for count, policy, seen in reversed(notes):
        owners = later[2:] if seen.ownership is None else seen.ownership.ravel()
        own = np.concatenate([[seen.black_win_rate, seen.black_lead], owners])
        later = own + hindsight * (later - own)
        if policy is not None:
            kept.append((count, policy, later))
    if not kept:
        return None
    counts, policies, judged = map(np.array, zip(*reversed(kept), strict=True))
    ownership = judged[:, 2:].reshape(-1, game.size, game.size)
    return Labels(counts.tolist(), policies, judged[:, 0], judged[:, 1], ownership)
