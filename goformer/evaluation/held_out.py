"""Held-out metrics for any model or player."""

import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm.auto import tqdm

from goformer._support.files import StrPath
from goformer.data import load_games
from goformer.data.loading import is_dataset
from goformer.data.schema import as_game
from goformer.errors import DatasetError, ModelError
from goformer.evaluation.prediction import score_moves
from goformer.models.kind import ModelKind
from goformer.models.locating import locate
from goformer.models.registry import kind_of_type
from goformer.players import Player, Policy, load_player, load_policy
from goformer.players.loading import is_bare_model
from goformer.records import Game, read_trees
from goformer.records.problems import with_right_line

if TYPE_CHECKING:
    from transformers import PreTrainedModel


def evaluate(
    model: "StrPath | Player | Policy | PreTrainedModel",
    data: StrPath | Iterable[Game | dict[str, Any]],
    *,
    split: str = "test",
    player: str | None = None,
    max_games: int | None = None,
    progress: bool = True,
) -> dict[str, float]:
    """Score `model` on a dataset's `split`, on record files, or on games or rows in memory.

    A policy gets `top1`, `top5`, `nats_per_move` and `legal_share`; an Ising model gets `accuracy`
    and `nats_per_point`. Games of a size that the model lacks are left out. Any PLAYER is scored
    too, on what it suggests.

    Args:
        player: score only this player's games and moves.
    """
    with ExitStack() as stack:
        if isinstance(model, str) and not is_bare_model(model):
            model = stack.enter_context(load_player(model))
        size, needs, score = _scorer(model, player)
        every = _games(data, split) if isinstance(data, str | os.PathLike) else map(as_game, data)
        fitting = (
            game
            for game in every
            if size in (None, game.size)
            and (not player or game.color_of(player))
            and getattr(game, needs)
        )
        games = itertools.islice(fitting, max_games)
        metrics = score(tqdm(games, unit=" games", disable=not progress, leave=False))
    if not metrics:
        name = data if isinstance(data, str | os.PathLike) else "the data"
        wanted = f"{size}×{size} " * bool(size) + "game" + f" of {player}" * bool(player)
        raise DatasetError(f"{name} has no {wanted} with {needs} to score")
    if not all(map(math.isfinite, metrics.values())):
        raise ModelError("the model is damaged: some of its outputs are not finite")
    return metrics


def _games(data: StrPath, split: str) -> Iterator[Game]:
    """A problem's main line may be a wrong one, so such a record is read again, whole."""
    games, trees = load_games(data, split), read_trees(data, on_error=lambda _: None)
    if not os.path.exists(data) or is_dataset(Path(data)):
        return games
    return (with_right_line(game, trees) for game in games)


def _scorer(
    model: Any, player: str | None
) -> tuple[int | None, str, Callable[[Iterable[Game]], dict[str, float]]]:
    """The only board size, the attribute that a game needs, and what scores the games."""
    if isinstance(model, Player) and (policy := model.plain_policy()):
        model = policy  # which reads a whole game at once, and shows its illegal moves
    if isinstance(model, Player | Policy):
        return model.board_size, ModelKind.scored_on, partial(score_moves, model, player=player)
    is_path = isinstance(model, str | os.PathLike)
    kind = locate(model)[1] if is_path else kind_of_type(model.config.model_type)
    if kind.plays:
        policy = load_policy(model)
        return policy.board_size, kind.scored_on, partial(score_moves, policy, player=player)
    from goformer.models.loading import load_model

    loaded = load_model(model) if is_path else model
    return getattr(loaded.config, "board_size", None), kind.scored_on, partial(kind.score, loaded)
