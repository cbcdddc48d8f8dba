import shutil
import sys
from pathlib import Path

import pytest

from goformer import checkpoint
from goformer.players.identity import player_identity


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    shutil.copytree(checkpoint("patterns"), "model")
    Path("mine.py").write_text("import numpy, beside\nNET = 'w.npy'\nraise SystemExit\n")
    for name in "beside.py", "unused.py", "w.npy", "book.txt", "moves.txt", "model/README.md":
        Path(name).write_text("")


ENGINE = f"gtp:{sys.executable} beside.py --book=book.txt --log-file moves.txt model,visits=2"


@pytest.mark.parametrize(
    ("player", "file", "counts"),
    [
        ("model", "model/model.safetensors", True),
        ("model", "model/config.json", True),
        ("model", "model/README.md", False),
        ("random,patterns=model", "model/model.safetensors", True),
        ("py:mine.py:Mine", "mine.py", True),
        ("py:mine.py:Mine", "beside.py", True),
        ("py:mine:Mine", "beside.py", True),
        ("py:mine.py:Mine", "w.npy", True),
        ("py:mine.py:Mine,book=book.txt", "book.txt", True),
        ("py:mine.py:Mine", "unused.py", False),
        (ENGINE, "beside.py", True),
        (ENGINE, "book.txt", True),
        (ENGINE, "model/model.safetensors", True),
        (ENGINE, "moves.txt", False),
    ],
)
def test_what_decides_a_players_moves_counts(player, file, counts):
    before = player_identity(player)
    Path(file).write_bytes(Path(file).read_bytes() + b"\n")
    assert (player_identity(player) != before) == counts


def test_options_count_and_places_do_not():
    assert player_identity("model") == player_identity(Path("model")) == player_identity("patterns")
    assert player_identity("model,playouts=5") != player_identity("model,playouts=6")
    assert player_identity("model,playouts=5,seed=1") == player_identity("model,seed=1, playouts=5")
