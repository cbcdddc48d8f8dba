"""Worker processes that do not outlive their parent."""

import itertools
import multiprocessing
import os
import re
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count
from tqdm import tqdm

from goformer._support.ranks import on_each_rank, shared_ranks

T = TypeVar("T")
R = TypeVar("R")


def available_cores(physical: bool = False) -> int:
    """Those that this process may use, by its CPU affinity and its container's quota."""
    return int(cpu_count(only_physical_cores=physical))


def worker_number() -> int | None:
    """In a worker, its number. Those of one pool follow one another."""
    found = re.fullmatch(r"LokyProcess-(?:\d+:)*(\d+)", multiprocessing.current_process().name)
    return int(found[1]) if found else None


def _start_worker(prepare: Callable[[], None] | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    # Even a hidden bar, such as transformers' when it loads a model, would make a named semaphore,
    # which a killed worker leaves behind.
    tqdm.set_lock(threading.RLock())
    parent = multiprocessing.parent_process()
    parent_id = parent.pid if parent else os.getppid()

    def watch() -> None:
        while not threading.Event().wait(0.5):
            if os.getppid() != parent_id:
                os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if prepare:
        prepare()


@contextmanager
def process_pool(
    workers: int, prepare: Callable[[], None] | None = None
) -> Iterator[ProcessPoolExecutor]:
    """loky's workers, unlike the standard library's, need no `if __name__ == "__main__"` guard.

    Each runs `prepare` first. They are killed if the block fails, and otherwise end by themselves.
    """
    pool = ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(prepare,), env={"OMP_NUM_THREADS": "1"}
    )
    try:
        yield pool
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


def ordered_map(function: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """`map` on several processes that reads only a few items ahead.

    The first item is done here, so that a small job starts no process.
    """
    items = iter(items)
    if not shared_ranks():
        yield from map(function, itertools.islice(items, 1))
    if following := list(itertools.islice(items, 1)):
        with crew(workers) as mapped:
            yield from mapped(function, itertools.chain(following, items))


@contextmanager
def crew(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` whose processes last for the block: the ranks of a shared job, or else workers."""
    if shared_ranks():
        yield _map_on_ranks
    elif workers == 1:
        yield map
    else:
        with process_pool(workers) as pool:
            yield partial(_map_in_pool, pool, 2 * workers)


def _map_on_ranks(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    items = iter(items)
    while batch := list(itertools.islice(items, shared_ranks())):
        yield from on_each_rank(function, batch)


def _map_in_pool(
    pool: ProcessPoolExecutor, ahead: int, function: Callable[[T], R], items: Iterable[T]
) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    for item in items:
        running.append(pool.submit(function, item))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
