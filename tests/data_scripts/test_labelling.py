import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from datasets import load_dataset
from loopback_hub import TOKEN

import goformer
from goformer import build_dataset, label_dataset, load_player
from goformer.data.labels import LABEL_COLUMNS, Labels
from goformer.data.loading import dataset_metadata, read_rows
from goformer.data.schema import from_row
from goformer.data_scripts import labelling


def by_id(folder):
    return {row["id"]: row for row in read_rows(folder)}


def test_labels_are_the_teachers_answers(dataset, tiny_katago, cli, tmp_path):
    options = "--teacher", tiny_katago, "--games", 6, "--workers", 1, "--json"
    status, output, _ = cli("data", "label", dataset, "-o", tmp_path / "out", *options)
    assert status == 0 and json.loads(output)["kept"] == 6
    teacher, originals = load_player(tiny_katago), by_id(dataset)
    for row in read_rows(tmp_path / "out"):
        assert row.items() >= originals[row["id"]].items()
        game, labels = from_row(row), Labels.from_row(row)
        assert labels.counts == list(range(len(game.moves) + 1))
        for count in 0, 7, len(game.moves):
            seen, best = teacher.judge(game.upto(count)), teacher.suggest(game.upto(count))[0]
            assert labels.black_leads[count] == pytest.approx(seen.black_lead, abs=0.051)
            assert labels.black_win_rates[count] == pytest.approx(seen.black_win_rate, abs=0.001)
            assert labels.ownership[count] == pytest.approx(seen.ownership, abs=0.034)
            chances = labels.probabilities[count]
            assert chances.max() == pytest.approx(best.probability, rel=0.05)
            assert not chances[~game.upto(count).board().legal_mask()].any()
    card = (tmp_path / "out/README.md").read_text()
    assert "model-labelled, by tiny.bin.gz" in card and "label\\_ownership" in card


def test_a_stopped_run_resumes_and_workers_change_nothing(dataset, tmp_path, monkeypatch):
    options = {"teacher": "patterns,visits=3", "positions": 2, "games": 14, "progress": False}
    label_dataset(dataset, tmp_path / "whole", workers=2, **options)
    calls, label = [], labelling.teacher_labels

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == 10:
            raise KeyboardInterrupt
        return label(*arguments)

    monkeypatch.setattr(labelling, "_SECONDS_A_COMMIT", 0)
    monkeypatch.setattr(labelling, "teacher_labels", failing)
    with pytest.raises(KeyboardInterrupt):
        label_dataset(dataset, tmp_path / "resumed", workers=1, **options)
    assert not (tmp_path / "resumed").exists()
    label_dataset(dataset, tmp_path / "resumed", workers=1, **options)
    assert len(calls) == 10 + 6
    assert by_id(tmp_path / "resumed") == by_id(tmp_path / "whole")
    assert [shard.name for shard in tmp_path.glob("resumed/data/*")] == ["train-00000.parquet"]


def test_labels_survive_merging_and_the_hub(dataset, labelled, hub, tmp_path):
    build_dataset([dataset, labelled], tmp_path / "merged", workers=1, progress=False)
    assert by_id(tmp_path / "merged") == by_id(labelled)
    assert dataset_metadata(tmp_path / "merged")["columns"].keys() == LABEL_COLUMNS.keys()
    goformer.push(tmp_path / "merged", "someone/labelled", token=TOKEN)
    (row,) = load_dataset("someone/labelled", split="test[:1]")
    labels, stored = Labels.from_row(row), Labels.from_row(by_id(labelled)[row["id"]])
    assert np.array_equal(labels.probabilities, stored.probabilities)
    assert np.array_equal(labels.ownership, stored.ownership)


def test_labelling_again_replaces_the_labels(labelled, tiny_katago, tmp_path):
    label_dataset(labelled, tmp_path / "d", teacher=str(tiny_katago), positions=1, split="test")
    (shard,) = (tmp_path / "d").glob("data/*")
    rows = pq.read_table(shard).to_pylist()
    assert [row["label_positions"] for row in rows] == [[len(row["moves"])] for row in rows]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--teacher", "nobody"), "nobody is not a folder"),
        (("--teacher", "patterns", "--split", "dev"), "no dev split"),
        (("--teacher", "goformer-19", "--workers", 1), "150 filtered"),
    ],
)
def test_bad_input_leaves_nothing(options, cause, dataset, cli, tmp_path):
    status, _, errors = cli("data", "label", dataset, "-o", tmp_path / "out", *options)
    assert status == 1 and cause in errors and not any(tmp_path.iterdir())


def test_two_labellings_of_the_same_games_are_joined(dataset, tiny_katago, tmp_path):
    folders = [tmp_path / name for name in "abc"]
    for seed, (folder, teacher) in enumerate(
        zip(folders, [tiny_katago, "patterns"] * 2, strict=False)
    ):
        options = {"positions": 3 + seed, "seed": seed, "games": 5 + seed, "workers": 1}
        label_dataset(dataset, folder, teacher=str(teacher), **options)
    assert build_dataset(folders, tmp_path / "all", workers=1).unmerged == 0

    def positions(folder):
        return {
            (row["id"], count): [
                getattr(labels, field)[number].tolist()
                for field in ("probabilities", "black_win_rates", "black_leads", "ownership")
            ]
            for row in read_rows(folder)
            for labels in [Labels.from_row(row)]
            for number, count in enumerate(labels.counts)
        }

    first, second, third = map(positions, folders)
    assert positions(tmp_path / "all") == third | second | first
    counts = [row["label_positions"] for row in read_rows(tmp_path / "all")]
    assert counts == list(map(sorted, counts))
