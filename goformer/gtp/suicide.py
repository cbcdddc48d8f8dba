"""A controller that names no rules, such as gtp2ogs, may still play by some that allow suicide."""

from dataclasses import replace

from goformer.errors import IllegalMoveError
from goformer.records import Game
from goformer.rules import Edit, pass_index


def without_suicides(game: Game) -> Game:
    """`game`, or if it names no rules and has a suicide, the same game from just after the last.

    So a player is never told that suicide is allowed. Raises `IllegalMoveError` for other faults.
    """
    try:
        game.board()
    except IllegalMoveError:
        if game.rules:
            raise
    else:
        return game
    lenient = game.under(replace(game.scoring_rules, suicide=True))
    lenient.board()
    last = next(
        number
        for number, (_, point) in reversed(list(enumerate(game.moves, 1)))
        if point != pass_index(game.size) and not lenient.upto(number).board().stones.flat[point]
    )
    edits = sorted([Edit(last), *game.edits], key=lambda edit: edit.after)
    return replace(replace(lenient, edits=tuple(edits)).flattened(), rules=None)
