"""Win rates and Elo ratings, with 95% intervals."""

import math
from collections.abc import Sequence

import numpy as np

_Z = 1.959964
_ELO_PER_NAT = 400 / math.log(10)


def wilson_interval(points: float, games: int) -> tuple[float, float]:
    """The interval of a win rate. A draw is half a point."""
    if not games:
        return 0.0, 1.0
    middle = (points + _Z**2 / 2) / (games + _Z**2)
    reach = _Z * math.sqrt(points * (games - points) / games + _Z**2 / 4) / (games + _Z**2)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def elo_ratings(
    points: np.ndarray, paired: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Ratings and the half-widths of their intervals, with the first player fixed at 0.

    `points[i, j]` is what player i scored against j. The fit is Bradley and Terry's, with one drawn
    game added to each pairing so that a clean sweep gets a finite rating. `paired` says which
    players were to meet; by default all.
    """
    points = points + 0.5 * (1 - np.eye(len(points)) if paired is None else paired)
    games, strength = points + points.T, np.zeros(len(points))
    for _ in range(200):
        expected = 1 / (1 + np.exp(strength[None, :] - strength[:, None]))
        variance = games * expected * expected.T
        covariance = np.linalg.inv((np.diag(variance.sum(axis=1)) - variance)[1:, 1:])
        step = covariance @ (points - games * expected).sum(axis=1)[1:]
        strength[1:] += step / max(1.0, np.abs(step).max(initial=0))
        if np.abs(step).max(initial=0) < 1e-9:
            break
    return _ELO_PER_NAT * strength, _ELO_PER_NAT * _Z * np.sqrt(np.append(0, np.diag(covariance)))


def rating_against(
    matches: Sequence[tuple[float, float, int]],
) -> tuple[float, tuple[float, float]]:
    """A rating and its interval, from opponents' fixed ratings and the points and games of each.

    One drawn game is shared among the matches, so that a clean sweep gets a finite rating. The
    interval holds the ratings that a likelihood-ratio test does not reject.
    """
    theirs, points, games = np.array(matches, float).T
    points, games = points + 0.5 / len(matches), games + 1 / len(matches)
    ratings = np.arange(theirs.min() - 2000, theirs.max() + 2000)
    gaps = (ratings[:, None] - theirs) / _ELO_PER_NAT
    likelihoods = -np.logaddexp(0, -gaps) @ points - np.logaddexp(0, gaps) @ (games - points)
    possible = ratings[likelihoods >= likelihoods.max() - _Z**2 / 2]
    return float(ratings[likelihoods.argmax()]), (float(possible[0]), float(possible[-1]))
