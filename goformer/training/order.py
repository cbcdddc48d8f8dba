"""Batches that depend on the seed and the pass alone, so that a resumed run makes the same."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from datasets import IterableDataset
from transformers.trainer_pt_utils import get_length_grouped_indices

from goformer._support.jobs import digest
from goformer.models.recipe import Collator

Row = dict[str, Any]
_SHUFFLED_AT_ONCE, _READ_AT_ONCE = 10_000, 1000


@dataclass
class ByLength:
    """A sampler like Trainer's `group_by_length`, which draws on torch's global generator."""

    lengths: list[int]
    batch_size: int
    seed: int
    epoch: int = 0

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        rng = torch.Generator().manual_seed(self.seed + self.epoch)
        return iter(get_length_grouped_indices(self.lengths, self.batch_size, generator=rng))


class NumberedRows(list[Row]):
    """A stream's batch. To Trainer a stream has one epoch, so this tells its passes apart."""

    number = 0


class SeededCollator:
    """Draws a batch's symmetries and positions from the seed, the epoch and the batch's games.

    Trainer restores no worker's generator, and its loader is a batch ahead of a checkpoint.
    """

    def __init__(self, collator: Collator, seed: int, has_workers: bool) -> None:
        self._collator, self._seed = collator, seed
        self.epoch = torch.tensor(0).share_memory_() if has_workers else torch.tensor(0)

    def __call__(self, rows: list[Any]) -> dict[str, Any]:
        moves = [len(row["moves"]) for row in rows], list(rows[0]["moves"])
        mark = digest([self._seed, getattr(rows, "number", int(self.epoch)), moves])
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(int(mark[:15], 16))
            return self._collator(rows)


@dataclass
class StreamBatches:
    """One rank's batches from pass after pass over a stream, without end.

    Every rank reads the whole stream and takes each nth game, since files may differ in size.

    Attributes:
        seed: `None` keeps the stream's own order.
        skipped: the batches that were used before the run was resumed.
    """

    rows: IterableDataset
    batch_size: int
    seed: int | None
    rank: int = 0
    ranks: int = 1
    skipped: int = 0

    def __iter__(self) -> Iterator[list[Row]]:
        share = self._share()
        for number in itertools.count(self.skipped):
            batch = NumberedRows(itertools.islice(share, self.batch_size))
            if not batch:
                return
            batch.number = number
            yield batch

    def _share(self) -> Iterator[Row]:
        number, ahead = 0, self.skipped * self.batch_size * self.ranks + self.rank
        while True:
            games = 0
            for table in self._pass(number).with_format("arrow").iter(_READ_AT_ONCE):
                if mine := range(ahead, len(table), self.ranks):
                    yield from table.take(list(mine)).to_pylist()
                ahead += len(mine) * self.ranks - len(table)
                games += len(table)
            if not games:
                return
            whole_passes, ahead = divmod(ahead, games)
            number += 1 + whole_passes

    def _pass(self, number: int) -> IterableDataset:
        if self.seed is None:
            return self.rows
        return self.rows.shuffle(self.seed + number, buffer_size=_SHUFFLED_AT_ONCE)


class AsGiven(torch.utils.data.Dataset[list[Row]]):
    """With `StreamBatches` as the sampler, a rank reads once, and its workers only collate."""

    def __getitem__(self, rows: list[Row]) -> list[Row]:
        return rows
