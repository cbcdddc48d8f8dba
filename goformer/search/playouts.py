"""Pattern playouts from Python."""

import copy
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from goformer.errors import ModelError
from goformer.features.capture_race import MAX_PLIES, PLY
from goformer.features.context import FEATURES
from goformer.features.prior import MAX_FEATURES, PRIOR_SIZE
from goformer.features.shapes import NUM_SHAPES, own_eyes, shape_classes
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.rules import Board
from goformer.rules.kernel import PASS, by_point
from goformer.search import learning_kernel, playout_kernel, prior_kernel
from goformer.search.judgement import Judgement

SELF_ATARI_FEATURES = [FEATURES.index("self_atari"), FEATURES.index("self_atari_group")]
Seed = int | np.random.Generator | None


@dataclass(frozen=True)
class Rollouts:
    """The outcome of some playouts from one position."""

    leads: np.ndarray  # [playouts]: Black's area less White's, before komi
    ownership: np.ndarray  # [size, size]: mean final owner, from +1 (Black) to -1 (White)

    def results(self, komi: float) -> np.ndarray:
        """+1 for each win of Black, -1 for each loss, and 0 for each draw."""
        return np.sign(self.leads - komi)


class MoveFeatures(NamedTuple):
    """Arrays by index, without the pass."""

    shapes: np.ndarray  # class of the 3×3 shape; -1 where playouts never play
    contexts: np.ndarray  # bit n is set if the move has `FEATURES[n]`
    probabilities: np.ndarray


