"""How a policy is played."""

from dataclasses import dataclass

from goformer.errors import GoformerError
from goformer.players.levels import LEVELS

_BOUNDS = {
    "playouts": (1, 10**8),
    "visits": (1, 200_000),
    "seconds": (0.001, 10**6),
    "threads": (1, 1024),
    "seed": (0, 2**64),
    "temperature": (0, 1000),
    "top_k": (1, 10**6),
    "resign": (0, 1),
    "exploration": (0, 1000),
    "caution": (0, 1000),
    "level": (1, len(LEVELS)),
}
_RIVALS = (("playouts", "visits"), ("level", "playouts"), ("level", "visits"))


@dataclass(frozen=True, kw_only=True)
class PlayerOptions:
    """Each is also an option of a PLAYER: `patterns,playouts=1000`.

    Attributes:
        playouts: search by UCT, with this many playouts a move.
        visits: search by PUCT, with this many evaluations a move.
        seconds: a limit on each move's search. Alone, it asks for PUCT if the policy can judge,
            and else for UCT. With none of these three, there is no search.
        level: a strength from 1, a beginner's, to 10.
        threads: playout threads.
        parallel: let playouts go on while the network evaluates batches of leaves.
        temperature: 0 plays the best move; 1 draws moves by their probability.
        top_k: draw only among this many best moves; `temperature` then defaults to 1.
        resign: resign when the win rate falls below this.
        cleanup: capture the opponent's dead stones before passing.
        exploration: the weight of the priors in the search.
        caution: PUCT plays the move whose worth, less this many standard errors, is highest.
            With 0 it plays the most visited.
        prior: let `patterns` rank the moves in its tree by its larger patterns; or else by its
            3×3 playout policy.
    """

    playouts: int | None = None
    visits: int | None = None
    seconds: float | None = None
    level: int | None = None
    threads: int = 1
    parallel: bool = False
    seed: int | None = None
    temperature: float | None = None
    top_k: int | None = None
    resign: float = 0.0
    cleanup: bool = False
    exploration: float | None = None
    caution: float | None = None
    prior: bool = True

    def __post_init__(self) -> None:
        for name, (low, high) in _BOUNDS.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise GoformerError(f"{name} must be from {low:,} to {high:,}, not {value}")
        for one, other in _RIVALS:
            if getattr(self, one) and getattr(self, other):
                raise GoformerError(f"give a player {one} or {other}, not both")

    @property
    def searches(self) -> bool:
        if self.level:
            return bool(LEVELS[self.level - 1].visits)
        return bool(self.playouts or self.visits or self.seconds)

    @property
    def effort(self) -> int | None:
        return LEVELS[self.level - 1].visits if self.level else self.playouts or self.visits

    @property
    def heat(self) -> float:
        if self.temperature is None:
            return 1.0 if self.top_k else 0.0
        return self.temperature
