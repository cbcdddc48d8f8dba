"""The steps of a distillation. Each keeps what it has done, so a script resumes when repeated."""

import signal
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from goformer import Game, Policy, build_dataset, label_dataset, train
from goformer._support.commands import flags
from goformer.players import load_policy


def policy_of(player: str) -> Policy:
    model, *options = player.split(",")
    return load_policy(model, **dict(option.split("=") for option in options))


def labelled(
    name: str,
    games: Callable[[], Iterable[Game]],
    teacher: str,
    positions: int | None = None,
    workers: int | None = None,
) -> str:
    if not Path(name).exists():
        if not Path(f"{name}-games").exists():
            with TemporaryDirectory() as scratch:
                records = Path(scratch, f"{name}.sgf")
                records.write_text("".join(game.to_sgf() for game in games()), encoding="utf-8")
                build_dataset(records, f"{name}-games", workers=1, overwrite=True)
        label_dataset(f"{name}-games", name, teacher=teacher, positions=positions, workers=workers)
    return name


def train_on(kind: str, ranks: int, dataset: str, model: str, options: dict[str, Any]) -> None:
    if ranks == 1:
        train(kind, dataset, model, **options)
        return
    words = flags({"dataset": dataset, "output_dir": model} | options)
    launch = "torch.distributed.run", f"--nproc-per-node={ranks}", "--master-addr=127.0.0.1"
    command = sys.executable, "-m", *launch, "-m", "goformer.training", kind, *words
    with subprocess.Popen(command) as launcher:
        try:
            launcher.wait()
        finally:
            launcher.terminate()  # a kill would leave the ranks running
    if not Path(model, "config.json").exists():
        raise SystemExit(f"the training of {model} did not finish")


def stop_after(minutes: float | None) -> None:
    if minutes:
        signal.signal(signal.SIGALRM, lambda *_: sys.exit(75))
        signal.setitimer(signal.ITIMER_REAL, 60 * minutes)
