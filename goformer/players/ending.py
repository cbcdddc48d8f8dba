"""How a game ends: when to pass or resign, which stones are dead, and the count.

GTP, matches, self-play, reviews and the page all ask here.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from goformer.players.base import Player
from goformer.records import Game
from goformer.rules import Board, Color, Count, Move, pass_index
from goformer.rules.scoring import dead_stones as lost_by_ownership
from goformer.rules.scoring import label_regions
from goformer.search.endgame import playable_moves, read_endgame
from goformer.search.fight import groups
from goformer.search.judgement import Evaluator
from goformer.search.settling import Fates, endings

_LATE = 0.7  # games are seldom over before this many moves for each point of the board
_UNFINISHED = 0.2  # of the board: a finished game has far fewer neutral points
_PLAYED = 1 / 3  # moves for each point; with fewer, a position was set up and not played
_FAR_FROM_THE_RECORD = 5  # points
_FIRST_ENDINGS, _MORE_ENDINGS = range(3), range(3, 8)  # symmetries


# Passing and resigning


def might_end(game: Game, chances: np.ndarray) -> bool:
    is_late = len(game.moves) >= _LATE * game.size**2
    return bool(is_late or game.passes or chances.argmax() == pass_index(game.size))


def plainly_goes_on(board: Board, chances: np.ndarray) -> bool:
    """Whether the best move is a safe one in a region that touches both sides."""
    best = int(chances.argmax())
    if best == pass_index(board.size) or board.ownership().flat[best]:
        return False
    return bool(playable_moves(board)[1][best])


def is_mostly_open(board: Board, ownership: np.ndarray | None = None) -> bool:
    """Whether over half the board is empty, and not territory of the side to move.

    However sure an estimate is that the opponent will get those points, they can be played for.
    """
    stones, sign = board.stones, board.turn.sign
    dead = [] if ownership is None else lost_by_ownership(stones, ownership)
    owners = board.ownership(dead)
    is_own = (owners == sign) & (owners == -sign).any()  # a lone side encloses nothing
    return bool(((stones == 0) & ~is_own).mean() > 0.5)


def may_resign(game: Game, board: Board) -> bool:
    """White starts a handicap game lost, to any judge that expects good play of Black."""
    is_giving = game.handicap and game.turn == Color.WHITE
    return not is_giving or bool((board.stones != 0).mean() >= 0.5)


def by_agreement(game: Game) -> Game:
    """`game` under rules that take dead stones off, for asking a network which those are."""
    rules = game.scoring_rules
    return game if rules.removes_dead else game.under(replace(rules, removes_dead=True))


def agreed_ownership(moving: np.ndarray, waiting: np.ndarray) -> np.ndarray:
    """What holds whoever moves next. A network counts on a defence that a pass would skip."""
    return np.where(
        moving * waiting > 0, np.sign(moving) * np.minimum(abs(moving), abs(waiting)), 0
    )


def worth_playing(
    board: Board,
    ownership: np.ndarray,
    after_pass: bool,
    cleanup: bool,
    chances: np.ndarray | None = None,
) -> np.ndarray:
    """A mask by index, without the pass. If it is empty, the player passes.

    Args:
        chances: those of a policy that knows when to pass, and so can leave a seki alone.
    """
    endgame = read_endgame(board, ownership)
    allowed = endgame.unsettled
    if not after_pass and (allowed.any() or (endgame.is_invaded and not cleanup)):
        allowed = playable_moves(board)[0]  # the policy may see a threat that ownership misses
    if chances is not None and chances[-1] > chances[:-1] @ allowed:
        allowed = np.zeros_like(allowed)
    if not allowed.any() and cleanup:
        allowed = endgame.cleanup
    if not allowed.any() and not board.rules.removes_dead:
        allowed = endgame.unsettled
    if not allowed.any() and is_mostly_open(board, ownership):
        allowed = playable_moves(board)[1] & (board.ownership() != board.turn.sign).ravel()
        allowed = allowed if allowed.any() else playable_moves(board)[1]
    return allowed


# Counting


@dataclass(frozen=True)
class FinalCount:
    """Indices are those of the game's own final position.

    Attributes:
        doubtful: the chains on which the count may be wrong.
        added: the moves that finish a game whose record stops short. `count` is made after them.
    """

    count: Count
    dead: list[int]
    doubtful: tuple[tuple[int, ...], ...] = ()
    added: tuple[Move, ...] = ()


def dead_stones(judge: Player, game: Game) -> list[int]:
    """Those that `judge` names, if the rules take any off."""
    return sorted(judge.dead_stones(game)) if game.scoring_rules.removes_dead else []


def is_unfinished(count: Count) -> bool:
    return bool((count.ownership == 0).mean() > _UNFINISHED)


def is_far(count: Count, margin: float | None) -> bool:
    """Whether a recorded margin speaks against `count`."""
    if margin is None:
        return False
    lead = count.black_lead
    return bool(abs(lead - margin) > _FAR_FROM_THE_RECORD or np.sign(lead) != np.sign(margin))


def final_count(judge: Player, game: Game, *, with_result: bool = True) -> FinalCount:
    """The count of `game`'s final position.

    Args:
        with_result: where the count is far from the recorded result, look deeper, and take a
            reading that the judge finds possible if it gives that result.
    """
    dead = dead_stones(judge, game)
    plain, network = FinalCount(game.count(dead), dead), judge.network_evaluator()
    policy = judge.own_policy()
    if not (network and policy and policy.sees_board and game.scoring_rules.removes_dead):
        return plain
    if network([game]).ownership is None:
        return plain
    margin = game.margin if with_result else None
    if _stops_short(game, plain):
        return _finished(network, game, margin)
    if not is_far(plain.count, margin):
        return plain
    fates = Fates(network, game.board())
    fates.fight()
    doubted = _chains(game, fates.doubted)
    flipped = [sorted({*dead} ^ {*chain}) for chain in doubted]
    readings = [FinalCount(game.count(each), each) for each in fates.alternatives() + flipped]
    readings += [FinalCount(game.count(each), each) for each in _with_a_group(game, dead, fates)]
    return _fitting(readings, plain.count, margin) or replace(plain, doubtful=doubted)


def _with_a_group(game: Game, dead: list[int], fates: Fates) -> list[list[int]]:
    """`dead`, and each whole group that has a chain in doubt. Its chains live or die together."""
    stones = game.board().stones
    doubted = (
        group for sign in (1, -1) for group in groups(stones, sign) if fates.doubted[group].any()
    )
    return [sorted({*dead, *np.flatnonzero(group).tolist()}) for group in doubted]


def _stops_short(game: Game, plain: FinalCount) -> bool:
    """Professionals leave out the neutral points, and old records often the whole endgame."""
    is_lifted = game.before_lifting() is not game
    if game.passes >= 2 or is_lifted or len(game.moves) < _PLAYED * game.size**2:
        return False
    if is_unfinished(plain.count):
        return game.margin is not None
    return not game.board().ownership(plain.dead).all()


def _finished(network: Evaluator, game: Game, margin: float | None) -> FinalCount:
    stones = game.board().stones

    def counts(symmetries: Sequence[int]) -> list[FinalCount]:
        return [
            FinalCount(
                ended.count(dead),
                lost_by_ownership(stones, ended.board().ownership(dead)),
                added=ended.moves[len(game.moves) :],
            )
            for ended, dead in endings(network, game, symmetries)
        ]

    ends = counts(_FIRST_ENDINGS)
    if len({end.count.black_lead for end in ends}) > 1 or is_far(ends[0].count, margin):
        ends += counts(_MORE_ENDINGS)
    leads = np.array([end.count.black_lead for end in ends])
    usual = ends[int(abs(leads[:, None] - leads).sum(axis=1).argmin())]  # a median
    if not is_far(usual.count, margin):
        return usual
    disputed = np.zeros(stones.shape, dtype=bool)
    disputed.flat[[point for end in ends for point in {*end.dead} ^ {*usual.dead}]] = True
    return _fitting(ends, usual.count, margin) or replace(usual, doubtful=_chains(game, disputed))


def _fitting(readings: list[FinalCount], first: Count, margin: float | None) -> FinalCount | None:
    """The reading that explains the record: within a point, or a tenth of the `first` error."""

    def error(count: Count) -> float:
        return abs(count.black_lead - (margin or 0))

    near = [r for r in readings if error(r.count) <= max(1, error(first) / 10)]
    near = [reading for reading in near if not is_far(reading.count, margin)]
    return min(near, key=lambda reading: error(reading.count), default=None)


def _chains(game: Game, points: np.ndarray) -> tuple[tuple[int, ...], ...]:
    """The largest first."""
    labels = label_regions(game.board().stones)
    chains = [tuple(np.flatnonzero(labels == head).tolist()) for head in np.unique(labels[points])]
    return tuple(sorted(chains, key=len, reverse=True))
