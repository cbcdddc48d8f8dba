import hashlib
import json
import os
from functools import partial

import pytest
from katago_files import write_network

from goformer import GoformerError, build_dataset, label_dataset, load_games, self_play


@pytest.fixture
def stop(monkeypatch):
    """Runs a job as far as its last commit."""

    def run(job, **options):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr("goformer.data_scripts.writer.DatasetWriter.finish", lambda *_: 1 / 0)
            job(**options)

    return run


@pytest.fixture
def record(tmp_path):
    (tmp_path / "g.sgf").write_text("(;SZ[9]PB[Ann];B[cc])")
    return tmp_path / "g.sgf"


def test_an_edit_of_the_same_size_stops_a_build_from_going_on(stop, record, tmp_path):
    build = partial(build_dataset, record, tmp_path / "d", workers=1)
    stop(build)
    record.write_text(record.read_text().replace("Ann", "Bob"))
    with pytest.raises(GoformerError, match=r"^g\.sgf changed after"):
        build()
    build(overwrite=True)
    assert [game.black for game in load_games(tmp_path / "d")] == ["Bob"]


@pytest.mark.parametrize("command", ["label", "selfplay"])
def test_two_networks_are_never_mixed(stop, dataset, tmp_path, command):
    network = str(write_network(tmp_path / "net.bin", seed=1))
    job = partial(self_play, tmp_path / "d", games=1, size=5, engine=network)
    if command == "label":
        job = partial(label_dataset, dataset, tmp_path / "d", teacher=network, games=1, workers=1)
    stop(job)
    write_network(tmp_path / "net.bin", seed=2)
    with pytest.raises(GoformerError, match=r"net\.bin changed after"):
        job()
    write_network(tmp_path / "net.bin", seed=1)
    assert job().kept == 1


def test_a_run_that_began_with_overwrite_goes_on_without_it(stop, record, tmp_path):
    build = partial(build_dataset, record, tmp_path / "d", workers=1)
    build(credit="By Ann")
    card = (tmp_path / "d/README.md").read_text()
    stop(build, overwrite=True)
    (tmp_path / "d/README.md").write_text(card + "Another dataset.")
    with pytest.raises(GoformerError, match="already exists"):
        build()
    (tmp_path / "d/README.md").write_text(card)
    assert build().kept == 1 and "By Ann" not in (tmp_path / "d/README.md").read_text()


def test_a_build_that_a_release_began_goes_on_if_its_source_is_untouched(stop, record, tmp_path):
    build, file = partial(build_dataset, record, tmp_path / "d"), tmp_path / "d.partial/job.json"
    stop(build)
    job = {k: v for k, v in json.loads(file.read_text()).items() if k not in ("inputs", "contents")}
    mark = hashlib.blake2b(f"{record.resolve()} 21\n".encode(), digest_size=8).hexdigest()
    file.write_text(json.dumps(job | {"sources": [mark]}))
    os.utime(record, (0, file.stat().st_mtime + 1))
    with pytest.raises(GoformerError, match="sources"):
        build()
    os.utime(record, (0, 0))
    assert build().kept == 1
