"""Counting a finished game, with its dead stones given or found."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from goformer.errors import GoformerError
from goformer.players import DEFAULT_PLAYER, Player, load_player
from goformer.players.ending import FinalCount, final_count
from goformer.records import Game
from goformer.rules import Count, Rules, to_index, to_vertex


@dataclass(frozen=True)
class CountedGame:
    """A count, and what it rests on. Points are vertices, from the top left.

    Attributes:
        assumed: `"rules"` and `"komi"`, for each that neither the record nor the caller gave.
        doubtful: the chains on which the count may be wrong, if it is far from the recorded result.
        added: the judge's moves that finish a game whose record stops short.
        game: the game as it was counted, with those moves.
    """

    rules: Rules
    dead: list[str]
    count: Count
    komi: float
    assumed: list[str]
    doubtful: list[list[str]]
    added: list[str]
    game: Game = field(repr=False)

    @property
    def result(self) -> str:
        return self.count.result


def count_game(
    game: Game,
    *,
    rules: Rules | str | None = None,
    komi: float | None = None,
    dead: Iterable[int | str] | None = None,
    judge: Player | str | None = None,
) -> CountedGame:
    """Count the final position of `game`.

    >>> count_game(Game(size=3, komi=0.5).play("B2", "A1"), dead=["A1"], rules="japanese").result
    'B+8.5'

    Args:
        rules, komi: in place of the game's own.
        dead: a stone of each dead chain; by default those that `judge` names.
        judge: any PLAYER; by default `darkforest-plus`.
    """
    stated, game = game.terms[:2], game.under(rules, komi)
    as_recorded = game.terms[:2] == stated  # or the recorded result says nothing of this count
    if dead is not None:
        points = _chains(game, dead)
        if points and not game.scoring_rules.removes_dead:
            raise GoformerError(f"{game.scoring_rules} rules take no dead stones off the board")
        final = FinalCount(game.count(points), points)
    elif isinstance(judge, Player):
        final = final_count(judge, game, with_result=as_recorded)
    else:
        with load_player(judge or DEFAULT_PLAYER) as player:
            final = final_count(player, game, with_result=as_recorded)

    def vertices(points: Iterable[int]) -> list[str]:
        return [to_vertex(point, game.size) for point in points]

    terms, added = game.terms, final.added
    return CountedGame(
        terms.rules,
        vertices(final.dead),
        final.count,
        terms.komi,
        list(terms.assumed),
        list(map(vertices, final.doubtful)),
        vertices(move.point for move in added),
        replace(game, moves=game.moves + added, to_play=None) if added else game,
    )


def _chains(game: Game, stones: Iterable[int | str]) -> list[int]:
    board, points = game.before_lifting().board(), set()
    for stone in stones:
        if not (chain := board.chain(stone)):
            vertex = to_vertex(to_index(stone, game.size), game.size)
            raise GoformerError(f"{vertex} cannot be dead: there is no stone on it")
        points.update(chain)
    return sorted(points)
