import pyarrow as pa
import pyarrow.parquet as pq

from goformer.data_scripts import packing
from goformer.data_scripts.merging import Supplements


def test_many_parts_become_a_few_shards_with_the_rows_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_LEAST_BYTES", 1)
    monkeypatch.setattr(packing, "_WANTED_SHARDS", 4)
    rows, parts = pa.table({"n": range(6000)}), [tmp_path / str(n) for n in range(60)]
    for number, part in enumerate(parts):
        pq.write_table(rows.slice(100 * number, 100), part)
    packing.pack_split(parts, tmp_path / "train", rows.schema, Supplements([], rows.schema))
    shards = sorted(tmp_path.glob("train-*.parquet"))
    assert len(shards) == 4 and pa.concat_tables(map(pq.read_table, shards)) == rows
    assert [pq.read_metadata(shard).num_row_groups for shard in shards] == [2] * 4


def test_a_part_that_is_a_whole_shard_still_gets_the_columns_it_lacks(tmp_path):
    rows = pa.table({"n": [1], "later": pa.nulls(1, pa.int8())})
    for name, part in {"whole": rows, "narrow": rows.select(["n"])}.items():
        pq.write_table(part, file := tmp_path / name)
        packing.pack_split([file], file, rows.schema, Supplements([], rows.schema))
        assert pq.read_table(f"{file}-00000.parquet") == rows
