"""A teacher's labels for some positions of a game, as further columns of its row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from goformer.rules import pass_index
from goformer.rules.symmetry import index_maps, transform

_MOST_MOVES, _LEAST_PROBABILITY, _OWNER_STEPS = 32, 0.001, 15
LABEL_COLUMNS = {
    "label_positions": (pa.list_(pa.int16()), "the labelled positions, as counts of moves played"),
    "label_moves": (
        pa.list_(pa.list_(pa.int16())),
        f"for each, the teacher's best legal moves: up to {_MOST_MOVES}, of at least "
        f"{_LEAST_PROBABILITY:.1%} each",
    ),
    "label_probabilities": (pa.list_(pa.list_(pa.float32())), "the probabilities of those moves"),
    "label_black_win_rate": (pa.list_(pa.float32()), "for each, Black's win rate"),
    "label_black_lead": (pa.list_(pa.float32()), "for each, Black's lead in points"),
    "label_ownership": (
        pa.binary(),
        f"int8 of [positions, size, size], from {_OWNER_STEPS} (Black's) to -{_OWNER_STEPS} "
        "(White's); null if the teacher gives none",
    ),
}
LABEL_MEANINGS = {name: meaning for name, (_, meaning) in LABEL_COLUMNS.items()}
POSITIONS, _MOVES, _OWNERS = "label_positions", "label_moves", "label_ownership"

Columns = dict[str, Any]  # the values of `LABEL_COLUMNS` in one row


@dataclass(frozen=True)
class Labels:
    """What a teacher made of the positions after `counts` moves of one game."""

    counts: list[int]  # rising
    probabilities: np.ndarray  # [positions, size * size + 1], by index
    black_win_rates: np.ndarray  # [positions]
    black_leads: np.ndarray  # [positions]
    ownership: np.ndarray | None  # [positions, size, size]

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Labels | None":
        """The labels in a dataset's row, if it has any."""
        if not (counts := row.get("label_positions")):
            return None
        size, owners = row["size"], row["label_ownership"]
        chances = np.zeros((len(counts), pass_index(size) + 1), np.float32)
        for each, moves, shares in zip(
            chances, row["label_moves"], row["label_probabilities"], strict=True
        ):
            each[moves] = shares
        return cls(
            list(counts),
            chances / chances.sum(axis=1, keepdims=True),
            np.array(row["label_black_win_rate"], np.float32),
            np.array(row["label_black_lead"], np.float32),
            owners and _owner_steps(owners, size) / _OWNER_STEPS,
        )

    def only(self, numbers: np.ndarray) -> "Labels":
        return Labels(
            [self.counts[number] for number in numbers],
            self.probabilities[numbers],
            self.black_win_rates[numbers],
            self.black_leads[numbers],
            None if self.ownership is None else self.ownership[numbers],
        )

    def to_columns(self) -> Columns:
        """Rounded, since few distinct values take little room on disk."""
        moves, shares = [], []
        for chances in self.probabilities:
            best = np.argsort(-chances, kind="stable")[:_MOST_MOVES]
            best = best[chances[best] >= min(_LEAST_PROBABILITY, chances.max())]
            moves.append(best.tolist())
            shares.append(np.exp2(np.round(16 * np.log2(chances[best])) / 16).tolist())
        owners = None if self.ownership is None else np.round(_OWNER_STEPS * self.ownership)
        return {
            "label_positions": self.counts,
            "label_moves": moves,
            "label_probabilities": shares,
            "label_black_win_rate": self.black_win_rates.round(3).tolist(),
            "label_black_lead": self.black_leads.round(1).tolist(),
            "label_ownership": None if owners is None else owners.astype(np.int8).tobytes(),
        }


def turned_columns(labels: Columns, size: int, symmetry: int) -> Columns:
    """The label columns for the same game under a symmetry. No value is rounded again."""
    if not labels.get(POSITIONS):
        return labels
    target = index_maps(size)[symmetry]
    turned: Columns = {_MOVES: [target[moves].tolist() for moves in labels[_MOVES]]}
    if labels[_OWNERS]:
        turned[_OWNERS] = transform(_owner_steps(labels[_OWNERS], size), symmetry).tobytes()
    return labels | turned


def joined_columns(own: Columns, other: Columns, fits: bool) -> Columns | None:
    """The label columns for the positions of both, or `None` if some must be lost.

    A position that both have keeps its `own` label. No value is rounded again.
    """
    if set(other[POSITIONS]) <= set(own[POSITIONS]):
        return own
    if not fits or any((own[name] is None) != (other[name] is None) for name in own):
        return None
    counts = own[POSITIONS] + other[POSITIONS]
    order = [counts.index(count) for count in sorted(set(counts))]

    def joined(name: str) -> Any:
        values = own[name] + other[name]
        if name != _OWNERS:
            return [values[number] for number in order]
        points = len(values) // len(counts)
        return b"".join(values[n * points : (n + 1) * points] for n in order)

    return {name: None if own[name] is None else joined(name) for name in own}


def _owner_steps(stored: bytes, size: int) -> np.ndarray:
    return np.frombuffer(stored, np.int8).reshape(-1, size, size)
