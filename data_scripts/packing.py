"""Joining the many small files of a job's commits into a dataset's few shards."""

import itertools
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from goformer.data_scripts.columns import conformed
from goformer.data_scripts.merging import Supplements

# The Hub allows 10,000 files a folder, but a streamed dataset is shuffled and shared out by shard.
_WANTED_SHARDS, _LEAST_BYTES, _MOST_BYTES = 32, 2**22, 2**28
_GROUP_ROWS, _GROUP_BYTES = 1000, 2**26  # a reader holds one row group in memory


def pack_split(
    parts: Sequence[Path], stem: Path, schema: pa.Schema, supplements: Supplements
) -> None:
    """Write the rows of `parts`, in order and filled in, to `stem-00000.parquet` and on."""
    for number, group in enumerate(_groups(parts)):
        path = f"{stem}-{number:05}.parquet"
        if len(group) == 1 and not supplements and pq.read_schema(group[0]).equals(schema):
            shutil.copyfile(group[0], path)  # encoding it again would slow a build by a tenth
            continue
        with pq.ParquetWriter(path, schema, compression="zstd") as shard:
            waiting = schema.empty_table()
            for part in group:
                rows = supplements.fill(conformed(pq.ParquetFile(part).read(), schema))
                waiting = pa.concat_tables([waiting, rows])
                if (
                    part == group[-1]
                    or len(waiting) >= _GROUP_ROWS
                    or waiting.nbytes > _GROUP_BYTES
                ):
                    shard.write_table(waiting, row_group_size=_GROUP_ROWS)
                    waiting = schema.empty_table()


def _groups(parts: Sequence[Path]) -> Iterator[list[Path]]:
    starts = [0, *itertools.accumulate(part.stat().st_size for part in parts)]
    step = min(max(starts[-1] // _WANTED_SHARDS, _LEAST_BYTES), _MOST_BYTES)
    for _, numbers in itertools.groupby(range(len(parts)), lambda n: starts[n] // step):
        yield [parts[number] for number in numbers]
