"""A dataset of the positions that a student has most to learn from."""

import itertools
import os
from collections.abc import Iterator, Sequence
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
from goformer.data.labels import LABEL_MEANINGS
from goformer.data.loading import dataset_folder, read_tables
from goformer.data.schema import from_row
from goformer.data_scripts.playing import check_sizes
from goformer.data_scripts.sources import inherited_credits
from goformer.data_scripts.teaching import lesson_rows, lessons_from
from goformer.data_scripts.writer import BuildReport, open_writer
from goformer.errors import DatasetError, GoformerError
from goformer.players import Player, load_player
from goformer.players.identity import player_identity
from goformer.players.workers import default_workers
from goformer.records import Game
from goformer.rules.coordinates import check_size

_GAMES_A_TASK = 32


def make_lessons(
    dataset: StrPath,
    output: StrPath,
    *,
    student: str,
    teacher: str,
    games: int = 1000,
    sizes: Sequence[int] = (),
    only_ladders: bool = False,
    seed: int = 0,
    workers: int | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> BuildReport:
    """Write labelled games that show where `student` is wrong. It resumes when repeated.

    They grow out of the training games of `dataset`, so no held-out game leaks into them. Games of
    a size that either player does not know are left out, and counted as filtered.

    Args:
        student, teacher: any PLAYERs.
        games: how many of the dataset's to draw, at most. Each gives about 30 labelled positions.
        sizes: boards on which the student also plays whole games.
        only_ladders: make no other lessons, so as to give ladders a larger share.
        workers: processes to use; by default one a core, or one a GPU if the players run there.
    """
    check_counts(1, games=games, workers=workers)
    check_counts(0, seed=seed)
    if only_ladders and sizes:
        raise GoformerError("sizes are for whole games, which only_ladders leaves out")
    for size in sizes:
        check_size(size)
    name, players = os.fspath(dataset), (student, teacher)
    records = _drawn(name, games, seed)
    options: Job = {"student": student, "teacher": teacher, "games": games, "size": tuple(sizes)}
    options |= {"only-ladders": only_ladders or None, "seed": seed}
    workers = workers or default_workers(players)
    try:
        for text, player in zip(players, _seated(*players), strict=True):
            check_sizes(player, shared_name(text), sizes)
        job = options | {CONTENTS: {text: player_identity(text) for text in players}}
        with open_writer(output, job, overwrite, sources=[name]) as writer:
            shares = iter(lambda: list(itertools.islice(records, _GAMES_A_TASK)), [])
            tasks = itertools.islice(enumerate(shares), writer.position, None)
            teach = partial(
                _teach, players=players, sizes=sizes, only_ladders=only_ladders, seed=seed
            )
            done = min(writer.position * _GAMES_A_TASK, games)
            with tqdm(
                total=games, initial=done, unit="game", disable=not progress, leave=False
            ) as bar:
                for rows, left_out in ordered_map(teach, tasks, workers):
                    writer.add(rows, left_out)
                    writer.commit(writer.position + 1)
                    bar.update(min(_GAMES_A_TASK, games - bar.n))
            command = command_line(["data", "lessons", name, "-o", Path(output)], options)
            credit = f"Positions are model-labelled, by {shared_name(teacher)}."
            return writer.finish(
                command, [*inherited_credits([name]), credit], None, LABEL_MEANINGS
            )
    finally:
        for player in _seated(*players) if _seated.cache_info().currsize else ():
            player.close()
        _seated.cache_clear()


def _drawn(dataset: str, games: int, seed: int) -> Iterator[Game]:
    """At random, since an archive keeps the games of one time or event together."""
    folder = dataset_folder(dataset, ["data/train-*"])
    if not (total := sum(map(len, read_tables(folder, "train", ["size"])))):
        raise DatasetError(f"{dataset} has no training game")
    chosen = np.sort(np.random.default_rng(seed).choice(total, min(games, total), replace=False))

    def read() -> Iterator[Game]:
        first = 0
        for table in read_tables(folder, "train"):
            start, stop = chosen.searchsorted([first, first + len(table)])
            yield from map(from_row, table.take(chosen[start:stop] - first).to_pylist())
            first += len(table)

    return read()


# The rest runs in the workers, each of which loads the players once.


@lru_cache(1)
def _seated(student: str, teacher: str) -> tuple[Player, Player]:
    return load_player(student), load_player(teacher)


def _teach(
    task: tuple[int, list[Game]],
    players: tuple[str, str],
    sizes: Sequence[int],
    only_ladders: bool,
    seed: int,
) -> tuple[pa.Table, int]:
    (number, records), seated = task, _seated(*players)
    known = [g for g in records if all(player.board_size in (None, g.size) for player in seated)]
    lessons = lessons_from(
        known, *seated, np.random.default_rng([seed, number]), sizes, only_ladders
    )
    return lesson_rows(lessons), len(records) - len(known)
