"""A share of an engine's games against itself, as one worker or rank plays it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from goformer._support.files import StrPath
from goformer._support.naming import shared_name
from goformer.data.labels import LABEL_COLUMNS, Labels
from goformer.data.schema import SCHEMA, to_row
from goformer.data_scripts.katago import KataGoPlayer
from goformer.data_scripts.variety import TEMPERATURES, varied_start
from goformer.errors import GoformerError
from goformer.players import Player, load_player
from goformer.players.identity import player_identity
from goformer.players.self_player import SelfPlay, SelfPlayer, labels_of
from goformer.players.together import Pairing, play_together, random_opening
from goformer.records import Game
from goformer.rules import Rules

_RANDOM_MOVES = 4


@dataclass(frozen=True)
class Engine:
    """`katago` or any PLAYER, ready to play."""

    player: Player
    name: str
    credit: str
    identity: str  # a digest of its weights and code

    @classmethod
    def start(
        cls, engine: str, sizes: Sequence[int], network: StrPath | None, visits: int
    ) -> "Engine":
        if engine == "katago":
            katago = KataGoPlayer(max(sizes), network, visits)
            return cls(katago, "KataGo", katago.program.credit, katago.program.identity)
        if network:
            raise GoformerError(
                f"network is for the engine katago; to play {network}, name it as engine"
            )
        if visits > 1 and engine.startswith("gtp:"):
            raise GoformerError("a GTP engine takes no visits from us; set them in its own command")
        search = {"visits": visits} if visits > 1 else {}
        name = shared_name(engine) + f",visits={visits}" * bool(search)
        player = load_player(engine, **search)
        check_sizes(player, name, sizes)
        return cls(player, name, name, player_identity(engine))

    def close(self) -> None:
        self.player.close()


@dataclass(frozen=True, kw_only=True)
class Games:
    """Which games to play. Each depends on `seed` and its number alone.

    Attributes:
        varied: draw rules, komi, handicap and weak play, in place of `komi` and `rules`.
        search: if not given, that of the player's `visits`.
        hindsight: as in `labels_of`.
    """

    sizes: tuple[int, ...]
    komi: float = 7.5
    rules: str | None = None
    seed: int = 0
    varied: bool = False
    search: SelfPlay | None = None
    hindsight: float = 0.0

    def seated(self, player: Player) -> Player:
        """A player that searches by visits does so in all its games at once."""
        options, policy = player.player_options(), player.own_policy()
        search = self.search
        if options and options.visits and not search:
            search = SelfPlay(
                visits=options.visits, temperature=options.temperature, top_k=options.top_k
            )
        return SelfPlayer(policy, search) if search and policy else player

    def play(
        self, player: Player, numbers: Sequence[int], judge: Player | None = None
    ) -> Iterator[tuple[int, Game, Labels | None]]:
        """Each game with its number, and the labels of its searches, as they end.

        The dead stones are named by `judge`, or else by the player.
        """
        player = self.seated(player)
        is_plain = self.varied and not isinstance(player, SelfPlayer) and player.player_options()
        sides = [player.with_options(temperature=t) for t in TEMPERATURES] if is_plain else [player]

        def pairing(number: int) -> Pairing:
            rng = np.random.default_rng([self.seed, number])
            black, white = (sides[n] for n in rng.integers(len(sides), size=2))
            start = self._start(self.sizes[number % len(self.sizes)], player, rng)
            return Pairing(
                black,
                white,
                start,
                int(rng.integers(2**30)),
                may_resign=False,
                judge=judge or player,
            )

        for place, game, players in play_together(map(pairing, numbers)):
            yield numbers[place], game, labels_of(game, list(players.values()), self.hindsight)

    def _start(self, size: int, player: Player, rng: np.random.Generator) -> Game:
        if self.varied:
            return varied_start(size, rng, bool(self.search and self.search.to_the_end))
        game = Game(
            size=size, komi=self.komi, rules=Rules.named(self.rules) if self.rules else None
        )
        return (
            game if isinstance(player, KataGoPlayer) else random_opening(game, _RANDOM_MOVES, rng)
        )


def check_sizes(player: Player, name: str, sizes: Sequence[int]) -> None:
    if (known := player.board_size) and (others := {*sizes} - {known}):
        raise GoformerError(f"{name} plays on {known}×{known}, not on {min(others)}×{min(others)}")


def rows_of(
    games: Sequence[Game], labels: Sequence[dict[str, Any] | None], **about: Any
) -> pa.Table:
    """`labels` are from `Labels.to_columns`. `about` replaces fields of each game."""
    rows = pa.Table.from_pylist([to_row(replace(game, **about)) for game in games], SCHEMA)
    for name, (kind, _) in LABEL_COLUMNS.items() if any(labels) else ():
        rows = rows.append_column(name, pa.array([each and each[name] for each in labels], kind))
    return rows
