from dataclasses import replace

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import random_game, write_dataset, write_games

from goformer import GameFilter, GoformerError, build_dataset, load_games
from goformer.data import to_row
from goformer.data_scripts import build

GAMES = [random_game(9, 10 + seed, seed) for seed in range(8)]


def column(folder, name):
    """In the order of `GAMES`, as the `datasets` library reads it."""
    splits = datasets.load_dataset(str(folder)).values()
    found = {row["id"]: row[name] for split in splits for row in split}
    return [found[game.id] for game in GAMES if game.id in found]


@pytest.fixture(params=["one commit", "many commits"])
def commits(request, monkeypatch):
    if request.param == "many commits":
        monkeypatch.setattr(build, "_GAMES_PER_COMMIT", 1)


def test_merging_and_filtering_keep_extra_columns(tmp_path, commits):
    sources = [
        write_games(tmp_path / "plain.sgf", GAMES[:2]),
        write_dataset(tmp_path / "a", GAMES[2:5], label_policy=[b"2", b"3", b"4"], n=[2, 3, 4]),
        write_dataset(tmp_path / "b", GAMES[5:], label_lead=[[5.0], [], [7.0]], n=[5.5, 6.5, 7.5]),
    ]
    merged = tmp_path / "all"
    build_dataset(sources, merged, keep=GameFilter(min_moves=11, max_moves=16), workers=1)
    assert column(merged, "label_policy") == [None, b"2", b"3", b"4", None, None]
    assert column(merged, "label_lead") == [None] * 4 + [[5.0], []]
    assert column(merged, "n") == [None, 2, 3, 4, 5.5, 6.5]
    assert len({pq.read_schema(shard) for shard in merged.glob("data/*")}) == 1
    card = (merged / "README.md").read_text()
    assert "| n | double | about n |" in card and r"about label\_lead" in card


def test_a_clash_of_types_names_the_column(tmp_path):
    a, b = (
        write_dataset(tmp_path / str(v), GAMES[n : n + 1], event=[v])
        for n, v in enumerate([1, "x"])
    )
    with pytest.raises(GoformerError, match="event is int64 in one source and string"):
        build_dataset([a, b], tmp_path / "all", workers=1)


def test_a_duplicate_gives_the_kept_copy_what_it_lacks(tmp_path, commits):
    owned = replace(GAMES[1], ownership=(1,) * 81)
    sources = [
        write_dataset(tmp_path / "a", GAMES[:3], label=[[0], None, None]),
        write_dataset(tmp_path / "b", [GAMES[0], owned], label=[[10], [11]]),
        write_dataset(tmp_path / "c", [GAMES[1], GAMES[2].transformed(3)], label=[[21], [22]]),
    ]
    with pytest.warns(UserWarning, match="1 duplicates differ.*label could not be kept"):
        report = build_dataset(sources, tmp_path / "all", workers=1)
    assert (report.kept, report.duplicate, report.unmerged) == (3, 4, 1)
    assert column(tmp_path / "all", "label") == [[0], [11], None]
    assert column(tmp_path / "all", "ownership") == [None, [1] * 81, None]


def test_columns_survive_an_interrupted_merge(tmp_path, monkeypatch):
    sources = [
        write_games(tmp_path / "plain.sgf", GAMES[:2]),
        write_dataset(tmp_path / "a", GAMES[:1], label=[0]),
        write_games(tmp_path / "more.sgf", GAMES[2:3]),
    ]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("goformer.data_scripts.writer.DatasetWriter.finish", lambda *_: 1 / 0)
        build_dataset(sources, tmp_path / "all", workers=1)
    build_dataset(sources, tmp_path / "all", workers=1)
    assert column(tmp_path / "all", "label") == [0, None, None]


@pytest.mark.parametrize("shape", ["text", "rows"])
def test_a_hub_dataset_without_our_card_keeps_its_columns(hub, tmp_path, shape):
    from huggingface_hub import HfApi
    from loopback_hub import TOKEN

    rows = [to_row(game) if shape == "rows" else {"text": game.to_sgf()} for game in GAMES[:3]]
    (tmp_path / "hub").mkdir()
    table = pa.Table.from_pylist(rows).append_column("event", [["a", "b", "c"]])
    pq.write_table(table, tmp_path / "hub/train.parquet")
    api, name = HfApi(token=TOKEN), f"ann/events-{shape}"
    api.create_repo(name, repo_type="dataset")
    api.upload_folder(repo_id=name, repo_type="dataset", folder_path=tmp_path / "hub")
    build_dataset(name, tmp_path / "d", workers=1)
    assert column(tmp_path / "d", "event") == ["a", "b", "c"]
    assert set(load_games(tmp_path / "d")) == set(GAMES[:3])
