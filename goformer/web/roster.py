"""The players that the server offers. A request names one of these, and nothing else."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from goformer._support.naming import shared_name
from goformer.bundled import bundled_models, card_of, read_config
from goformer.errors import GoformerError
from goformer.models.kind import ModelKind
from goformer.models.locating import locate
from goformer.models.registry import all_downloads
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.players.base import STRONGER_JUDGE
from goformer.players.levels import LEVELS
from goformer.records import Game
from goformer.review.judge import Judge, Proceed

MAX_SECONDS = 20.0  # of search for one request


class Roster:
    """Those that are named are loaded at once, so that a bad one is refused; the rest on use."""

    def __init__(self, players: Sequence[str], judge: str | None = None) -> None:
        self.judge = judge or DEFAULT_PLAYER
        self._players = {name: load_player(name) for name in dict.fromkeys([*players, self.judge])}
        self._bundled = _bundled_players()
        at_hand = [STRONGER_JUDGE] if all_downloads()[STRONGER_JUDGE].find() else []
        names = dict.fromkeys([*self._players, *self._bundled, *at_hand, "random"])
        self._locks = {name: threading.Lock() for name in names}
        # Compile now, not during the first move.
        load_player("patterns,playouts=10").suggest(Game(size=5))
        if (first := self._players[self.judge]).own_policy():
            first.suggest(Game(size=first.board_size or 5))

    def describe(self) -> list[dict[str, Any]]:
        return list(map(self._describe, list(self._locks)))

    def add_stronger(self) -> None:
        if STRONGER_JUDGE not in self._locks:
            self._players[STRONGER_JUDGE] = load_player(STRONGER_JUDGE)
            self._locks.setdefault(STRONGER_JUDGE, threading.Lock())

    @contextmanager
    def borrow(self, name: str, playouts: int = 0, level: int | None = None) -> Iterator[Player]:
        """A player for one request. Models share only their weights; an engine is used in turn."""
        with self._as_named(name) as player:
            yield _limited(player, playouts, level)

    @contextmanager
    def judging(self, name: str | None, proceed: Proceed, depth: int = 1) -> Iterator[Judge]:
        with self._as_named(name or self.judge) as player:
            yield Judge(player, depth=depth, proceed=proceed)

    def can_judge(self, game: Game) -> bool:
        return self._players[self.judge].board_size in (None, game.size)

    def close(self) -> None:
        for player in list(self._players.values()):
            player.close()

    @contextmanager
    def _as_named(self, name: str) -> Iterator[Player]:
        if name not in self._locks:
            raise GoformerError(f"choose a player from {', '.join(self._locks)}")
        if name not in self._players or not self._players[name].player_options():
            with self._locks[name]:
                if name not in self._players:
                    self._players[name] = load_player(name)
                if not self._players[name].player_options():
                    yield self._players[name]
                    return
        yield self._players[name]

    def _describe(self, name: str) -> dict[str, Any]:
        player, size, playouts = self._players.get(name), None, 0
        if name in self._bundled:
            folder, kind = self._bundled[name]
            size, playouts = read_config(folder).get("board_size"), kind.page_playouts
        is_model = player is None or bool(player.player_options())
        return {
            "name": name,
            "shared_name": shared_name(name),
            "size": player.board_size if player else size,
            "can_search": is_model and name != "random",
            "playouts": playouts,
            "bundled": name in self._bundled,
            "about": self._about(name),
            "ranks": [level.rank for level in LEVELS] if name == DEFAULT_PLAYER else None,
        }

    def _about(self, name: str) -> str:
        model = name.partition(",")[0]
        if model in self._bundled:  # the first sentence of its card
            return re.findall(r"(?m)^# .*\s+(.*?\.)\s", card_of(model).read_text(encoding="utf-8"))[
                0
            ]
        if model in all_downloads():
            return "A network of KataGo's, far stronger than the bundled ones."
        if name.startswith("gtp:"):
            return "Another Go program, at its own strength."
        return "It plays at random." if model == "random" else "A player of your own."


def _bundled_players() -> dict[str, tuple[Path, ModelKind]]:
    found = {name: locate(name) for name in bundled_models()}
    return {name: (at, kind) for name, (at, kind) in found.items() if kind.plays and kind.offered}


def _limited(player: Player, playouts: int, level: int | None) -> Player:
    if not (options := player.player_options()):
        return player
    changes: dict[str, Any] = {}
    if playouts or level:
        changes = {"playouts": playouts or None, "visits": None, "level": level}
    seconds = min(options.seconds or MAX_SECONDS, MAX_SECONDS)
    searches = replace(options, **changes).searches
    return player.with_options(**changes, seconds=seconds if searches else None)
