"""PUCT: the tree search whose leaves are scored by an evaluator, such as a network."""

import math
import time
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from goformer.errors import GoformerError
from goformer.records import Game
from goformer.rules import Board, Color, Move
from goformer.rules.scoring import dead_stones
from goformer.search.endgame import is_wide_open
from goformer.search.judgement import Evaluator, Judgement
from goformer.search.puct_node import Node
from goformer.search.results import Candidate, SearchResult, Watcher

_CACHED_POSITIONS = 20_000  # 3 kB each on 19×19
_VISITS_FOR_EACH_LEAF = 12  # a batch is small beside the tree, or its leaves would be ill chosen
_SECONDS_BETWEEN_WATCHES = 0.05
_CAUTION = 2.0


@dataclass(frozen=True)
class Ban:
    """`color` may not play on `points` in the first `depth` moves of a search's lines."""

    color: Color
    points: frozenset[int]
    depth: int = 1


class Leaf(NamedTuple):
    path: list[tuple[Node, int]]  # each node from the root down, and the move taken there
    game: Game
    board: Board


class PuctSearch:
    """It keeps the subtree under the moves played since its last search, and recent evaluations.

    A move's worth is its win rate, plus a little for its lead, so that a won game is still played
    well. The search has no randomness.

    >>> from goformer import load_player
    >>> result = PuctSearch(load_player("patterns").evaluate).run(Game(size=5), visits=9)
    >>> result.visits, sum(candidate.visits for candidate in result.candidates)
    (9, 8)

    Args:
        exploration: the weight of the priors.
        caution: the best move is that with the highest lower bound on its worth, this many
            standard errors down. With 0 it is the most visited.
        batch: the most leaves that are evaluated at once.
        max_visits: a tree of this size, at about 2 kB a visit, stops growing.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        *,
        exploration: float | None = None,
        caution: float | None = None,
        batch: int = 8,
        max_visits: int = 200_000,
    ) -> None:
        self._evaluator, self._batch, self._max_visits = evaluator, batch, max_visits
        self._exploration = 1.0 if exploration is None else exploration
        self._caution = _CAUTION if caution is None else caution
        self._cache: OrderedDict[Hashable, tuple[np.ndarray, Judgement]] = OrderedDict()
        self._game: Game | None = None
        self._bans: tuple[Ban, ...] = ()
        self._root: Node
        self._owned, self._owned_count = np.zeros(0), 0

    def run(
        self,
        game: Game,
        visits: int | None = None,
        seconds: float | None = None,
        stop_early: bool = False,
        watch: Watcher | None = None,
        bans: Sequence[Ban] = (),
    ) -> SearchResult:
        """Add `visits`, or search for `seconds`, whichever ends first. A new root is one visit.

        With `stop_early`, also stop once no other move can become the most visited. `watch` is
        called with the result so far, now and then and at the end.
        """
        if visits is None and seconds is None:
            raise GoformerError("a search needs a limit in visits or in seconds")
        started = watched = now = time.monotonic()
        deadline = started + (math.inf if seconds is None else seconds)
        try:
            done = self._move_root(game, tuple(bans))
            while (now := time.monotonic()) < deadline:
                left = min((visits or math.inf) - done, self._max_visits - self._root.total)
                if done:
                    left = min(left, 1 + done * (deadline - now) / max(now - started, 1e-6))
                if left < 1 or (stop_early and self._root.margin() > left):
                    break
                width = min(self._batch, 1 + self._root.total // _VISITS_FOR_EACH_LEAF, int(left))
                done += self._grow(game, width)
                if watch and now - watched >= _SECONDS_BETWEEN_WATCHES:
                    watched = now
                    watch(self._result(done))
        except BaseException:
            self._game = None  # the tree may count leaves that never came back
            raise
        result = self._result(done)
        if watch:
            watch(result)
        return result

    def _move_root(self, game: Game, bans: tuple[Ban, ...]) -> int:
        """Returns the visits that this took."""
        old, kept = self._game, self._subtree(game, bans)
        if old and not game.upto(0).continues(old.upto(0)):
            self._cache.clear()
        if kept and kept is self._root:
            return 0
        self._game, self._bans = game, bans
        self._owned, self._owned_count = np.zeros((game.size, game.size)), 0
        (fresh,) = self._expand([Leaf([], game, game.board())])
        self._root = kept or fresh
        return int(not kept)

    def _subtree(self, game: Game, bans: tuple[Ban, ...]) -> Node | None:
        old = self._game
        if old is None or bans != self._bans or not game.continues(old):
            return None
        played = game.moves[len(old.moves) :]
        node: Node | None = None if played and (bans or game.passes >= 2) else self._root
        for color, point in played:
            node = node.after(point) if node and node.turn == color else None
        return node if node and node.turn == game.turn else None

    def _grow(self, game: Game, width: int) -> int:
        """Make up to `width` visits, and return their number."""
        leaves: list[Leaf] = []
        root, done = self._root, 0
        for _ in range(width):
            path, node = root.descend(self._exploration, game.size)
            last, choice = path[-1]
            if node is None and last.is_awaited(choice):
                break
            done += 1
            if node is not None:  # the game is over there
                Node.record(path, node.first_look)
                continue
            Node.reserve(path, 1)
            moves = tuple(Move(step.turn, int(step.points[taken])) for step, taken in path)
            after = replace(game, moves=game.moves + moves, to_play=None)
            leaves.append(Leaf(path, after, after.board()))
        for (path, _, _), node in zip(leaves, self._expand(leaves), strict=True):
            last, choice = path[-1]
            last.children[choice] = node
            Node.reserve(path, -1)
            Node.record(path, node.first_look)
        return done

    def _expand(self, leaves: list[Leaf]) -> list[Node]:
        keys = [_situation(leaf) for leaf in leaves]
        new = {
            key: leaf.game for key, leaf in zip(keys, leaves, strict=True) if key not in self._cache
        }
        if new:
            seen = self._evaluator(list(new.values()))
            for number, key in enumerate(new):
                priors = seen.probabilities[number].astype(np.float32)
                self._cache[key] = priors, seen.judgement(number)
        nodes = [
            self._node(leaf, *self._cache[key]) for leaf, key in zip(leaves, keys, strict=True)
        ]
        for key in keys:
            self._cache.move_to_end(key)
        while len(self._cache) > _CACHED_POSITIONS:
            self._cache.popitem(last=False)
        return nodes

    def _node(self, leaf: Leaf, priors: np.ndarray, seen: Judgement) -> Node:
        path, game, board = leaf
        self._note(seen)
        if path and game.passes >= 2:
            return Node(game.turn, priors * 0, _counted(game, board, seen))
        legal = board.legal_mask()
        for ban in self._bans:
            if ban.color == game.turn and len(path) < ban.depth:
                legal[list(ban.points)] = False
        legal[-1] |= not legal.any()
        if is_wide_open(board):  # far behind, a network would spend every visit on the pass
            priors = np.append(priors[:-1], 0)
        return Node(game.turn, (priors + 1e-12) * legal, seen, keeps_all=not path)

    def _note(self, seen: Judgement) -> None:
        if seen.ownership is not None:
            self._owned += seen.ownership
            self._owned_count += 1

    def _result(self, done: int) -> SearchResult:
        root, candidates = self._root, []
        safest = root.safest(self._caution, len(self._owned))
        for choice in sorted(root.ranking(), key=lambda choice: choice != safest):
            win_rate, lead = root.outcome(choice)
            line, prior = root.variation(choice), float(root.priors[choice])
            candidates.append(
                Candidate(line[0], int(root.visits[choice]), win_rate, prior, line, lead)
            )
        owners = self._owned / max(self._owned_count, 1)
        return SearchResult(
            candidates, done, root.total, candidates[0].win_rate, owners, root.mean_lead()
        )


def _situation(leaf: Leaf) -> Hashable:
    """The order of the moves is left out, so that lines which meet share one evaluation."""
    position, captures = leaf.board._position[0], leaf.board.captures
    surplus = captures[Color.BLACK] - captures[Color.WHITE]
    return int(position["key"]), int(position["ko"]), leaf.game.turn, leaf.game.passes, surplus


def _counted(game: Game, board: Board, seen: Judgement) -> Judgement:
    if seen.ownership is None:
        return seen if game.scoring_rules.removes_dead else Judgement.of_count(game.count())
    return Judgement.of_count(game.count(dead_stones(board.stones, seen.ownership)))
