"""Taking a judge's wavering out of a game's leads, with a Kalman smoother.

A real mistake moves the lead for good. A judge's error mostly lasts a move, and often swaps sign
with the side to move. So each lead is weighed with those around it, and most across likely moves.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from goformer.records import Game
from goformer.review.findings import PositionReview
from goformer.rules import to_vertex

# Variances, in points squared: of a judge's error, and of the true change across a move.
_MOST_NOISE, _SEARCHED_SHARE = 5.0, 0.5
_LEAST_CHANGE, _MOST_SURPRISE, _UNRELATED = 0.5, 4.0, 1e9
_LASTING_SHARE, _ROUNDS = 0.3, 4  # a fall that survives a round is freer in the next
_UNSEEN_SHARE = 0.5


def steadied(
    game: Game, positions: Sequence[PositionReview], first_leads: Sequence[float] = ()
) -> list[PositionReview]:
    """A count stays as it is, and so do the figures of a judge that does not waver.

    Args:
        first_leads: those of the first look, where `positions` have since been searched.
    """
    judged = [position for position in positions if not position.ending]
    moves = game.moves[: max(len(judged) - 1, 0)]
    leads = np.array([position.black_lead for position in judged])
    played = (to_vertex(move.point, game.size) for move in moves)
    surprises = np.array(list(map(_surprise, judged, played)))
    # The judge's own first choice should change nothing, so what it does change is noise.
    wavering = np.diff(leads)[surprises == 0] ** 2
    if not wavering.size or not np.median(wavering):
        return list(positions)
    noise = min(2 * float(np.median(wavering)), _MOST_NOISE)
    noises = [noise * (_SEARCHED_SHARE if position.searched else 1) for position in judged]
    least = np.full(len(moves), _LEAST_CHANGE)
    least[[n - 1 for n in {edit.after for edit in game.edits} if 0 < n <= len(moves)]] = _UNRELATED
    changes, signs = least + surprises, [move.color.sign for move in moves]
    for _ in range(_ROUNDS - 1):
        falls = -np.diff(_smoothed(leads, noises, changes)) * signs
        changes = least + (falls > 0) * (surprises + (surprises > 0) * _LASTING_SHARE * falls**2)

    # The win rate follows the new lead, at the odds a point that the judge gave around there.
    rates = np.clip([position.black_win_rate for position in judged], 1e-4, 1 - 1e-4)
    steady, odds, margins = (
        _smoothed(values, noises, changes)
        for values in (leads, abs(np.log(rates / (1 - rates))), abs(leads))
    )
    steady = _confirmed(steady, judged, first_leads or leads.tolist(), signs).round(1) + 0.0
    rates = (0.5 + np.tanh(steady * odds / np.maximum(margins, 0.1) / 2) / 2).round(4)
    return [
        replace(position, black_lead=lead, black_win_rate=rate)
        for position, lead, rate in zip(judged, steady.tolist(), rates.tolist(), strict=True)
    ] + list(positions[len(judged) :])


def _confirmed(
    steady: np.ndarray, judged: Sequence[PositionReview], first: Sequence[float], signs: list[int]
) -> np.ndarray:
    """No move loses more than its searches found, nor all of a loss that only they found."""
    steady = steady.copy()
    for n, sign in enumerate(signs):
        before, after = judged[n : n + 2]
        if before.searched and after.searched:
            found = max(sign * (before.black_lead - after.black_lead), 0)
            most = min(found, max(sign * (first[n] - first[n + 1]), _UNSEEN_SHARE * found))
            # The moves on either side are the opponent's, so this blames neither.
            excess = max(sign * (steady[n] - steady[n + 1]) - most, 0)
            steady[n : n + 2] += np.array([-0.5, 0.5]) * sign * excess
    return steady


def _surprise(before: PositionReview, played: str) -> float:
    """In nats, how much less likely the move was than the judge's first choice."""
    if played == before.best_line[0]:
        return 0.0
    chance = next((each.probability for each in before.choices if each.move == played), 0)
    ratio = before.choices[0].probability / chance if chance else math.inf
    return min(math.log(max(ratio, 1.01)), _MOST_SURPRISE)


def _smoothed(seen: np.ndarray, noises: Sequence[float], changes: np.ndarray) -> np.ndarray:
    """The likeliest random walk, with steps of variance `changes`, behind noisy values."""
    means, doubts, steps = seen.tolist(), list(noises), changes.tolist()
    for n, step in enumerate(steps):
        gain = (doubts[n] + step) / (doubts[n] + step + noises[n + 1])
        means[n + 1] = means[n] + gain * (means[n + 1] - means[n])
        doubts[n + 1] *= gain
    for n in reversed(range(len(steps))):
        means[n] += doubts[n] / (doubts[n] + steps[n]) * (means[n + 1] - means[n])
    return np.array(means)
