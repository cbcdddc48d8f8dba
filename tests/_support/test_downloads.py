import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from goformer import Game, load_model, load_player
from goformer.models.katago.downloads import DOWNLOADS

NAME = "katago-b6c96"


@pytest.fixture
def server(tiny_katago, tmp_path, monkeypatch):
    """`katago-b6c96` is the tiny network, on a local server that can be told to fail."""
    content = tiny_katago.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            local.asked += 1
            self.send_response(404 if local.fault == "missing" else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(
                {"cut": content[:99], "wrong": content[::-1]}.get(local.fault, content)
            )

        def log_message(self, *_):
            pass

    local = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    local.asked, local.fault = 0, None
    url, digest = f"http://127.0.0.1:{local.server_port}/n.bin.gz", hashlib.sha256(content)
    monkeypatch.setitem(
        DOWNLOADS, NAME, replace(DOWNLOADS[NAME], url=url, sha256=digest.hexdigest())
    )
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    threading.Thread(target=local.serve_forever, args=(0.01,)).start()
    yield local
    local.shutdown()
    local.server_close()


def test_a_name_is_downloaded_once(server, tiny_katago, monkeypatch):
    expected = load_player(tiny_katago).judge(Game(size=5))
    assert server.asked == 0
    assert load_player(NAME).judge(Game(size=5)) == expected
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert load_player(f"{NAME},visits=2").suggest(Game(size=5))
    assert load_model(NAME).name_or_path == NAME and server.asked == 1


def test_a_copy_in_conda_is_used_if_it_is_whole(server, tiny_katago, tmp_path, monkeypatch):
    copy = tmp_path / "etc/conda/test-files/katago/0/cpp/tests/models/n.bin.gz"
    copy.parent.mkdir(parents=True)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path))
    for content, asked in (tiny_katago.read_bytes(), 0), (b"another", 1):
        copy.write_bytes(content)
        load_player(NAME)
        assert server.asked == asked and copy.read_bytes() == content


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "cut short"),
        ("wrong", "wrong digest"),
        ("missing", "answered 404"),
        ("down", "cannot reach"),
        ("offline", "HF_HUB_OFFLINE"),
    ],
)
def test_a_failed_download_is_one_line_and_leaves_nothing(server, cli, monkeypatch, fault, cause):
    server.fault = fault
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", fault == "offline")
    if fault == "down":
        server.shutdown()
        server.server_close()
    status, _, errors = cli("judge", NAME, "--text", "1. Dp")
    (line,) = [line for line in errors.splitlines() if line.strip() and "%|" not in line]
    assert status == 1 and NAME in line and cause in line
    left = [file for file in Path(constants.HF_ASSETS_CACHE).rglob("*") if file.is_file()]
    assert {file.name for file in left} <= {".lock"}