class PlayoutPolicy:
    """Plays games out, drawing each move by a softmax. A side never fills its own eye.

    A move's logit is the weight of its 3×3 shape plus the weights of its context. With no
    arguments, the policy is uniform.

    >>> PlayoutPolicy().run(Board(9), playouts=100, seed=0).ownership.shape
    (9, 9)

    Args:
        shapes: `[1107]`, one for each class.
        contexts: one for each of `FEATURES`. Those of self-atari count as zero if they are
            positive. `None` leaves context out, which is about twice as fast.
        reads_fights: where a chain has two liberties, only the moves that help count as attacking
            or defending it, and so do ataris on its neighbours.
        prior: the weights by which a `TreeSearch` ranks moves. Without them it ranks them as
            playouts do. Playouts never use them.
    """

    def __init__(
        self,
        shapes: np.ndarray | None = None,
        contexts: np.ndarray | None = None,
        *,
        reads_fights: bool = False,
        prior: np.ndarray | None = None,
    ) -> None:
        shapes = np.zeros(NUM_SHAPES) if shapes is None else np.asarray(shapes, dtype=float)
        logits = np.zeros(len(FEATURES)) if contexts is None else np.array(contexts, dtype=float)
        if shapes.shape != (NUM_SHAPES,) or logits.shape != (len(FEATURES),):
            raise ModelError(
                f"playouts need {NUM_SHAPES} shape and {len(FEATURES)} context weights"
            )
        if not (np.isfinite(shapes).all() and np.isfinite(logits).all()):
            raise ModelError("some playout weights are not finite")
        self._record = np.zeros(1, playout_kernel.TABLES)
        policy = self._record[0]

        scaled = playout_kernel.MAX_WEIGHT * np.exp(
            np.minimum(shapes - shapes[~own_eyes()].max(), 0)
        )
        # The appended zero is the weight of class -1, the codes that cannot occur.
        weights = np.append(np.maximum(scaled.round(), 1) * ~own_eyes(), 0).astype(np.int64)
        black, white = weights[shape_classes()]
        policy["weight"], policy["shape"] = black | white << 32, shape_classes()

        logits[SELF_ATARI_FEATURES] = np.minimum(logits[SELF_ATARI_FEATURES], 0)
        factors = np.append(np.exp(logits.clip(-30, 30)), 0)  # the last bit forbids a move
        has_bit = np.arange(256)[:, None] >> np.arange(8) & 1
        policy["low_factor"] = np.where(has_bit, factors[:8], 1).prod(axis=1)
        policy["high_factor"] = np.where(has_bit, factors[8:], 1).prod(axis=1)
        policy["uses_context"] = contexts is not None
        policy["reads_fights"] = reads_fights
        if prior is not None:
            if np.shape(prior) != (PRIOR_SIZE,) or not np.isfinite(prior).all():
                raise ModelError(f"a tree's prior needs {PRIOR_SIZE:,} finite weights")
            policy["has_prior"], policy["prior"] = True, prior

    def run(self, board: Board, playouts: int, seed: Seed = None) -> Rollouts:
        worker, leads = new_worker(seed), np.empty(playouts, np.int64)
        playout_kernel.run_playouts(worker, self._start(board), self._record, leads)
        return Rollouts(leads, by_point(worker["owned"][0], board.size) / max(playouts, 1))

    def features(self, board: Board) -> MoveFeatures:
        """What the policy sees of each move of the side to move. Superko is not checked."""
        points = board.size**2
        found = MoveFeatures(
            np.empty(points, np.int64), np.empty(points, np.int64), np.empty(points)
        )
        learning_kernel.describe_moves(self._worker_at(board, 0), self._record, *found)
        return found

    def sample(self, board: Board, moves: int, seed: Seed = None, play: bool = True) -> np.ndarray:
        """Indices of the next `moves` moves of a playout; or, without `play`, of as many draws."""
        indices = np.empty(
            min(moves, playout_kernel.MAX_PLAYOUT_MOVES) if play else moves, np.int64
        )
        learning_kernel.draw_moves(self._worker_at(board, seed), self._record, indices, play)
        return indices

    def gradients(
        self, board: Board, playouts: int, seed: Seed = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each playout's lead, and `[playouts, 2, weights]`: the gradient of the log-probability
        of Black's moves and of White's, by the shape weights and then the context weights."""
        leads = np.empty(playouts, np.int64)
        gradients = np.zeros((playouts, 2, NUM_SHAPES + len(FEATURES)))
        start = self._start(board)
        learning_kernel.run_with_gradients(new_worker(seed), start, self._record, leads, gradients)
        return leads, gradients

    def _without_prior(self) -> "PlayoutPolicy":
        twin = copy.copy(self)
        twin._record = self._record.copy()
        twin._record["has_prior"] = False
        return twin

    def _tree_priors(self, board: Board) -> np.ndarray:
        """By index, with the pass."""
        worker = self._worker_at(board, 0)
        prior_kernel.weigh_root(worker, self._record, new_plies(), _before_last(board))
        return np.append(by_point(worker["chance"][0], board.size), worker["chance"][0, PASS])

    def _start(self, board: Board) -> np.ndarray:
        start = np.zeros(1, playout_kernel.PLAYOUT)
        start["position"] = board._position
        playout_kernel.prepare_start(start, self._record)
        return start

    def _worker_at(self, board: Board, seed: Seed) -> np.ndarray:
        worker = new_worker(seed)
        worker["playout"] = self._start(board)
        return worker


@cache
def flat_policy(reads_fights: bool = False) -> PlayoutPolicy:
    """A policy that sees every feature and prefers none."""
    return PlayoutPolicy(contexts=np.zeros(len(FEATURES)), reads_fights=reads_fights)


def prior_features(board: Board) -> np.ndarray:
    """`[points, features]`: each move's places among the prior's weights, padded with zeros."""
    found = np.zeros((board.size**2, MAX_FEATURES), np.int32)
    prior_kernel.describe_moves(
        flat_policy()._worker_at(board, 0), new_plies(), _before_last(board), found
    )
    return found


def _before_last(board: Board) -> int:
    return board.moves[-2].point if len(board.moves) > 1 else board.size**2


def new_plies() -> np.ndarray:
    """Room to read ladders in. Memory is taken only as it is touched."""
    return np.empty(MAX_PLIES + 1, PLY)


def new_worker(seed: Seed) -> np.ndarray:
    worker = np.zeros(1, playout_kernel.WORKER)
    worker["random"] = np.random.default_rng(seed).integers(2**63)
    return worker


def judge_by_playouts(
    game: Game, policy: PlayoutPolicy, playouts: int, seed: Seed = 0
) -> Judgement:
    """The answer for a player that has no heads."""
    board = game.board()
    played, komi = policy.run(board, playouts, seed), area_komi(game)
    win_rate = (1 + played.results(komi).mean()) / 2
    lead = float(played.leads.mean()) - komi
    return Judgement(float(win_rate), lead, played.ownership, board.stones)
