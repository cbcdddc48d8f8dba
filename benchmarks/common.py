"""What the benchmarks share."""

import argparse
import os
import platform
import time
from collections.abc import Callable, Sequence

from goformer.evaluation.ratings import wilson_interval

# The kept results know GNU Go by this command. It may then break superko, which forfeits a game.
GNU_GO = "gtp:gnugo --mode gtp --level 10 --chinese-rules --seed {seed}"
GNU_GO_WITH_SUPERKO = f"{GNU_GO} --positional-superko"


def parser(description: str | None) -> argparse.ArgumentParser:
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    return argparse.ArgumentParser(description=description)


def share(outcomes: Sequence[bool]) -> str:
    low, high = wilson_interval(hits := sum(outcomes), len(outcomes))
    return f"{hits} of {len(outcomes)} ({hits / len(outcomes):.1%}; {low:.1%}–{high:.1%})"


def best_seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several runs, so that compiling and other programs count least."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def best_of_each(*actions: Callable[[], object], repeats: int = 5) -> list[float]:
    """`best_seconds` of each. They take turns, so that a slow spell of the machine hits all."""
    rounds = [[best_seconds(action, 1) for action in actions] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_megabytes() -> float:
    """This process's largest resident size. Linux only."""
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1000
