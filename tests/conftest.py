import atexit
import os
import runpy
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# The Hugging Face clients read their settings when they are imported.
SUPPORT = Path(__file__).parent / "support"
HUB_SOCKET = socket.socket()
HUB_SOCKET.bind(("127.0.0.1", 0))
HOME = tempfile.mkdtemp()
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
for name in [name for name in os.environ if name.startswith("HF_")]:
    del os.environ[name]
os.environ.update(
    HF_ENDPOINT=f"http://127.0.0.1:{HUB_SOCKET.getsockname()[1]}",
    HF_HOME=HOME,
    HF_HUB_DISABLE_PROGRESS_BARS="1",  # the command sets this, but too late for the `cli` fixture
    HF_HUB_DISABLE_XET="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    GLOO_SOCKET_IFNAME="lo0" if os.uname().sysname == "Darwin" else "lo",
    LOKY_MAX_CPU_COUNT="1",  # a pool takes seconds to start, so a test that wants one asks for it
    NO_PROXY="127.0.0.1,localhost",
    OMP_NUM_THREADS="1",
    PYTHONPATH=str(SUPPORT),
)
runpy.run_path(str(SUPPORT / "sitecustomize.py"))

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """Quick files go last, so that all workers end at about the same time."""
    items.sort(key=lambda item: item.path.parent.name in ("records", "rules", "runtime", "search"))


@pytest.fixture(scope="session")
def hub():
    import datasets
    from loopback_hub import LoopbackHub

    datasets.config.USE_PARQUET_EXPORT = False
    with LoopbackHub(HUB_SOCKET) as running:
        yield running


@pytest.fixture(scope="session")
def gnugo():
    """GNU Go as a PLAYER."""
    from helpers import program

    return f"gtp:{program('gnugo')} --mode gtp --level 0 --chinese-rules --seed 1"


@pytest.fixture(scope="session")
def katago():
    from helpers import program

    return program("katago")


@pytest.fixture(scope="session")
def tiny_katago(tmp_path_factory):
    """A KataGo network file with random weights."""
    from katago_files import write_network

    return write_network(tmp_path_factory.mktemp("katago") / "tiny.bin.gz")


@pytest.fixture(scope="session")
def demo_games():
    from helpers import DEMO_GAMES

    from goformer import read_games

    return list(read_games(DEMO_GAMES))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Games on 5×5 with ownership, in all three splits."""
    from goformer import self_play

    folder = tmp_path_factory.mktemp("data") / "games"
    # This seed puts several games in each of the small splits.
    self_play(folder, games=150, size=5, engine="patterns,temperature=1", seed=2, progress=False)
    return folder


@pytest.fixture(scope="session")
def labelled(dataset, tmp_path_factory):
    """`dataset`, with the judgements of playouts."""
    from goformer import label_dataset

    folder = tmp_path_factory.mktemp("data") / "labelled"
    label_dataset(dataset, folder, teacher="patterns", positions=6, workers=1, progress=False)
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command in this process. Returns its exit status, output and errors."""
    import warnings

    from goformer.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["goformer", *map(str, arguments)])
        capsys.readouterr()
        with warnings.catch_warnings(), pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run
