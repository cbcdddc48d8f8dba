"""Giving the kept copy of a game what its duplicates know."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from goformer.data.labels import LABEL_COLUMNS, POSITIONS, joined_columns, turned_columns
from goformer.data.schema import COLUMNS, from_row
from goformer.data_scripts.columns import addable_columns, conformed, filled_columns
from goformer.records import Game
from goformer.rules.symmetry import SYMMETRIES

Values = dict[str, Any]  # of some columns, in one row


class Supplements:
    """Files of duplicates that have labels, or values where the kept copies have none.

    Attributes:
        unmerged, lost_columns: how many of them did not fit the kept copy, and what they held.
    """

    def __init__(self, files: Sequence[Path], schema: pa.Schema) -> None:
        self._schema, self._addable = schema, frozenset(addable_columns(schema))
        has_labels = LABEL_COLUMNS.keys() <= self._addable
        self._labels = frozenset(LABEL_COLUMNS if has_labels else ())
        self._places: dict[str, list[tuple[Path, int]]] = defaultdict(list)
        self.unmerged = 0
        self.lost_columns: set[str] = set()
        for file in files:
            for number, game_id in enumerate(pq.ParquetFile(file).read(["id"])["id"].to_pylist()):
                self._places[game_id].append((file, number))

    def __bool__(self) -> bool:
        return bool(self._places)

    def fill(self, rows: pa.Table) -> pa.Table:
        """`rows`, with each null replaced by the first duplicate's value, and all their labels."""
        if not self:
            return rows
        pairs: dict[Path, list[tuple[int, int]]] = defaultdict(list)
        for kept, game_id in enumerate(rows["id"].to_pylist()):
            for file, number in self._places.get(game_id, ()):
                pairs[file].append((kept, number))
        for file in sorted(pairs):
            kept_rows, numbers = zip(*pairs[file], strict=True)
            copies = conformed(pq.ParquetFile(file).read().take(list(numbers)), self._schema)
            rows = self._fill_from(rows, kept_rows, *self._aligned(copies, rows, kept_rows))
        return rows

    def _aligned(
        self, copies: pa.Table, rows: pa.Table, kept_rows: Sequence[int]
    ) -> tuple[pa.Table, list[frozenset[str]]]:
        """`copies` with their owners and labels turned, and which columns of each then hold."""
        turned: dict[int, Values] = {}
        fitting = []
        for number, kept in enumerate(kept_rows):
            game, copy = _game(rows, kept), _game(copies, number)
            symmetry, copy = _turned_onto(game, copy)
            if symmetry:
                labels = turned_columns(_values(copies, number, self._labels), game.size, symmetry)
                turned[number] = labels | {"ownership": copy.ownership}
            fits = frozenset({"ownership"})
            if copy.moves == game.moves and copy.terms[:3] == game.terms[:3]:
                fits |= self._labels
            # Any other column may speak of points, moves or the score, in a way that is not known.
            if not symmetry and (copy.moves, copy.komi) == (game.moves, game.komi):
                fits |= self._addable - self._labels
            fitting.append(fits)
        return _with_values(copies, turned), fitting

    def _fill_from(
        self,
        rows: pa.Table,
        kept_rows: Sequence[int],
        copies: pa.Table,
        fitting: Sequence[frozenset[str]],
    ) -> pa.Table:
        both = pa.concat_tables([rows, copies])
        filled, labels = filled_columns(both), self._labels
        taken_from = {name: list(range(len(rows))) for name in self._addable}
        joined: dict[int, Values] = {}
        for copy, (kept, fits) in enumerate(zip(kept_rows, fitting, strict=True), len(rows)):
            added, lost = filled[copy] - filled[kept], frozenset[str]()
            if POSITIONS in filled[copy] & filled[kept] & labels:
                added -= labels
                own = joined.get(kept) or _values(both, taken_from[POSITIONS][kept], labels)
                if union := joined_columns(own, _values(both, copy, labels), labels <= fits):
                    joined[kept] = union
                else:
                    lost = labels
            filled[kept] |= added & fits
            for name in added & fits:
                taken_from[name][kept] = copy
            lost |= added - fits
            self.unmerged += bool(lost)
            self.lost_columns |= lost
        return _with_values(_with_columns(rows, both, taken_from), joined)


def _values(rows: pa.Table, number: int, names: Iterable[str]) -> Values:
    return {name: rows[name][number].as_py() for name in names}


def _with_values(rows: pa.Table, changes: Mapping[int, Values]) -> pa.Table:
    """All the `changes` are to the same columns."""
    if not changes:
        return rows
    numbers, changed = np.arange(len(rows)), list(changes.values())
    numbers[list(changes)] = len(rows) + np.arange(len(changes))
    both = pa.concat_tables([rows, pa.Table.from_pylist(changed, rows.schema)])
    return _with_columns(rows, both, dict.fromkeys(changed[0], numbers))


def _with_columns(rows: pa.Table, source: pa.Table, taken_from: Mapping[str, Any]) -> pa.Table:
    """Each named column is replaced by those rows of the `source`'s."""
    for name, numbers in taken_from.items():
        rows = rows.set_column(rows.column_names.index(name), name, source[name].take(numbers))
    return rows


def _game(rows: pa.Table, number: int) -> Game:
    return from_row(_values(rows, number, COLUMNS))


def _turned_onto(game: Game, copy: Game) -> tuple[int, Game]:
    """The first symmetry that lays `copy` on `game`, and the copy under it."""

    def stones(each: Game) -> object:
        played = each.moves[: len(each.moves) - each.passes]
        return sorted(each.setup_black), sorted(each.setup_white), played

    wanted, turns = stones(game), chain([copy], map(copy.transformed, range(1, SYMMETRIES)))
    return next(turn for turn in enumerate(turns) if stones(turn[1]) == wanted)
