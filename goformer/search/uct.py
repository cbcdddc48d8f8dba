"""The tree search whose leaves are scored by playouts."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from queue import Empty, SimpleQueue
from threading import Event, Lock

import numpy as np

from goformer.errors import GoformerError
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.rules import Move, pass_index
from goformer.rules.kernel import CELLS, PASS, by_point
from goformer.search import uct_kernel
from goformer.search.playouts import PlayoutPolicy, Seed, new_plies, new_worker
from goformer.search.results import Candidate, SearchResult, Watcher

Priors = Callable[[Sequence[Game]], np.ndarray]
"""From positions to `[positions, size * size + 1]` move probabilities, legal or not."""

_POINTS_PER_BATCH = 16_000  # a call into compiled code lasts about 10 ms on any board
_SECONDS_FOR_FULL_BATCH = 0.1
_BATCHES_PER_WATCH = 8
_SURE_WIN, _SURE_VISITS = 0.95, 1000
_LEAST_PASS_PRIOR = 1e-6
_MAX_VISITS = 2**29  # wins are counted in halves, in 32 bits


class TreeSearch:
    """UCT with RAVE. It keeps the subtree under the moves played since its last search.

    >>> result = TreeSearch(PlayoutPolicy(), seed=0).run(Game(size=9), playouts=500)
    >>> result.visits, sum(candidate.visits for candidate in result.candidates)
    (500, 500)

    Args:
        policy: scores leaves, and supplies the priors if there are no others.
        priors: a network's move probabilities. A node then gets only its best moves, up to a
            total probability of `prior_mass`.
        parallel: playouts go on while `priors` evaluates batches of leaves. Otherwise the search
            waits, so that no leaf is visited again before it has its priors.
        threads: with one thread, a seed and no `parallel`, a search is reproducible.
        exploration: the weight of the priors; by default 1.5 for a network's, 0.6 for the policy's
            learned prior, and 0.4 for its 3×3 patterns.
        expand_after: visits that a leaf needs before it gets children.
        max_nodes: when this many nodes of 36 bytes are in use, the tree stops growing.
    """

    def __init__(
        self,
        policy: PlayoutPolicy,
        *,
        priors: Priors | None = None,
        prior_mass: float = 0.9,
        parallel: bool = False,
        threads: int = 1,
        seed: Seed = None,
        exploration: float | None = None,
        expand_after: int | None = None,
        max_nodes: int = 4_000_000,
    ) -> None:
        if threads < 1 or max_nodes <= CELLS:
            raise GoformerError(f"a search needs at least one thread and over {CELLS} nodes")
        self._policy, self._priors, self._prior_mass = policy, priors, prior_mass
        self._threads, self._rng = threads, np.random.default_rng(seed)
        self._parallel = parallel and priors is not None
        self._nodes = np.empty(max_nodes, uct_kernel.NODE)  # memory is taken only as it is touched
        self._tree = np.zeros(1, uct_kernel.TREE)
        usual = 1.5 if priors else 0.6 if policy._record["has_prior"][0] else 0.4
        self._tree["exploration"] = usual if exploration is None else exploration
        self._tree["expand_after"] = expand_after or (15 if priors else 4)
        self._tree["max_requests"] = uct_kernel.MAX_REQUESTS if priors else 0
        self._tree["waits"] = not self._parallel
        self._network_lock = Lock()
        self._game: Game | None = None

    def run(
        self,
        game: Game,
        playouts: int | None = None,
        seconds: float | None = None,
        stop_early: bool = False,
        watch: Watcher | None = None,
    ) -> SearchResult:
        """Search until `playouts` or `seconds` run out, whichever comes first.

        With `stop_early`, also stop once no other move can become the most visited, or the game
        is as good as won. `watch` is called with the result so far, now and then and at the end.
        """
        if playouts is None and seconds is None:
            raise GoformerError("a search needs a limit in playouts or in seconds")
        deadline = time.monotonic() + (np.inf if seconds is None else seconds)
        self._move_root(game)
        start = self._policy._start(game.board())
        workers = [new_worker(self._rng) for _ in range(self._threads)]
        haste = 1 if seconds is None else min(1, seconds / _SECONDS_FOR_FULL_BATCH)
        budget = _Budget(playouts or _MAX_VISITS, int(haste * _POINTS_PER_BATCH / game.size**2))
        waiting: SimpleQueue[int] = SimpleQueue()

        def work(worker: np.ndarray) -> None:
            requests = np.empty(uct_kernel.MAX_REQUESTS, np.int64)
            arrays = self._tree, self._nodes, worker, start, self._policy._record, new_plies()
            for number, batch in enumerate(iter(budget.take, 0), 1):
                while batch:
                    done, asked = uct_kernel.simulate(*arrays, batch, requests)
                    batch -= done
                    if self._parallel:
                        for leaf in requests[:asked].tolist():
                            waiting.put(leaf)
                    elif asked:
                        self._expand(game, requests[:asked].tolist())
                    if time.monotonic() >= deadline:
                        return
                if stop_early and self._is_decided(budget.left + self._threads * budget.batch):
                    return
                if watch and worker is workers[0] and number % _BATCHES_PER_WATCH == 0:
                    watch(self._result(game, workers))

        if self._threads == 1 and not self._parallel:
            work(workers[0])
        else:
            with ThreadPoolExecutor(self._threads) as pool:
                running = [pool.submit(work, worker) for worker in workers]
                try:
                    while self._parallel and not all(future.done() for future in running):
                        self._expand(game, _take_batch(waiting))
                    for future in running:
                        future.result()
                finally:
                    budget.cancelled.set()
            while not waiting.empty():
                self._nodes["claims"][waiting.get()] = 0  # a later search may ask again
        result = self._result(game, workers)
        if watch:
            watch(result)
        return result

    def _children(self, index: int) -> np.ndarray:
        first = int(self._nodes["children"][index])
        return self._nodes[first : first + int(self._nodes["child_count"][index]) * (first > 0)]

    def _is_decided(self, playouts_left: int) -> bool:
        children = self._children(0)
        *others, best = children[children["visits"].argsort()[-2:]]
        is_won = (
            best["visits"] >= _SURE_VISITS and best["half_wins"] > 2 * _SURE_WIN * best["visits"]
        )
        return bool(is_won or not others or best["visits"] - others[0]["visits"] > playouts_left)

    def _move_root(self, game: Game) -> None:
        root = self._reusable(game)
        self._game, self._tree["komi"] = game, area_komi(game)
        if root:
            kept = np.empty_like(self._nodes)
            self._tree["used"] = uct_kernel.copy_subtree(self._nodes, root, kept)
            self._nodes = kept
        legal = game.board().legal_mask(suicide=False)
        # Below the root only simple ko is known, so a kept child may break superko.
        if root is None or not legal[_indices(game.size)[self._children(0)["cell"]]].all():
            self._nodes[0] = 0
            self._tree["used"] = 1
            self._expand(game, [0])

    def _reusable(self, game: Game) -> int | None:
        """The expanded node that stands for `game`, if the tree has one."""
        old = self._game
        if old is None or not game.continues(old) or self._nodes["visits"][0] > _MAX_VISITS // 2:
            return None
        index, turn = 0, old.turn
        for color, point in game.moves[len(old.moves) :]:
            (found,) = np.nonzero(_indices(game.size)[self._children(index)["cell"]] == point)
            if color != turn or not len(found):
                return None
            index, turn = int(self._nodes["children"][index] + found[0]), turn.opponent
        return index if turn == game.turn and len(self._children(index)) else None

    def _expand(self, root: Game, leaves: list[int]) -> None:
        if not leaves:
            return
        games = [self._game_at(root, leaf) for leaf in leaves]
        if self._priors:
            with self._network_lock:
                proposals = self._priors(games)
        else:
            proposals = np.array([self._policy._tree_priors(game.board()) for game in games])
        for leaf, game, priors in zip(leaves, games, proposals, strict=True):
            priors = priors * game.board().legal_mask(suicide=False)
            if self._priors:
                priors = _best_moves(priors, self._prior_mass)
            by_cell = np.zeros(CELLS)
            by_point(by_cell, game.size)[:] = priors[:-1].reshape(game.size, game.size)
            if not by_cell.any() or not _loses_by_passing(game):
                by_cell[PASS] = max(priors[-1], _LEAST_PASS_PRIOR)
            uct_kernel.expand(self._tree, self._nodes, leaf, by_cell)

    def _game_at(self, root: Game, index: int) -> Game:
        points = []
        while index:
            points.append(int(_indices(root.size)[self._nodes["cell"][index]]))
            index = self._nodes["parent"][index]
        sides = root.turn, root.turn.opponent
        moves = tuple(Move(sides[ply % 2], point) for ply, point in enumerate(reversed(points)))
        return replace(root, moves=root.moves + moves, to_play=sides[len(moves) % 2])

    def _result(self, game: Game, workers: list[np.ndarray]) -> SearchResult:
        children, first, size = self._children(0), int(self._nodes["children"][0]), game.size
        rave = children["rave_wins"] / children["rave_visits"]
        visits = children["visits"]
        rates = np.where(visits > 0, children["half_wins"] / np.maximum(2 * visits, 1), rave)
        candidates = []
        for child in np.lexsort((-rates, -visits)).tolist():
            line = self._variation(first + child, size)
            prior = float(children["prior"][child])
            candidates.append(
                Candidate(line[0], int(visits[child]), float(rates[child]), prior, line)
            )
        playouts = sum(int(worker["finished"][0]) for worker in workers)
        owned = np.sum([by_point(worker["owned"][0], size) for worker in workers], axis=0)
        total, win_rate = int(self._nodes["visits"][0]), candidates[0].win_rate
        lead = game.turn.sign * (float(owned.sum()) / playouts - area_komi(game))
        return SearchResult(candidates, playouts, total, win_rate, owned / playouts, lead)

    def _variation(self, index: int, size: int) -> tuple[int, ...]:
        cells = [self._nodes["cell"][index]]
        while self._nodes["children"][index] and (visits := self._children(index)["visits"]).any():
            index = self._nodes["children"][index] + visits.argmax()
            cells.append(self._nodes["cell"][index])
        return tuple(_indices(size)[cells].tolist())


class _Budget:
    """Playouts, handed to threads a batch at a time."""

    def __init__(self, playouts: int, batch: int) -> None:
        self.left, self.batch = playouts, max(1, min(batch, playouts // 8))
        self.cancelled, self._lock = Event(), Lock()

    def take(self) -> int:
        with self._lock:
            taken = 0 if self.cancelled.is_set() else min(self.batch, self.left)
            self.left -= taken
            return taken


def _take_batch(waiting: SimpleQueue[int]) -> list[int]:
    try:
        leaves = [waiting.get(timeout=0.002)]
    except Empty:
        return []
    return leaves + [waiting.get() for _ in range(min(waiting.qsize(), 15))]


def _best_moves(priors: np.ndarray, mass: float) -> np.ndarray:
    """Zero all but the most likely moves that together hold `mass` of the probability."""
    order = np.argsort(-priors)
    before = np.cumsum(priors[order]) - priors[order]
    kept = priors.copy()
    kept[order[before >= mass * priors.sum()]] = 0
    return kept


@cache
def _indices(size: int) -> np.ndarray:
    """The index of each cell."""
    indices = np.full(CELLS, pass_index(size))
    by_point(indices, size)[:] = np.arange(size * size).reshape(size, size)
    return indices


def _loses_by_passing(game: Game) -> bool:
    """Playouts go on after two passes, and capture the stones that these rules would leave."""
    if game.scoring_rules.removes_dead:
        return False
    return game.turn.sign * game.count().black_lead < 0
