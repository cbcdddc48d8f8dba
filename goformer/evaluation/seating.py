"""Where a tournament's games are played: in worker processes, or in this one."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from loky.backend.reduction import dumps

from goformer._support.workers import process_pool
from goformer.errors import GoformerError, first_line
from goformer.evaluation.entrants import Entrant, as_player, opened
from goformer.players import Player
from goformer.players.together import Pairing, PlayerFailure, play_together
from goformer.records import Game
from goformer.rules import Color

Outcome = Game | tuple[Color, str]  # a finished game, or whose engine failed and how
Order = tuple[int, int, Game, int]  # Black's seat, White's, the start, and a seed


class Boards(NamedTuple):
    begin: Callable[[Sequence[Order]], Future[list[Outcome]]]
    games_at_once: int  # that `begin` may be given


@contextmanager
def here(entrants: Sequence[Entrant], size: int, timeout: float) -> Iterator[Boards]:
    """By the caller's very objects."""
    with ExitStack() as stack:
        players = [stack.enter_context(opened(entrant, timeout)) for entrant in entrants]
        _check(players, entrants, size)

        def begin(orders: Sequence[Order]) -> Future[list[Outcome]]:
            future: Future[list[Outcome]] = Future()
            future.set_result(_play(players, orders))
            return future

        yield Boards(begin, _games_at_once(players))


@contextmanager
def in_workers(
    entrants: Sequence[Entrant], size: int, timeout: float, workers: int
) -> Iterator[Boards]:
    """Each worker gets copies. loky sends the code of a class from `__main__` or a notebook too."""
    try:
        packed = bytes(dumps(list(entrants)))
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise _cannot_copy(error) from None
    with process_pool(workers, partial(_remember, packed, size, timeout)) as pool:
        yield Boards(partial(pool.submit, _play_seated), pool.submit(_take_seats).result())


def _cannot_copy(error: Exception) -> GoformerError:
    return GoformerError(
        f"a player cannot be copied to other processes ({first_line(error)}); pass workers=1"
    )


def _check(players: Sequence[Player], entrants: Sequence[Entrant], size: int) -> None:
    for player, entrant in zip(players, entrants, strict=True):
        if (known := player.board_size) not in (None, size):
            name = entrant if isinstance(entrant, str) else type(entrant).__name__
            raise GoformerError(f"{name} plays on {known}×{known}, not on {size}×{size}")


def _games_at_once(players: Sequence[Player]) -> int:
    return min(player.games_at_once for player in players)


def _play(players: Sequence[Player], orders: Sequence[Order]) -> list[Outcome]:
    pairings = (Pairing(players[black], players[white], *rest) for black, white, *rest in orders)  # type: ignore[arg-type]
    try:
        return [played.game for played in sorted(play_together(pairings), key=lambda p: p.number)]
    except PlayerFailure as failure:  # an engine, which plays one game at a time
        return [(failure.color, str(failure))] * len(orders)


# The rest runs in the workers, each of which loads a player once.

_orders: list[tuple[bytes, int, float]] = []  # whom to load, until that is done
_seated: list[Player] = []


def _remember(packed: bytes, size: int, timeout: float) -> None:
    """Loading waits for the first task, from which an error can be reported."""
    _orders.append((packed, size, timeout))


def _take_seats() -> int:
    if _orders:
        packed, size, timeout = _orders[0]
        try:
            entrants = pickle.loads(packed)
        except (ImportError, AttributeError) as error:
            raise _cannot_copy(error) from None
        _seated[:] = [as_player(entrant, timeout) for entrant in entrants]
        _check(_seated, entrants, size)
        _orders.clear()
    return _games_at_once(_seated)


def _play_seated(orders: Sequence[Order]) -> list[Outcome]:
    _take_seats()
    return _play(_seated, orders)
