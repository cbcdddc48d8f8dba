"""Predicting who will own each point, and drawing possible endings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from goformer._support.files import StrPath
from goformer.errors import GoformerError
from goformer.ising.sampling import Seed, endings_around
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.records import Game
from goformer.search.territory import Territory, check_sampling

if TYPE_CHECKING:
    from goformer.review.ising_territory import AnyIsing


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
    check_sampling(temperature, endings)
    with estimator(game.size, model, judge) as loaded:
        if model is not None:
            from goformer.models.ising.prediction import ising_territory

            options: dict[str, Any] = {"endings": endings, "exact": exact, "seed": seed}
            return ising_territory(game, loaded["model"], temperature=temperature, **options)
        seen = loaded["judge"].judge(game)
    if seen.ownership is None:
        raise GoformerError("this judge gives no ownership")
    owners = np.tanh(np.arctanh(seen.ownership.clip(-0.9999, 0.9999)) / temperature)
    drawn = endings_around(owners, endings, np.random.default_rng(seed))
    return Territory(game.board().stones, owners, seen.black_lead, drawn)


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
