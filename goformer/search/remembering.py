"""Keeping one batched search's evaluations for the next, whose roots were among its leaves."""

import hashlib
from collections.abc import Hashable

import numpy as np

from goformer.features.lines import Lines
from goformer.search.forest import LineEvaluator
from goformer.search.judgement import Evaluation


class Remembering:
    """A `LineEvaluator` that asks another only about what this search and the last have not seen.

    A network reads the last moves too, so only the same moves in the same order are one position.
    """

    def __init__(self, evaluate: LineEvaluator) -> None:
        self._evaluate = evaluate
        self._known: dict[Hashable, tuple[Evaluation, int]] = {}
        self._earlier = self._known

    def next_search(self) -> None:
        self._earlier, self._known = self._known, {}

    def __call__(self, lines: Lines) -> Evaluation:
        keys = [
            _key(lines, *at) for at in zip(lines.rows.tolist(), lines.counts.tolist(), strict=True)
        ]
        self._known |= {key: self._earlier[key] for key in keys if key in self._earlier}
        new = [number for number, key in enumerate(keys) if key not in self._known]
        if new:
            seen = self._evaluate(lines.at(lines.rows[new], lines.counts[new]))
            self._known |= {keys[number]: (seen, row) for row, number in enumerate(new)}
            if len(new) == len(keys):
                return seen
        found = [self._known[key] for key in keys]

        def column(name: str) -> np.ndarray:
            return np.array([getattr(seen, name)[row] for seen, row in found])

        owners = None if found[0][0].ownership is None else column("ownership")
        judged = column("black_win_rates"), column("black_leads")
        return Evaluation(column("probabilities"), *judged, owners)


def _key(lines: Lines, row: int, count: int) -> Hashable:
    game = lines.games[row]
    start = game.size, game.setup_black, game.setup_white, game.black_rank, game.white_rank
    moves = lines.colors[row, : count + 1].tobytes(), lines.indices[row, :count].tobytes()
    return start, lines.terms[row].item(), hashlib.blake2b(b"".join(moves), digest_size=16).digest()
