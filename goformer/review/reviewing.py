"""Reviewing a game: who leads at each move, where points were lost, and what was better."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from typing import Any

from tqdm.auto import tqdm

from goformer.errors import GoformerError, RecordError
from goformer.players import DEFAULT_PLAYER, Player, Suggestion, load_player
from goformer.records import Game, GameTree, Node
from goformer.review.annotation import marked_dead, working_copy
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Judge
from goformer.review.reviewer import Reviewer
from goformer.rules import Rules

_TOP_MOVES = 3
_MOST_SEARCHED, _MOST_JUDGED = 40, 2000  # moves of a record's variations


def review_game(
    game: Game | GameTree,
    advisers: Sequence[str] = (),
    *,
    judge: str | Player | None = None,
    playouts: int | None = None,
    territory: bool = False,
    rules: Rules | str | None = None,
    komi: float | None = None,
    variations: bool = True,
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
        variations: judge a `GameTree`'s own variations too, which `review_html` shows.
    """
    if playouts is not None and playouts < 1:
        raise GoformerError("a review needs at least one playout")
    name = "the judge" if isinstance(judge, Player) else str(judge or DEFAULT_PLAYER)
    with ExitStack() as stack:
        listed = {each: stack.enter_context(load_player(each)) for each in advisers or ()}
        player = judge if isinstance(judge, Player) else stack.enter_context(load_player(name))
        terms = rules, komi
        found = reviewed(game, Judge(player, playouts), name, listed, territory, terms, progress)
        if variations and found.tree:
            nodes = list(working_copy(found.tree).nodes())
            aside = judged_variations(nodes, found.game, Judge(player, playouts))
            found = replace(found, variations=aside)
    return found


def reviewed(
    game: Game | GameTree,
    judge: Judge,
    name: str,
    advisers: Mapping[str, Player] = {},
    territory: bool = False,
    terms: tuple[Rules | str | None, float | None] = (None, None),
    progress: bool = False,
) -> Review:
    """`review_game`, with players that are loaded."""
    tree, game = (game, game.game()) if isinstance(game, GameTree) else (None, game)
    game, positions = game.under(*terms), []
    reviewer = Reviewer(game, marked_dead(working_copy(tree)) if tree else None)
    _finish(reviewer, judge, game, progress)
    with _bar("Asking the others", progress and bool(advisers or territory), game) as bar:
        for number, seen in enumerate(reviewer.positions):
            position = game.upto(number)
            best = {each: advisers[each].suggest(position)[:_TOP_MOVES] for each in advisers}
            lead = _ising_lead(position) if territory else None
            positions.append(
                replace(seen, suggestions=best or {name: _own_best(seen)}, territory=lead)
            )
            bar.update()
    return Review(game, positions, name, tree)


def judged_variations(
    nodes: Sequence[Node], record: Game, judge: Judge
) -> dict[int, PositionReview]:
    """For each of a tree's `nodes` that has a move off the main line, by its place among them."""
    main, reviewer = set(nodes[0].tree.main_line()), Reviewer(record)
    found: dict[int, PositionReview] = {}
    for number, node in enumerate(nodes):
        if node not in main and node.properties.keys() & {"B", "W"} and len(found) < _MOST_JUDGED:
            with suppress(RecordError):  # the page says why it cannot be played
                game = node.game().under(record.scoring_rules, record.scoring_komi)
                if len(found) < _MOST_SEARCHED:
                    found[number] = reviewer.study(game, judge)
                elif not reviewer.is_problem:
                    found[number] = judge.glance([game])[0]
    return found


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
