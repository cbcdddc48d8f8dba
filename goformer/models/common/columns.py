"""A dataset's own further columns, on their way into a batch."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from goformer.data.labels import LABEL_COLUMNS
from goformer.data.schema import COLUMNS
from goformer.records import Game
from goformer.rules import pass_index
from goformer.rules.symmetry import index_maps, transform

IGNORED = -100


def extra_columns(example: Game | Mapping[str, Any]) -> dict[str, Any]:
    """A row's columns that are not goformer's."""
    row = {} if isinstance(example, Game) else example
    return {name: row[name] for name in row if name not in COLUMNS and name not in LABEL_COLUMNS}


def turned(columns: Mapping[str, Any], game: Game, symmetry: int) -> dict[str, Any]:
    """`columns` under `symmetry`.

    A column has a value for each point if its shape ends in `[size, size]`, or in `size * size`
    with or without one more for a pass.
    """
    found = dict(columns)
    for name, values in _arrays(columns) if symmetry else ():
        if (axes := _point_axes(values, game.size)) == 2:
            found[name] = transform(values, symmetry).tolist()
        elif axes:
            order = np.argsort(index_maps(game.size)[symmetry])
            found[name] = values[..., order[: values.shape[-1]]].tolist()
    return found


def can_turn(columns: Mapping[str, Any], game: Game) -> bool:
    """Not if a column might as well have a value for each move, as 81 do in a 9×9 game of 81."""
    return not any(
        _point_axes(values, game.size) == values.ndim and len(values) == len(game.moves)
        for _, values in _arrays(columns)
    )


def _arrays(columns: Mapping[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    for name, value in columns.items():
        if np.iterable(value) and not isinstance(value, str | bytes | Mapping):
            with suppress(ValueError):  # lists of unequal lengths
                yield name, np.asarray(value)


def _point_axes(values: np.ndarray, size: int) -> int:
    if values.shape[-2:] == (size, size):
        return 2
    return int(values.shape[-1] in (size**2, pass_index(size) + 1))


def extra_inputs(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each of the rows' `extra_columns`, as `batched` gives it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: batched([row.get(name) for row in rows]) for name in names}


def batched(values: list[Any]) -> Any:
    """Numbers and lists of numbers become one tensor, with -100 where any are missing.

    All else, such as text, stays a list.
    """
    try:
        known = [torch.tensor(np.asarray(value)) for value in values if value is not None]
        sample = torch.cat([each.flatten() for each in known if each.numel()])
        dtype = torch.float32 if sample.is_floating_point() else torch.long
        gap = torch.tensor(IGNORED) if not known[0].ndim else known[0][:0]
        rest = iter(known)
        rows = [(gap if value is None else next(rest)).to(dtype) for value in values]
        return pad_sequence(rows, True, IGNORED) if gap.ndim else torch.stack(rows)
    except (TypeError, ValueError, RuntimeError):
        return values
