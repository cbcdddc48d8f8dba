"""The work of a round, as one worker or rank does its share. Only training imports torch."""

import io
import os
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from goformer.data.loading import read_tables
from goformer.data_scripts.labelling import teacher_labels
from goformer.data_scripts.playing import Games, rows_of
from goformer.data_scripts.teaching import lesson_rows, lessons_from
from goformer.players import Player, load_player
from goformer.players.self_player import SelfPlay, SelfPlayer
from goformer.players.together import Pairing, play_together, random_opening
from goformer.records import Game
from goformer.rules import Color

R = TypeVar("R")
_OWN_POSITIONS = 32  # that a teacher labels of each game
_OPENING_MOVES = 2


@dataclass(frozen=True)
class Seat:
    """A PLAYER, with a digest, since the network in a folder changes from round to round."""

    text: str
    weights: str = ""


@lru_cache(3)
def seated(seat: Seat) -> Player:
    return load_player(seat.text)


def this_process() -> tuple[str, int]:
    return os.environ.get("RANK", "0"), os.getpid()


def timed(work: Callable[[], R]) -> tuple[R, float, tuple[str, int]]:
    """The result, the processor's seconds, and who spent them."""
    start = time.process_time()
    return work(), time.process_time() - start, this_process()


def play(player: Seat, plan: Games, numbers: Sequence[int], teacher: Seat | None) -> pa.Table:
    played = sorted(
        plan.play(seated(player), numbers, seated(teacher) if teacher else None),
        key=lambda found: found[0],
    )
    games, labels = [game for _, game, _ in played], [labels for *_, labels in played]
    if teacher:
        rng = np.random.default_rng([plan.seed, numbers[0]])
        labels = [teacher_labels(seated(teacher), game, _OWN_POSITIONS, rng) for game in games]
    return rows_of(
        games, [each.to_columns() if each else None for each in labels], source="selfplay"
    )


def teach(records: Sequence[Game], student: Seat, teacher: Seat, seed: int) -> pa.Table:
    rng = np.random.default_rng([seed, int(records[0].id[:8], 16)])
    return lesson_rows(lessons_from(records, seated(student), seated(teacher), rng))


def match(
    new: Seat,
    best: Seat,
    plan: Games,
    numbers: Sequence[int],
    search: SelfPlay | None,
    teacher: Seat | None,
) -> list[float]:
    """The new network's points in each game. Each opening is played with both colours."""
    players = [seated(new), seated(best)]
    if search:
        players = [SelfPlayer(policy, search) for each in players if (policy := each.own_policy())]

    def pairing(number: int) -> Pairing:
        rng = np.random.default_rng([plan.seed, number // 2, 1])
        empty = Game(size=plan.sizes[number // 2 % len(plan.sizes)], komi=7)
        black, white = players[:: -1 if number % 2 else 1]
        start = random_opening(empty, _OPENING_MOVES, rng)
        return Pairing(
            black,
            white,
            start,
            int(rng.integers(2**30)),
            may_resign=False,
            judge=seated(teacher) if teacher else None,
        )

    return [
        0.5 if not game.winner else float((game.winner == Color.WHITE) == numbers[place] % 2)
        for place, game, _ in play_together(map(pairing, numbers))
    ]


def learn(recipe: str, window: Sequence[Path], output: Path, options: dict[str, Any]) -> None:
    from datasets import Dataset

    from goformer.training import train

    tables = [table for folder in window for table in read_tables(folder)]
    rows = Dataset(pa.concat_tables(tables, promote_options="default"), fingerprint=output.name)
    with redirect_stdout(io.StringIO()):  # Trainer prints its losses
        train(recipe, rows, output, **options)
