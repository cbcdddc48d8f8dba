"""Sharing a job between the processes of `accelerate launch`.

The first rank runs the job, and alone writes files. The others wait for the calls that it makes
through `on_each_rank`. If a rank dies the launcher ends all, and the job resumes when repeated.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from goformer.errors import GoformerError

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

_sharing: list[int] = []  # the number of ranks, while the first is running a shared job


def launched_ranks() -> int:
    """Accelerate's plain launcher starts one process. Asked for more, it only names their host."""
    count = int(os.environ.get("WORLD_SIZE", 1))
    if count == 1 and os.environ.keys() >= {"ACCELERATE_USE_CPU", "MASTER_ADDR"}:
        raise GoformerError(
            "accelerate was asked for several processes (it set MASTER_ADDR), but started one: "
            "launch with --multi_gpu in place of --cpu, and for CPU ranks give the recipe --use_cpu"
        )
    return count


def is_first_rank() -> bool:
    return os.environ.get("RANK", "0") == "0"


def shared_ranks() -> int:
    """How many ranks `on_each_rank` can use now; 0 outside `with_all_ranks`."""
    return _sharing[0] if _sharing else 0


def with_all_ranks(job: Callable[P, R], *arguments: P.args, **options: P.kwargs) -> R:
    """Call `job`, such as `label_dataset` or `self_play`, with every rank doing a share.

    Under `accelerate launch` all ranks must call this, and all get the result. Otherwise it is a
    plain call.
    """
    if launched_ranks() == 1 or _sharing:
        return job(*arguments, **options)
    from accelerate import PartialState
    from accelerate.utils import is_cuda_available

    state = PartialState(cpu=not is_cuda_available())
    if not state.is_main_process:
        while (order := _broadcast(None))[0]:
            _do(*order)
        return _unwrapped(order[1])
    _sharing.append(state.num_processes)
    try:
        outcome: Any = job(*arguments, **options)
    except GoformerError as error:
        outcome = error
    finally:
        _sharing.clear()
    _broadcast((None, outcome))
    return _unwrapped(outcome)


def on_each_rank(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Rank n calls `function` on item n, if there is one."""
    return list(map(_unwrapped, _do(*_broadcast((function, items)))))


def _do(function: Callable[[T], R], items: Sequence[T]) -> list[R | GoformerError]:
    from accelerate.utils import gather_object

    rank = int(os.environ["RANK"])
    try:
        return gather_object(list(map(function, items[rank : rank + 1])))
    except GoformerError as error:
        return gather_object([error])


def _broadcast(value: Any) -> Any:
    from accelerate.utils import broadcast_object_list

    return broadcast_object_list([value])[0]


def _unwrapped(outcome: R | GoformerError) -> R:
    if isinstance(outcome, GoformerError):
        raise outcome
    return outcome
