import gzip
import io
import shutil
import subprocess
import tarfile
import zipfile

import py7zr
import pytest
from helpers import GOFORMER, MADE

from goformer import read_games
from goformer.records import archives, seven_zip


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "games"
    (folder / "deep").mkdir(parents=True)
    shutil.copy(MADE / "plain.sgf", folder / "a.sgf")
    shutil.copy(MADE / "collection.sgf", folder / "deep/B.SGF")
    (folder / "notes.txt").write_text("not a game")
    (folder / "._a.sgf").write_bytes(b"\0\5\26\7")
    return folder


def pack(folder, kind):
    if kind != "7z":
        return shutil.make_archive(str(folder.parent / "packed"), kind, folder)
    with py7zr.SevenZipFile(folder.parent / "packed.7z", "w") as archive:
        archive.writeall(folder, "games")
    return folder.parent / "packed.7z"


def outcomes(path):
    rejected = []
    return list(read_games(path, on_error=rejected.append)), [r.cause for r in rejected]


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar", "7z"])
def test_archives_hold_the_same_games_as_their_folder(folder, kind):
    games, rejected = outcomes(pack(folder, kind))
    assert (len(games), rejected) == (3, [])
    assert set(games) == set(read_games(folder))


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar", "7z"])
def test_a_truncated_archive_is_reported(folder, kind, tmp_path):
    with open(pack(folder, kind), "rb") as whole:
        (tmp_path / "cut").write_bytes(whole.read()[:200])
    assert outcomes(tmp_path / "cut")[1][-1] == "unreadable file"


def test_a_tar_cut_between_members_is_not_taken_for_whole(tmp_path):
    with tarfile.open(tmp_path / "cut.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for name in "a.sgf", "b.sgf":
            archive.add(MADE / "plain.sgf", name)
    (tmp_path / "cut.tar").write_bytes((tmp_path / "cut.tar").read_bytes()[:1024])
    games, rejected = outcomes(tmp_path / "cut.tar")
    assert (len(games), rejected) == (1, ["unreadable file"])


@pytest.mark.parametrize("kind", ["zip", "gztar", "7z"])
def test_a_member_over_the_limit_costs_only_itself(folder, kind, monkeypatch):
    for module in archives, seven_zip:
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 1000)
    (folder / "big.sgf").write_text("(;C[" + " " * 1000 + "])")
    games, rejected = outcomes(pack(folder, kind))
    assert (len(games), rejected) == (3, ["over a limit"])


def test_archives_nest_up_to_a_limit(tmp_path):
    data, name, found = gzip.compress((MADE / "plain.sgf").read_bytes()), "a.sgf.gz", []
    for _ in range(4):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            archive.writestr(name, data)
        data, name = packed.getvalue(), "inner.zip"
        (tmp_path / name).write_bytes(data)
        found.append(outcomes(tmp_path / name)[1])
    assert found == [[], [], [], ["over a limit"]]


def test_standard_input_may_be_an_archive(folder):
    with open(pack(folder, "zip"), "rb") as archive:
        done = subprocess.run(
            [*GOFORMER, "convert", "-"], input=archive.read(), capture_output=True
        )
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 3)


@pytest.mark.parametrize("kind", [None, "zip", "gztar", "7z"])
def test_every_file_that_is_passed_over_is_named(folder, kind):
    skipped = []
    assert (
        len(list(read_games(pack(folder, kind) if kind else folder, on_skip=skipped.append))) == 3
    )
    assert sorted(name.rpartition("/")[2] for name in skipped) == ["._a.sgf", "notes.txt"]
