"""Searching many games side by side, so that their leaves fill a network's batches.

It takes a batch of roots and a function, and knows no model. Below the root it is PUCT. The root
is made to give a better policy than the network's even from a few visits, in one of two ways:

- `gumbel` draws some moves without replacement, and halves them round by round. The policy is the
  network's, with each logit raised by what the move turned out to be worth.
- `noise` mixes Dirichlet noise into the priors of PUCT. The policy is the share of the visits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from goformer.features.lines import Lines
from goformer.records import Game
from goformer.search import forest_kernel as kernel
from goformer.search.judgement import Evaluation

Root = Literal["gumbel", "noise"]
LineEvaluator = Callable[[Lines], Evaluation]

_MOST_CONSIDERED = 16
_NOISE_SHARE, _NOISE_TOTAL = 0.25, 10.83  # KataGo's: the Dirichlet's parameters sum to this


@dataclass(frozen=True)
class Searched:
    """What became of each root."""

    moves: np.ndarray  # [games]: the index of a move to play, drawn with some exploration
    improved: Evaluation  # the search's policy and means, with the first look's ownership


def search_together(
    evaluate: LineEvaluator,
    games: Sequence[Game],
    legal: np.ndarray,
    visits: Callable[[Evaluation], np.ndarray],
    rngs: Sequence[np.random.Generator],
    *,
    most_visits: int,
    root: Root = "gumbel",
    to_the_end: bool = False,
) -> Searched:
    """Search the final position of each game. All are of one size.

    Args:
        legal: `[games, moves]` of bool. Below the root, only simple ko is known.
        visits: from the first look at the roots, how many more each gets.
        rngs: one for each game, so that no game depends on the others.
        to_the_end: fill no eyes, and pass only when no safe move is left.
    """
    lines = Lines.of(games, room=most_visits)
    first = evaluate(lines)
    count, width = first.probabilities.shape
    trees = np.zeros(count, kernel.TREE)
    trees["played"], trees["to_the_end"] = lines.counts, to_the_end
    allowed = (first.probabilities + 1e-12) * legal
    kernel.plant(trees, lines.starts, lines.colors, lines.indices, allowed)
    allowed[~allowed.any(axis=1), -1] = 1
    allowed /= allowed.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):
        logits = np.log(allowed)
    drawn = logits + [rng.gumbel(size=width) for rng in rngs]
    choices = np.count_nonzero(allowed, axis=1)
    budgets = np.minimum(visits(first), most_visits) * (choices > 1)

    nodes = np.zeros((count, 1 + most_visits), kernel.NODE)
    priors = np.zeros((*nodes.shape, width), np.float32)
    children = np.zeros(priors.shape, np.int32)
    roots = nodes[:, 0]
    roots["visits"], roots["parent"] = 1, -1
    roots["wins"] = roots["first_wins"] = first.black_win_rates
    roots["leads"] = roots["first_lead"] = first.black_leads
    priors[:, 0] = allowed if root == "gumbel" else list(map(_with_noise, allowed, rngs))
    considered = np.full((int(budgets.max()), count), -1)
    for game in np.flatnonzero(budgets).tolist() if root == "gumbel" else ():
        considered[: budgets[game], game] = _schedule(int(choices[game]), int(budgets[game]))

    moves = lines.colors, lines.indices
    for done, wanted in enumerate(considered):
        going = np.flatnonzero(budgets > done)
        rows = kernel.descend(trees, nodes, priors, children, *moves, going, drawn, wanted)
        if len(rows):
            seen = evaluate(lines.at(rows, lines.counts[rows] + trees["depth"][rows]))
            answers = seen.probabilities, seen.black_win_rates, seen.black_leads
            as_float = (np.asarray(answer, np.float64) for answer in answers)
            kernel.expand(trees, nodes, priors, lines.terms, *moves, rows, *as_float)

    tried = np.take_along_axis(nodes["visits"], children[:, 0], 1) * (children[:, 0] > 0)
    if root == "gumbel":
        bonuses = kernel.root_bonuses(trees, nodes, priors, children)
        policy = np.exp(logits + bonuses - (logits + bonuses).max(axis=1, keepdims=True))
        scores = np.where(tried == tried.max(axis=1, keepdims=True), drawn + bonuses, -np.inf)
    else:
        policy = tried + 1e-3 * allowed
        scores = tried + (drawn == drawn.max(axis=1, keepdims=True)) / 2
    means = (roots[total] / roots["visits"] for total in ("wins", "leads"))
    policy /= policy.sum(axis=1, keepdims=True)
    return Searched(scores.argmax(axis=1), Evaluation(policy, *means, first.ownership))  # type: ignore[call-arg]


def _with_noise(priors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noise = rng.gamma(_NOISE_TOTAL / np.count_nonzero(priors), size=len(priors)) * (priors > 0)
    return (1 - _NOISE_SHARE) * priors + _NOISE_SHARE * noise / max(noise.sum(), 1e-30)


@cache
def _schedule(choices: int, visits: int) -> tuple[int, ...]:
    """Sequential halving: for each simulation, the visits that its root move has had so far."""
    moves = min(choices, _MOST_CONSIDERED, max(visits // 2, 2))
    rounds, order = int(np.ceil(np.log2(moves))), list[int]()
    had = 0
    while len(order) < visits:
        for _ in range(max(1, visits // (rounds * moves))):
            order += [had] * moves
            had += 1
        moves = max(2, moves // 2)
    return tuple(order[:visits])
