import shutil

import pytest
from helpers import MADE, RELEASE, contents, plant

from goformer import GoformerError, build_dataset, load_games, read_games


def test_output_is_replaced_only_when_asked_and_only_by_a_whole_dataset(tmp_path):
    build_dataset(MADE / "plain.sgf", tmp_path / "d")
    with pytest.raises(GoformerError, match="already exists"):
        build_dataset(MADE / "collection.sgf", tmp_path / "d")
    with pytest.raises(GoformerError, match=r"no game was kept.*bad-empty"):
        build_dataset(MADE / "bad-empty.sgf", tmp_path / "d", overwrite=True)
    with pytest.raises(GoformerError, match="not a dataset"):
        build_dataset(MADE / "plain.sgf", tmp_path, overwrite=True)
    assert len(list(load_games(tmp_path / "d"))) == 1
    assert build_dataset(MADE / "collection.sgf", tmp_path / "d", overwrite=True).kept == 2


@pytest.fixture
def earlier(tmp_path):
    """A dataset of the first release."""
    return shutil.copytree(RELEASE / "dataset", tmp_path / "v1")


def test_overwriting_keeps_a_users_notes_and_the_source_records(cli, earlier):
    plant(earlier, "notes.txt", "data/mine.parquet", "data/train-00000.txt")
    (earlier / "sgf").mkdir()
    shutil.copy(MADE / "plain.sgf", earlier / "sgf")
    mine = contents(earlier).items() - contents(RELEASE / "dataset").items()
    assert cli("data", "build", earlier / "sgf", "-o", earlier, "--overwrite")[0] == 0
    assert len(mine) == 4 and mine <= contents(earlier).items()
    assert list(load_games(earlier)) == list(read_games(MADE / "plain.sgf"))
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.parametrize(
    ("planted", "source", "cause"),
    [
        ("v1/notes.txt", "link", "is an input"),
        ("v1/data/train-mine.parquet", MADE, "not ours to replace"),
        ("v1/README.md", MADE, "not a dataset of ours"),
        ("v1.partial/job.json", MADE, "holds no dataset of ours"),
    ],
)
def test_a_build_that_would_cost_a_users_file_is_refused(earlier, tmp_path, planted, source, cause):
    plant(tmp_path, planted)
    (tmp_path / "link").symlink_to(earlier)
    before = contents(tmp_path)
    with pytest.raises(GoformerError, match=cause):
        build_dataset(tmp_path / source, earlier, overwrite=True)
    assert contents(tmp_path) == before


def test_a_kill_while_replacing_looks_unfinished_and_resumes(earlier, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("goformer.data_scripts.placing.replacing", lambda *_: 1 / 0)
        build_dataset(MADE / "collection.sgf", earlier, overwrite=True)
    with pytest.raises(GoformerError, match="unfinished"):
        load_games(earlier)
    build_dataset(MADE / "collection.sgf", earlier)
    assert set(load_games(earlier)) == set(read_games(MADE / "collection.sgf"))
