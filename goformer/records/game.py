"""`Game`: a main line that reads and writes itself in each format."""

from typing import Self

from goformer.records import parsing, sgf_writer
from goformer.records._base_game import TEXT_FIELDS, BaseGame, is_player
from goformer.records.formats import pgn
from goformer.records.terms import DEFAULT_KOMI
from goformer.rules.rule_sets import result_of

__all__ = ["DEFAULT_KOMI", "TEXT_FIELDS", "Game", "is_player", "result_of"]


class Game(BaseGame):
    """The main line of a game, and what its record says about it. A game never changes.

    >>> game = Game(size=9, komi=7.5).play("E5", "C3")
    >>> game.turn, game.to_pgn(), game.upto(1).to_dict()["moves"]
    (<Color.BLACK: 'B'>, '1. Ee Cc', [['B', 'E5']])

    Attributes:
        moves: usually of alternating colours, but a side may move twice.
        setup_black, setup_white: indices of the stones that stand before the first move.
        komi: `None` if the record gives none. `terms` has the komi that then counts.
        result: as in SGF (`B+R`, `W+6.5`, `B+`, `0`), or the record's words if they name no winner.
        black_rank, white_rank: `4k`, `2d` or `9p`, or the record's words if they name no rank.
        date: `YYYY`, `YYYY-MM` or `YYYY-MM-DD`.
        ownership: each point's final owner by index: +1 Black, -1 White, 0 neither.
        to_play: the side to move after the last move, where that is not the usual one.
        rules: `None` if the record names none that are known.
        edits: stones put on or taken off between moves or after the last, in order.
        likeliest: the rules and komi that a record's evidence points to, if it leaves one out.
    """

    def to_pgn(self) -> str:
        """The stones played and the winner. A game with edits is written from its last edit on."""
        return pgn.write_pgn(self)

    def to_sgf(self) -> str:
        return sgf_writer.write_sgf(self)

    @classmethod
    def from_pgn(cls, text: str, size: int = 19) -> Self:
        """Read PGN text such as `1. >Dp Ra 2. >`, and check that its moves are legal."""
        game = cls(**vars(pgn.read_pgn(text, size)))
        game.board()
        return game

    @classmethod
    def from_sgf(cls, text: str | bytes) -> Self:
        """Read the first game of an SGF text, and check that its moves are legal."""
        return next(parsing.accepted(parsing.main_lines(cls, "text", text), None))
