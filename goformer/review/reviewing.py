"""Reviewing a game: who leads at each move, where points were lost, and what was better."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import Any

from tqdm.auto import tqdm

from goformer.errors import GoformerError
from goformer.players import DEFAULT_PLAYER, Player, Suggestion, load_player
from goformer.records import Game, GameTree
from goformer.review.annotation import marked_dead, working_copy
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Judge
from goformer.review.reviewer import Reviewer
from goformer.rules import Rules

_TOP_MOVES = 3


def review_game(
    game: Game | GameTree,
    advisers: Sequence[str] = (),
    *,
    judge: str | Player | None = None,
    playouts: int | None = None,
    territory: bool = False,
    rules: Rules | str | None = None,
    komi: float | None = None,
    progress: bool = True,
) -> Review:
    """Judge every position of a game's main line, and check its largest mistakes by search.

    Args:
        game: with a `GameTree`, the review's SGF keeps the record's comments and variations.
        advisers: the PLAYERs whose best moves are listed too.
        judge: any PLAYER; by default `darkforest-plus`.
        playouts: the visits of each search, or its playouts if the judge has no heads.
        territory: adds the Ising model's estimate of the score.
        rules, komi: in place of the game's own.
    """
    if playouts is not None and playouts < 1:
        raise GoformerError("a review needs at least one playout")
    tree, game = (game, game.game()) if isinstance(game, GameTree) else (None, game)
    game = game.under(rules, komi)
    name = "the judge" if isinstance(judge, Player) else str(judge or DEFAULT_PLAYER)
    with ExitStack() as stack:
        listed = {each: stack.enter_context(load_player(each)) for each in advisers or ()}
        player = judge if isinstance(judge, Player) else stack.enter_context(load_player(name))
        reviewer = Reviewer(game, marked_dead(working_copy(tree)) if tree else None)
        _finish(reviewer, Judge(player, playouts), game, progress)
        positions = []
        with _bar("Asking the others", progress and bool(listed or territory), game) as bar:
            for number, seen in enumerate(reviewer.positions):
                position = game.upto(number)
                best = {each: listed[each].suggest(position)[:_TOP_MOVES] for each in listed}
                best = best or {name: _own_best(seen)}
                lead = _ising_lead(position) if territory else None
                positions.append(replace(seen, suggestions=best, territory=lead))
                bar.update()
    return Review(game, positions, name, tree)


def _bar(title: str, is_shown: bool, game: Game | None = None) -> tqdm:
    """Only on a terminal: a pipe that closes early must not end the review."""
    total = game and len(game.moves) + 1
    return tqdm(desc=title, total=total, disable=None if is_shown else True, leave=False)


def _finish(reviewer: Reviewer, judge: Judge, game: Game, progress: bool) -> None:
    with _bar("Judging", progress, game) as bar:
        while len(reviewer.positions) <= len(game.moves):
            reviewer.step(judge)
            bar.update(len(reviewer.positions) - bar.n)
    with _bar("Checking the mistakes", progress) as bar:
        while not reviewer.is_done:
            reviewer.step(judge)
            bar.update()


def _own_best(seen: PositionReview) -> list[Suggestion]:
    return list(seen.choices[:_TOP_MOVES]) or [Suggestion("pass", 1.0)]


def _ising_lead(game: Game) -> float:
    from goformer.review.territory import predict_territory

    return predict_territory(game, ising_model()).score


@cache
def ising_model() -> Any:
    """The model of `territory=True`, and of the page."""
    from goformer.models.loading import load_model

    return load_model("ising-stages")
