"""One game of Go, whatever file it came from: its positions, its count and its symmetries."""

import hashlib
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from goformer.errors import GoformerError
from goformer.records import parsing, sgf_writer
from goformer.records.formats import pgn
from goformer.records.terms import DEFAULT_KOMI, HANDICAP_KOMI, Likeliest, Terms
from goformer.rules import Board, Color, Count, Edit, Move, Rules, index_maps, to_index, to_vertex
from goformer.rules.coordinates import colors_of, pass_index, point_array, points_of
from goformer.rules.rule_sets import DEFAULT_RULES

_MARGIN = re.compile(r"[BW]\+([0-9]+(?:\.[0-9]+)?)")
_WINNERS = {"B+": Color.BLACK, "W+": Color.WHITE}
_GROUPS = ("B", "W", "empty")  # the keys of setup stones and edits in a dict


@dataclass(frozen=True, kw_only=True)
class Game:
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

    size: int = 19
    moves: tuple[Move, ...] = ()
    setup_black: tuple[int, ...] = ()
    setup_white: tuple[int, ...] = ()
    komi: float | None = None
    result: str | None = None
    black: str | None = None
    white: str | None = None
    black_rank: str | None = None
    white_rank: str | None = None
    date: str | None = None
    source: str | None = field(default=None, compare=False)
    ownership: tuple[int, ...] | None = field(default=None, repr=False)
    to_play: Color | None = field(default=None, compare=False, repr=False)
    rules: Rules | None = None
    edits: tuple[Edit, ...] = ()
    likeliest: Likeliest | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.komi is not None and not math.isfinite(self.komi):
            raise GoformerError(f"komi must be a finite number, not {self.komi}")
        if isinstance(self.rules, str):
            object.__setattr__(self, "rules", Rules.named(self.rules))
        if self.edits:
            places = [0, *(edit.after for edit in self.edits), len(self.moves)]
            if places != sorted(places):
                raise GoformerError("edits must be in order, and none may follow a missing move")

    @property
    def winner(self) -> Color | None:
        return _WINNERS.get((self.result or "")[:2])

    @property
    def margin(self) -> float | None:
        """Black's lead in the recorded result, if the game was counted."""
        if found := _MARGIN.fullmatch(self.result or ""):
            return _WINNERS[found[0][:2]].sign * float(found[1])
        return 0.0 if self.result == "0" else None

    @property
    def handicap(self) -> int:
        """Black's setup stones, or first moves in a row, if White then plays one move.

        Where White has setup stones, or moves twice too, the stones are a position, and this is 0.
        """
        if self.setup_white:
            return 0
        moves, played = self.moves, 0
        if not self.setup_black:
            while played < len(moves) and moves[played].color == Color.BLACK:
                played += 1
            if played < 2 or pass_index(self.size) in points_of(moves[:played]):
                return 0
        following = colors_of(moves[played : played + 2]) + (self.to_play or "")
        return 0 if following.startswith(("B", "WW")) else played or len(self.setup_black)

    @property
    def turn(self) -> Color:
        """The side to move after the last move."""
        if self.to_play:
            return Color(self.to_play)
        if self.moves:
            return Color(self.moves[-1].color).opponent
        return Color.WHITE if self.handicap else Color.BLACK

    @property
    def passes(self) -> int:
        """The number of passes in a row that the game ends with. Two end a game."""
        edits = self.edits and self.before_lifting().edits
        most, count = len(self.moves) - (edits[-1].after if edits else 0), 0
        while count < most and self.moves[-1 - count].point == pass_index(self.size):
            count += 1
        return count

    @property
    def first_to_pass(self) -> Color | None:
        return next((Color(c) for c, point in self.moves if point == pass_index(self.size)), None)

    @property
    def scoring_rules(self) -> Rules:
        """`rules`; or else a record's likeliest, or Chinese rules."""
        return self.rules or (self.likeliest.rules if self.likeliest else DEFAULT_RULES)

    @property
    def scoring_komi(self) -> float:
        """`komi`; or else a record's likeliest, or 7.5, or 0.5 with a handicap."""
        if self.komi is not None:
            return self.komi
        if self.likeliest:
            return self.likeliest.komi
        return HANDICAP_KOMI if self.handicap else DEFAULT_KOMI

    @property
    def terms(self) -> Terms:
        """The rules, komi and handicap that every part of goformer goes by."""
        assumed = tuple(name for name in ("rules", "komi") if getattr(self, name) is None)
        return Terms(self.scoring_rules, self.scoring_komi, self.handicap, assumed)

    def under(self, rules: Rules | str | None = None, komi: float | None = None) -> Self:
        """This game with other rules or komi. `None` keeps its own."""
        named = Rules.named(rules) if isinstance(rules, str) else rules
        return replace(self, rules=named or self.rules, komi=self.komi if komi is None else komi)

    @property
    def id(self) -> str:
        """A hash of size, setup, edits and moves, less final passes, that no symmetry changes."""
        maps = index_maps(self.size)
        count = len(self.moves) - self.passes
        edits = self.before_lifting().edits
        groups = [self.setup_black, self.setup_white, *(at for edit in edits for at in edit[1:])]
        parts = [maps.take(point_array(self.moves)[:count], axis=1)]
        parts += [np.sort(maps.take(at, axis=1)) for at in groups if at]
        smallest = min(map(np.ndarray.tobytes, np.concatenate(parts, axis=1).astype("<i2")))
        colors = colors_of(self.moves)[:count]
        header = f"{self.size} {len(self.setup_black)} {len(self.setup_white)} {colors} "
        header += "".join(f"{after} {list(map(len, points))} " for after, *points in edits)
        return hashlib.blake2b(header.encode() + smallest, digest_size=16).hexdigest()

    def board(self) -> Board:
        """The final position. Raises `IllegalMoveError` if the moves cannot be played."""
        board = Board(self.size, self.setup_black, self.setup_white, self.scoring_rules)
        board.replay(self.moves, self.edits)
        if self.to_play:
            board.turn = self.to_play
        return board

    def count(self, dead: Iterable[int | str] = ()) -> Count:
        """Count the final position by `scoring_rules`, with the stones on `dead` taken off.

        Under rules that remove no stones, as Tromp-Taylor's, they stay.

        >>> from goformer import Game
        >>> Game(size=3, komi=0.5).play("B2", "A1").count(dead=["A1"]).result
        'B+8.5'
        """
        points = {to_index(point, self.size) for point in dead} - {pass_index(self.size)}
        return self.scoring_rules.count(
            self.board().stones,
            points,
            komi=self.scoring_komi,
            handicap=self.handicap,
            captures=self._prisoners(),
            first_to_pass=self.first_to_pass,
        )

    def _prisoners(self) -> dict[Color, int]:
        whole = self.before_lifting().board()
        lifted = whole.stones - self.board().stones if self.edits else np.zeros(0)
        return {c: whole.captures[c] + int((lifted == -c.sign).sum()) for c in Color}

    def _head_start(self) -> float:
        """Black's lead apart from komi and what is on the board."""
        empty = np.zeros((self.size, self.size), np.int8)
        rules = self.scoring_rules
        return rules.count(empty, handicap=self.handicap, captures=self._prisoners()).black_lead

    def before_lifting(self) -> Self:
        """This game without a last edit that only takes stones off, once the last is played.

        That is how many records show dead stones, so `count` makes prisoners of them.
        """
        if not self.edits or self.edits[-1].black or self.edits[-1].white:
            return self
        later = set(points_of(self.moves[self.edits[-1].after :])) - {pass_index(self.size)}
        return self if later else replace(self, edits=self.edits[:-1])

    def flattened(self) -> Self:
        """A game without edits that has the same position, side to move and lead.

        Its setup is the position after the last edit, and its moves are those that follow. Its
        komi takes in the earlier prisoners and the compensation for a handicap.
        """
        if not self.edits:
            return self
        start = self.edits[-1].after
        stones = self.upto(start).board().stones
        black, white = (tuple(np.flatnonzero(stones == sign).tolist()) for sign in (1, -1))
        flat = replace(
            self,
            setup_black=black,
            setup_white=white,
            moves=self.moves[min(start, len(self.moves) - self.passes) :],
            edits=(),
            to_play=self.turn,
        )
        return replace(flat, komi=self.scoring_komi + flat._head_start() - self._head_start())

    def play(self, *moves: int | str) -> Self:
        """This game with more moves, each a vertex or an index, which must be legal."""
        board = self.board()
        for move in moves:
            board.push(move)
        return replace(self, moves=board.moves, ownership=None, to_play=None) if moves else self

    def upto(self, count: int) -> Self:
        """The game after its first `count` moves and any edits up to the next, with no result."""
        if not 0 <= count <= len(self.moves):
            raise GoformerError(f"there is no move {count}: the game has {len(self.moves)} moves")
        turn = self.moves[count].color if count < len(self.moves) else self.to_play
        moves, edits = self.moves[:count], tuple(e for e in self.edits if e.after <= count)
        return replace(self, moves=moves, edits=edits, result=None, ownership=None, to_play=turn)

    def take_back(self, color: Color) -> Self:
        """The game before `color`'s last move, if it made any."""
        numbers = [number for number, move in enumerate(self.moves) if move.color == color]
        return self.upto(numbers[-1] if numbers else len(self.moves))

    def resigned(self, color: Color) -> Self:
        return replace(self, result=f"{Color(color).opponent}+R")

    def continues(self, earlier: "Game") -> bool:
        """Whether this is `earlier`, with the same komi, rules and edits, and any more moves."""
        ours, theirs = (
            (g.size, g.setup_black, g.setup_white, g.edits, g.scoring_komi, g.scoring_rules)
            for g in (self, earlier)
        )
        return ours == theirs and self.moves[: len(earlier.moves)] == earlier.moves

    def transformed(self, symmetry: int) -> Self:
        """The game under one of the board's eight symmetries."""
        target = index_maps(self.size)[symmetry].tolist()
        ownership = self.ownership
        if ownership is not None:
            ownership = tuple(owner for _, owner in sorted(zip(target, ownership, strict=False)))

        def turned(points: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(sorted(target[point] for point in points))

        return replace(
            self,
            moves=tuple(Move(color, target[point]) for color, point in self.moves),
            setup_black=turned(self.setup_black),
            setup_white=turned(self.setup_white),
            edits=tuple(Edit(edit.after, *map(turned, edit[1:])) for edit in self.edits),
            ownership=ownership,
        )

    def color_of(self, player: str) -> Color | None:
        """The side that `player` took, ignoring case and spaces, or `None`."""
        for color, name in (Color.BLACK, self.black), (Color.WHITE, self.white):
            if is_player(name, player):
                return color
        return None

    def to_pgn(self) -> str:
        """The stones played and the winner. A game with edits is written from its last edit on."""
        return pgn.write_pgn(self)

    def to_sgf(self) -> str:
        return sgf_writer.write_sgf(self)

    @classmethod
    def from_pgn(cls, text: str, size: int = 19) -> Self:
        """Read PGN text such as `1. >Dp Ra 2. >`, and check that its moves are legal."""
        game = pgn.read_pgn(text, size).game(cls)
        game.board()
        return game

    @classmethod
    def from_sgf(cls, text: str | bytes) -> Self:
        """Read the first game of an SGF text, and check that its moves are legal."""
        return next(parsing.accepted(parsing.main_lines(cls, "text", text), None))

    def to_dict(self) -> dict[str, Any]:
        """What `goformer convert --to json` prints. Points are vertices."""

        def vertices(*groups: tuple[int, ...]) -> dict[str, list[str]]:
            named = zip(_GROUPS, groups, strict=False)
            return {name: [to_vertex(point, self.size) for point in at] for name, at in named}

        likely = self.likeliest
        return {
            "size": self.size,
            "komi": self.komi,
            "rules": self.rules and self.rules.name,
            "winner": self.winner and self.winner.value,
            **{name: getattr(self, name) for name in TEXT_FIELDS},
            "handicap": self.handicap,
            "setup": vertices(self.setup_black, self.setup_white),
            "moves": [[str(color), to_vertex(point, self.size)] for color, point in self.moves],
            "edits": [{"after": edit.after, **vertices(*edit[1:])} for edit in self.edits],
            "to_play": self.to_play and str(self.to_play),
            "ownership": self.ownership and list(self.ownership),
            "likeliest": likely and {"rules": likely.rules.name, "komi": likely.komi},
        }

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The inverse of `to_dict`. Every key is optional."""
        size = fields.get("size", 19)

        def indices(groups: dict[str, Any]) -> list[tuple[int, ...]]:
            return [tuple(sorted(to_index(v, size) for v in groups.get(n, ()))) for n in _GROUPS]

        black, white, _ = indices(fields.get("setup", {}))
        likely = fields.get("likeliest")
        return cls(
            size=size,
            likeliest=likely and Likeliest(Rules.named(likely["rules"]), float(likely["komi"])),
            moves=tuple(Move(Color(c), to_index(v, size)) for c, v in fields.get("moves", ())),
            setup_black=black,
            setup_white=white,
            edits=tuple(Edit(edit["after"], *indices(edit)) for edit in fields.get("edits") or ()),
            rules=Rules.named(fields["rules"]) if fields.get("rules") else None,
            komi=fields.get("komi"),
            to_play=Color(fields["to_play"]) if fields.get("to_play") else None,
            ownership=tuple(fields["ownership"]) if fields.get("ownership") else None,
            **{name: fields.get(name) for name in TEXT_FIELDS},
        )

    def _repr_svg_(self) -> str:
        return self.board()._repr_svg_()


TEXT_FIELDS = ("result", "black", "white", "black_rank", "white_rank", "date", "source")


def is_player(name: str | None, player: str) -> bool:
    return bool(name and "".join(name.split()).casefold() == "".join(player.split()).casefold())
