"""Predicting who will own each point, and drawing possible endings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from goformer._support.files import StrPath
from goformer.drawing.heat_map import HeatMap
from goformer.errors import GoformerError
from goformer.ising.sampling import Seed, endings_around, sample_endings
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.records import Game
from goformer.records.komi import area_komi
from goformer.rules.rule_sets import result_of

if TYPE_CHECKING:
    from goformer.review.ising_territory import AnyIsing


@dataclass(frozen=True)
class Territory:
    """Arrays run from +1 (Black) to -1 (White)."""

    stones: np.ndarray  # [size, size]
    ownership: np.ndarray  # [size, size]: the expected final owner
    score: float  # Black's expected lead under the game's rules, komi included
    endings: np.ndarray  # [endings, size, size]: sampled final owners

    @property
    def title(self) -> str:
        return f"Expected result: {result_of(round(self.score, 1))}"

    def panels(self) -> list[tuple[str, np.ndarray]]:
        """Titles and owners: the prediction, then each ending."""
        endings = [(f"Ending {number}", ending) for number, ending in enumerate(self.endings, 1)]
        return [(self.title, self.ownership), *endings]

    def _repr_svg_(self) -> str:
        return HeatMap.of_ownership(self.stones, self.ownership, self.title).to_svg()


def predict_territory(
    game: Game,
    model: "StrPath | AnyIsing | None" = None,
    *,
    judge: Player | str | None = None,
    temperature: float = 1.0,
    endings: int = 0,
    exact: bool = True,
    seed: Seed = None,
) -> Territory:
    """The owners and the score that are expected after `game`'s last move.

    Args:
        model: an Ising model of either kind, which then answers in place of the judge.
        judge: any PLAYER; by default `darkforest-plus`. Endings are drawn from the Ising model
            whose expected owners are the judge's.
        temperature: 1 is the estimate as it is; higher is less sure.
        endings: how many possible final boards to draw.
        exact: false estimates an `IsingModel`'s ownership by Gibbs sampling, which is faster on
            19×19. A staged model always uses belief propagation.
    """
    if not 0.05 <= temperature <= 100 or endings < 0:
        raise GoformerError("temperature must be from 0.05 to 100, and endings 0 or more")
    stones, sign, rng = game.board().stones, game.turn.sign, np.random.default_rng(seed)
    with estimator(game.size, model, judge) as loaded:
        if model is None:
            seen = loaded["judge"].judge(game)
            if seen.ownership is None:
                raise GoformerError("this judge gives no ownership")
            owners = np.tanh(np.arctanh(seen.ownership.clip(-0.9999, 0.9999)) / temperature)
            return Territory(stones, owners, seen.black_lead, endings_around(owners, endings, rng))

    from goformer.review.ising_territory import expectations

    owners, field, coupling = expectations(loaded["model"], sign * stones, temperature, exact, rng)
    drawn = sample_endings(field, coupling, endings, temperature=temperature, seed=rng)
    return Territory(
        stones, sign * owners, sign * float(owners.sum()) - area_komi(game), sign * drawn
    )


@contextmanager
def estimator(
    size: int, model: "StrPath | AnyIsing | None", judge: Player | str | None
) -> Iterator[dict[str, Any]]:
    """`model` or `judge`, loaded, as a keyword of `predict_territory`."""
    if model is not None and judge is not None:
        raise GoformerError("give an Ising model or a judge, not both")
    if model is not None:
        from goformer.review.ising_territory import any_model  # which imports torch

        yield {"model": any_model(size, model)}
    elif isinstance(judge, Player):
        yield {"judge": judge}
    else:
        with load_player(judge or DEFAULT_PLAYER) as player:
            yield {"judge": player}
