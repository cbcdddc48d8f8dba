"""Turning mistakes into problems, where a deeper look finds one answer clearly best."""

from dataclasses import dataclass, replace

import numpy as np

from goformer.records import Game, GameTree, Node
from goformer.records.formats.sgf import point_name
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Judge
from goformer.review.mistakes import Mistake
from goformer.review.reasons import reason_for
from goformer.rules import Move, index_maps, to_index

_LEAST_LOSS, _CLEARLY_WORSE = 3.0, 2.0  # points: of the move played, and of every other
_MOST_TRIED, _RIVALS, _DEPTH = 6, 3, 4
_OTHER_VIEWS = 2, 5  # symmetries, under which a network errs in other ways
_FIRST_SHARE, _DEEPER_SHARE = 0.4, 0.6  # of the visits, for the answer


@dataclass(frozen=True)
class Attempt:
    """A move that a problem judges. The answer loses 0, and `line` starts with `move`."""

    move: str
    points_lost: float
    explanation: str
    line: tuple[str, ...]


@dataclass(frozen=True)
class Drill:
    """The position before move number `move`. The answer is the first of `attempts`."""

    move: int
    attempts: tuple[Attempt, ...]


def find_drills(review: Review, mistakes: list[Mistake], judge: Judge) -> list[Drill]:
    """`mistakes` are some of the review's, worst first."""
    likely = [
        mistake
        for mistake in mistakes
        if mistake.points_lost >= _LEAST_LOSS
        and mistake.better != "pass"
        and review.positions[mistake.move - 1].choices[0].probability >= _FIRST_SHARE
    ]
    found = (_drill(review.game.upto(m.move - 1), m, judge) for m in likely[:_MOST_TRIED])
    return sorted(filter(None, found), key=lambda drill: drill.move)


def _drill(game: Game, mistake: Mistake, judge: Judge) -> Drill | None:
    for symmetry in _OTHER_VIEWS:
        turned = index_maps(game.size)[symmetry, to_index(mistake.better, game.size)]
        if to_index(judge.study(game.transformed(symmetry)).best_line[0], game.size) != turned:
            return None
    deeper = replace(judge, depth=_DEPTH).study(game)
    answer, *others = deeper.choices
    if answer.move != mistake.better or answer.probability < _DEEPER_SHARE:
        return None
    # Each move gets a search of the same size, so that their leads can be compared.
    answered = judge.study(game.play(answer.move))
    best = replace(answered, best_line=deeper.best_line)
    attempts = []
    for move in dict.fromkeys([mistake.played, *(each.move for each in others[:_RIVALS])]):
        if not game.board().is_legal(move):  # a record may break superko
            return None
        attempts.append(_attempt(game, move, best, judge.study(game.play(move))))
        if attempts[-1].points_lost < (_LEAST_LOSS if move == mistake.played else _CLEARLY_WORSE):
            return None
    played = attempts[0]
    words = f"In the game, {played.move} lost {played.points_lost:.1f} points. {played.explanation}"
    return Drill(mistake.move, (Attempt(answer.move, 0.0, words, deeper.best_line), *attempts))


def _attempt(game: Game, move: str, best: PositionReview, after: PositionReview) -> Attempt:
    lost = round(game.turn.sign * (best.black_lead - after.black_lead), 1)
    why = reason_for(game.board(), Move(game.turn, to_index(move, game.size)), best, after)
    return Attempt(move, lost, why.sentence, (move, *why.punishment))


def problem_tree(game: Game, drill: Drill, title: str) -> GameTree:
    """The position as setup stones, with the answer as the main line, in problem apps' words."""
    position, size = game.upto(drill.move - 1), game.size
    stones = position.board().stones
    black, white = (tuple(np.flatnonzero(stones == sign).tolist()) for sign in (1, -1))
    start = Game(size=size, setup_black=black, setup_white=white, to_play=position.turn)
    tree = GameTree.from_sgf(start.under(game.scoring_rules, game.scoring_komi).to_sgf())
    tree.root.set("GN", title)
    root = tree.main_line()[-1]
    root.comment = f"{position.turn.name.title()} to play."
    for color, point in position.moves[-1:]:
        if point < stones.size and stones.flat[point] == color.sign:
            root.set("CR", point_name(point, size))
    for attempt in drill.attempts:
        node, turn, is_right = root, position.turn, attempt is drill.attempts[0]
        for vertex in attempt.line[:1] if is_right else attempt.line[:2]:
            node = Node(tree, node)
            node.set(turn.value, point_name(to_index(vertex, size), size))
            turn = turn.opponent
        root.children[-1].set("TE" if is_right else "BM", "1")
        verdict = "RIGHT." if is_right else f"WRONG: it loses {attempt.points_lost:.1f} points."
        follows = f" The line: {' '.join(attempt.line)}" if attempt.line[1:] else ""
        node.comment = f"{verdict} {attempt.explanation}{follows}"
    return tree
