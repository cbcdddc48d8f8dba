"""Files to the games that a dataset learns from.

Dead stones stay on the board, and a problem gives a right line, though its main line be wrong.
"""

import itertools
from collections.abc import Iterable, Iterator

from goformer.errors import GoformerError
from goformer.records import parsing
from goformer.records.formats import sgf
from goformer.records.game import Game
from goformer.records.parsing import Content, Rejection
from goformer.records.problems import with_right_line
from goformer.records.tree import GameTree, trees

_GAMES_AT_ONCE = 64  # doing each step for many games suits the CPU's caches


def read_entries(entries: Iterable[tuple[str, Content]], size: int) -> Iterator[Game | Rejection]:
    """One outcome for each game. `size` is that of PGN text."""
    lines = (
        (source, line, whole)
        for name, content in entries
        for whole in [parsing.accepted(trees(name, content, size), lambda _: None)]
        for source, line in parsing.named(name, parsing.parse(content, size, sgf.read_sgf))
    )
    while batch := list(itertools.islice(lines, _GAMES_AT_ONCE)):
        checked = [(parsing.checked(Game, line, source), whole) for source, line, whole in batch]
        yield from (_to_learn(*each) for each in checked)


def _to_learn(outcome: Game | Rejection, whole: Iterator[GameTree]) -> Game | Rejection:
    if isinstance(outcome, Rejection):
        return outcome
    try:
        return with_right_line(outcome, whole).before_lifting()
    except GoformerError as error:
        return parsing.rejection(outcome.source or "", error)
