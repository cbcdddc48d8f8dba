"""Positions of the kinds that good games seldom show, and that a small network gets wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from goformer.data_scripts.variety import TEMPERATURES, varied_start, with_other_terms
from goformer.players import Player
from goformer.records import Game
from goformer.review.ladders import Ladder, ladders_on, liberties_of
from goformer.rules import handicap_points, pass_index
from goformer.rules.handicap import max_handicap
from goformer.rules.scoring import label_regions, touching

_MOVES = 24  # that a student plays on
_FIGHT_REACH, _FIGHT_MOVES = 2, 40
_LADDER_MOVES, _LADDER_TRIES, _LONGEST_RUN = (6, 160), 12, 14
_LEAST_IN_SEKI, _LEAST_HANDICAP = 3, 5


@dataclass(frozen=True)
class Trial:
    """A position from which a student plays `moves` more.

    Attributes:
        shown: the counts of moves before those whose positions are worth a label too.
        fights: both sides keep near the last move, which makes races, and groups that die.
    """

    start: Game
    moves: int = _MOVES
    shown: Sequence[int] = ()
    fights: bool = False


def fight(start: Game) -> Trial:
    return Trial(start, _FIGHT_MOVES, fights=True)


def whole_game(size: int, rng: np.random.Generator) -> Trial:
    return Trial(varied_start(size, rng), 2 * size**2)


def high_handicap(size: int, rng: np.random.Generator) -> Trial | None:
    if max_handicap(size) < _LEAST_HANDICAP:
        return None
    stones = handicap_points(size, int(rng.integers(_LEAST_HANDICAP, max_handicap(size) + 1)))
    start = with_other_terms(Game(size=size, setup_black=tuple(sorted(stones)), komi=0.5), rng)
    return Trial(start, size**2 // 6)


def find_ladder(game: Game, rng: np.random.Generator) -> tuple[Game, Ladder] | None:
    """A position of `game` in which the side to move can start a ladder, and that ladder."""
    counts = np.arange(_LADDER_MOVES[0], min(_LADDER_MOVES[1], len(game.moves)))
    for count in sorted(rng.permutation(counts)[:_LADDER_TRIES].tolist()):
        if found := list(ladders_on((position := game.upto(count)).board())):
            return position, max(found, key=lambda ladder: len(ladder.line))
    return None


def ladder(game: Game, rng: np.random.Generator) -> Trial | None:
    """One that works or fails, run for some steps."""
    if not (found := find_ladder(game, rng)):
        return None
    start, line = found[0], found[1].line
    first, run = len(start.moves), int(rng.integers(2, min(len(line), _LONGEST_RUN) + 1))
    return Trial(start.play(*line[:run]), 4, range(first, first + run))


def seki(game: Game, rng: np.random.Generator) -> Trial | None:
    """The ending of a counted game in which two chains are left to share their last liberties."""
    if game.margin is None:
        return None
    stones = game.board().stones
    labels, short = label_regions(stones), {1: np.zeros(stones.shape, bool)}
    short[-1] = short[1].copy()
    heads, lengths = np.unique(labels[stones != 0], return_counts=True)
    for head in heads[lengths >= _LEAST_IN_SEKI].tolist():
        if len(liberties_of(stones, np.flatnonzero(labels == head).tolist())) == 2:
            short[int(stones.flat[head])] |= labels == head
    if not (touching(short[1]) & touching(short[-1]) & (stones == 0)).any():
        return None
    last = len(game.moves) - game.passes
    return Trial(game.upto(last), _MOVES // 2, range(max(last - _MOVES, 0), last, 3))


def played_out(
    student: Player, trials: Sequence[Trial], rng: np.random.Generator
) -> list[tuple[Game, np.ndarray]]:
    """Each trial's game, and the student's lead in each position from its start to its end.

    Each side draws its moves at a temperature of its own, so many play weakly.
    """
    games = [replace(trial.start, black=None, white=None) for trial in trials]
    heats = rng.choice(TEMPERATURES, (len(trials), 2))
    leads: list[list[float]] = [[] for _ in trials]
    going = list(range(len(trials)))
    while going:
        batch = [n for n in going if games[n].size == games[going[0]].size]
        seen = student.evaluate([games[n] for n in batch])
        for n, chances, lead in zip(batch, seen.probabilities, seen.black_leads, strict=True):
            leads[n].append(float(lead))
            if len(leads[n]) > trials[n].moves or games[n].passes >= 2:
                going.remove(n)
                continue
            allowed = _allowed(games[n], chances, trials[n].fights)
            logits = np.log(chances + 1e-30) / heats[n, len(leads[n]) % 2]
            drawn = np.where(allowed, logits + rng.gumbel(size=len(logits)), -np.inf)
            games[n] = games[n].play(int(drawn.argmax()))
    return list(zip(games, map(np.array, leads), strict=True))


def _allowed(game: Game, chances: np.ndarray, fights: bool) -> np.ndarray:
    """By index. A fight keeps near the last move, and passes only by choice or for want of one."""
    allowed = game.board().legal_mask()
    if fights:
        allowed = allowed & _within_reach(game)
        if allowed[:-1].any():
            allowed[-1] = chances.argmax() == pass_index(game.size)
    return allowed


def _within_reach(game: Game) -> np.ndarray:
    """By index. A pass always is."""
    size = game.size
    if not game.moves or game.moves[-1].point == pass_index(size):
        return np.ones(pass_index(size) + 1, bool)
    last = divmod(game.moves[-1].point, size)
    rows, columns = (abs(np.arange(size) - at) <= _FIGHT_REACH for at in last)
    return np.append(np.outer(rows, columns), True)
