"""A GoFormer's own games against varied opponents, for a teacher to label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from practice_games import GAMES_AT_ONCE, play_together, spoiled
from transformers import DynamicCache

from goformer import Board, Game, Player, Policy, Rules
from goformer.models.goformer.encoding import encode
from goformer.models.goformer.memory import forget_memories
from goformer.models.goformer.policy import LanguageModelPolicy
from goformer.search.endgame import playable_moves

HEATS = (0.3, 0.5, 0.7, 1.0)
_SHORTEST, _MOVES_A_CHECK = 240, 13  # odd, so that either side may be the one to pass
START = Game(komi=7.5, rules=Rules.named("chinese"))


class SideBySide(LanguageModelPolicy):
    """For games of one length that grow together: one cache serves them all. It writes no `>`."""

    _texts: Sequence[bytes] = ()  # the tokens of each row of the cache

    @torch.inference_mode()
    def probabilities(self, games: Sequence[Game]) -> np.ndarray:
        ids = np.stack([encode(game, None).ids for game in games])
        known = len(self._texts[0]) // ids.itemsize if self._texts else 0
        rows = {tokens: row for row, tokens in enumerate(self._texts)}
        kept = [rows.get(each[:known].tobytes(), -1) for each in ids]
        if -1 in kept or known == ids.shape[1]:
            known, self._cache = 0, DynamicCache()
        elif kept != list(range(len(self._texts))):
            self._cache.batch_select_indices(torch.tensor(kept))
        new = torch.from_numpy(ids[:, known:]).to(self.model.device)
        logits = self.model(new, cache=self._cache, logits_to_keep=1).logits[:, -1]
        forget_memories(self._cache, 1)
        self._texts = [each.tobytes() for each in ids]
        return self._by_index(logits)


def sensible(board: Board) -> np.ndarray:
    """By index. A model that has not learned to pass would fill its own eyes."""
    return np.append(playable_moves(board)[0], True)


def finished(game: Game, judge: Player) -> Game:
    """Ended about where `judge` would pass, and won by the side that it sees ahead."""
    cuts = map(game.upto, range(_SHORTEST, len(game.moves), _MOVES_A_CHECK))
    game = next((cut.play("pass") for cut in cuts if judge.choose(cut) == "pass"), game)
    return replace(game, result="B+" if judge.judge(game).black_lead > 0 else "W+")


def _opening(rng: np.random.Generator) -> Game:
    """Two moves: a third of the time in the corners, and else anywhere from the third line up."""
    lines = (2, 3, 15, 16) if rng.random() < 1 / 3 else range(2, 17)
    points = [19 * row + column for row in lines for column in lines]
    return START.play(*rng.choice(points, 2, replace=False).tolist())


def games_between(first: Policy, second: Policy, games: int, seed: int) -> Iterator[Game]:
    """To two passes. Each side has Black in half of them."""
    rng = np.random.default_rng(seed)
    for sides, count in ((first, second), games - games // 2), ((second, first), games // 2):
        for done in range(0, count, GAMES_AT_ONCE):
            starts = [_opening(rng) for _ in range(min(GAMES_AT_ONCE, count - done))]
            yield from play_together(sides, starts, rng, HEATS, sensible)


def sparring(
    first: Policy, second: Policy, judge: Player, games: int, seed: int, marked: bool
) -> Iterator[Game]:
    """Only `marked` games keep their result, and so get `>`."""
    for game in games_between(first, second, games, seed):
        game = finished(game, judge)
        yield game if marked else replace(game, result=None)


def human(games: Iterable[Game], seed: int) -> Iterator[Game]:
    """Playouts finish a fifth of them. GoFormer sees neither rules nor komi, so all count area."""
    rng = np.random.default_rng(seed)
    for game in games:
        game = spoiled(game, rng) if rng.random() < 0.2 else game
        yield replace(game.flattened(), rules=START.rules, result=None)
