"""How many processes a job starts, when each of them loads the same players."""

from collections.abc import Iterable
from contextlib import closing

from goformer._support.files import StrPath
from goformer._support.workers import available_cores
from goformer.players.loading import load_player
from goformer.runtime.devices import gpu_count


def default_workers(players: Iterable[StrPath]) -> int:
    """One a GPU if a player runs there, since each process holds a context. Else one a core."""
    gpus = gpu_count()
    on_gpu = [player for player in players if gpus and _takes_gpu_memory(player)]
    if not on_gpu:
        return available_cores()
    return 1 if any("cuda:" in str(player) for player in on_gpu) else gpus


def _takes_gpu_memory(player: StrPath) -> bool:
    """Only loading can tell that of a `py:` player."""
    import torch

    def ever_taken() -> int:
        tables = map(torch.cuda.memory_stats, range(gpu_count()))
        return sum(table.get("allocated_bytes.all.allocated", 0) for table in tables)

    before = ever_taken()
    with closing(load_player(player)):
        return ever_taken() > before
