"""A teacher's move probabilities and judgements for the positions of a dataset."""

import os
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from tqdm.auto import tqdm

from goformer._support.checks import check_counts
from goformer._support.commands import command_line
from goformer._support.files import StrPath
from goformer._support.jobs import CONTENTS, Job
from goformer._support.naming import shared_name
from goformer._support.workers import ordered_map
from goformer.data.labels import LABEL_COLUMNS, LABEL_MEANINGS, Labels
from goformer.data.loading import dataset_folder, dataset_metadata, read_tables
from goformer.data.schema import SPLITS, from_row
from goformer.data_scripts import sources
from goformer.data_scripts.writer import BuildReport, open_writer
from goformer.errors import DatasetError
from goformer.players import Player, load_player
from goformer.players.identity import player_identity
from goformer.players.workers import default_workers
from goformer.records import Game

_GAMES_A_TASK, _SECONDS_A_COMMIT = 4, 30


def label_dataset(
    dataset: StrPath,
    output: StrPath,
    *,
    teacher: str,
    positions: int | None = None,
    games: int | None = None,
    split: str | None = None,
    seed: int = 0,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> BuildReport:
    """Write `dataset` again with a teacher's labels. An interrupted run resumes when repeated.

    Its other columns stay, and earlier labels are replaced. Games of a size that the teacher does
    not play are left out, and counted as filtered.

    Args:
        teacher: any PLAYER. One that searches gives the shares of its visits.
        positions: how many of each game to label: the last, and others at random; by default all.
        games: stop after this many.
        workers: processes to use; by default one a core, or one a GPU if the teacher runs there.
    """
    check_counts(1, positions=positions, games=games, workers=workers)
    check_counts(0, seed=seed)
    name = os.fspath(dataset)
    folder, listed = dataset_folder(name), dataset_metadata(name).get("splits", {})
    if split and split not in (listed or SPLITS):
        raise DatasetError(f"{name} has no {split} split")
    total = sum(count for each, count in listed.items() if split in (None, each)) or None
    total = min(filter(None, (total, games)), default=None)
    options: Job = {"teacher": teacher, "positions": positions, "seed": seed}
    workers = workers or default_workers([teacher])
    try:
        _teacher(teacher)  # a mistyped name should show before anything is written
        job = options | {"split": split, CONTENTS: {teacher: player_identity(teacher)}}
        with (
            open_writer(output, job, overwrite, sources=[name]) as writer,
            tqdm(
                total=total, initial=writer.position, unit="game", disable=not progress, leave=False
            ) as bar,
        ):
            position, committed = writer.position, time.monotonic()
            tasks = _slices(read_tables(folder, split), position, games)
            label = partial(_label, teacher=teacher, positions=positions, seed=seed)
            for rows, left_out in ordered_map(label, tasks, workers):
                writer.add(rows, left_out)
                position += len(rows) + left_out
                bar.update(len(rows) + left_out)
                if time.monotonic() - committed >= _SECONDS_A_COMMIT:
                    writer.commit(position)
                    committed = time.monotonic()
            writer.commit(position)
            words = ["data", "label", name, "-o", Path(output)]
            command = command_line(words, options | {"games": games, "split": split})
            credits = sources.inherited_credits([name])
            credits.append(f"Positions are model-labelled, by {shared_name(teacher)}.")
            return writer.finish(
                command, credits, None, sources.inherited_columns([name]) | LABEL_MEANINGS
            )
    finally:
        if _teacher.cache_info().currsize:
            _teacher(teacher).close()
        _teacher.cache_clear()


def _slices(tables: Iterator[pa.Table], start: int, stop: int | None) -> Iterator[pa.Table]:
    """The rows from `start` to `stop`, a task at a time. `take` copies, so a task is small."""
    first = 0
    for table in tables:
        last = len(table) if stop is None else min(len(table), stop - first)
        for row in range(max(start - first, 0), last, _GAMES_A_TASK):
            yield table.take(list(range(row, min(row + _GAMES_A_TASK, last))))
        first += len(table)
        if stop is not None and first >= stop:
            return


# The rest runs in the workers, each of which loads the teacher once.


@lru_cache(1)
def _teacher(name: str) -> Player:
    return load_player(name)


def _label(rows: pa.Table, teacher: str, positions: int | None, seed: int) -> tuple[pa.Table, int]:
    player = _teacher(teacher)
    fitting = rows.filter([player.board_size in (None, size) for size in rows["size"].to_pylist()])
    fitting = fitting.drop_columns([name for name in LABEL_COLUMNS if name in rows.column_names])
    found = []
    for row in fitting.to_pylist():
        rng = np.random.default_rng([seed, int(row["id"][:8], 16)])
        found.append(teacher_labels(player, from_row(row), positions, rng).to_columns())
    for name, (kind, _) in LABEL_COLUMNS.items():
        fitting = fitting.append_column(name, pa.array([each[name] for each in found], kind))
    return fitting, len(rows) - len(fitting)


def teacher_labels(
    player: Player, game: Game, positions: int | None, rng: np.random.Generator
) -> Labels:
    earlier = rng.permutation(len(game.moves))[: positions and positions - 1]
    return labels_at(player, game, [*sorted(earlier.tolist()), len(game.moves)], rng)


def labels_at(player: Player, game: Game, counts: list[int], rng: np.random.Generator) -> Labels:
    asked = [game.upto(count) for count in counts]
    player.reset(int(rng.integers(2**31)))
    seen = player.evaluate(asked)
    chances = (seen.probabilities + 1e-30) * [position.board().legal_mask() for position in asked]
    chances /= chances.sum(axis=1, keepdims=True)
    return Labels(counts, chances, seen.black_win_rates, seen.black_leads, seen.ownership)
