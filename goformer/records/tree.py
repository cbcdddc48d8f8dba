"""A whole record, with its comments, variations, marks, edits and unknown properties."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from goformer.errors import GoformerError, RecordError
from goformer.records import parsing
from goformer.records.formats import sgf
from goformer.records.game import Game
from goformer.records.limits import MAX_NODES, too_large
from goformer.records.parsing import Content, Rejection
from goformer.records.sgf_scanner import MainLine, Token, plain_properties, property_of, scan_into
from goformer.records.terms import Likeliest, Terms
from goformer.rules import Color, Move, to_vertex

_SHAPES = {"CR": "circle", "SQ": "square", "TR": "triangle", "MA": "cross"}
_ESCAPE_OR_BRACKET = re.compile(r"(\\.)|\]", re.DOTALL)
# A piece ends within no escape and no line break.
_PIECE = re.compile(r"(?:[^\\\r\n]++|\\?(?:\r\n|\n\r|.)){1,4096}+", re.DOTALL)


class Node:
    """One step of a record: a move, an edit or only words. Its first child carries its line on.

    Attributes:
        properties: each SGF property's values, escaped as in the file. `get` and `set` take text.
    """

    __slots__ = ("children", "parent", "properties", "tree")

    def __init__(self, tree: "GameTree", parent: "Node | None" = None) -> None:
        self.tree, self.parent = tree, parent
        self.children: list[Node] = []
        self.properties: dict[str, list[str]] = {}
        if parent:
            parent.children.append(self)

    def get(self, name: str) -> str | None:
        """The text of an SGF property such as `EV`. Several values come a line each."""
        values = self.properties.get(name)
        return "\n".join(_in_pieces(sgf.unescape, value) for value in values) if values else None

    def set(self, name: str, *texts: str) -> None:
        """Give an SGF property these values, or with none, remove it."""
        if not re.fullmatch("[A-Z]+", name):
            raise GoformerError(f"{name!r} is not an SGF property name such as C or EV")
        if texts:
            self.properties[name] = list(map(sgf.escape, texts))
        else:
            self.properties.pop(name, None)

    @property
    def comment(self) -> str:
        return self.get("C") or ""

    @comment.setter
    def comment(self, text: str) -> None:
        self.set("C", *([text] if text else []))

    @property
    def move(self) -> Move | None:
        for color in Color:
            if color in self.properties:
                return sgf.read_move(color, self.properties[color], self.tree.size)
        return None

    @property
    def marks(self) -> dict[str, str]:
        """`circle`, `square`, `triangle` or `cross`, by vertex."""
        return {
            vertex: shape
            for name, shape in _SHAPES.items()
            for value in self.properties.get(name, ())
            for vertex in self._vertices(name, value)
        }

    @property
    def labels(self) -> dict[str, str]:
        """The text that is written on points, by vertex."""
        pairs = (value.partition(":") for value in self.properties.get("LB", ()))
        return {v: sgf.unescape(text) for at, _, text in pairs for v in self._vertices("LB", at)}

    def game(self) -> Game:
        """The game up to here. Raises `RecordError` if it cannot be played."""
        path, line = self._path(), MainLine()
        for node in path:
            if node.parent and node is not node.parent.children[0]:
                line.properties.pop("RE", None)  # the result is the main line's
            for name, values in node.properties.items():
                line.add(name, values)
        if self.children:
            line.properties.pop("RE", None)
        try:
            game = sgf.read_line(line).game(Game)
            game.board()
        except GoformerError as error:
            rejection = parsing.rejection(self.tree.source or "text", error)
            raise RecordError(str(rejection), rejection.cause) from None
        if terms := self.tree._terms:  # SGF may have to state what the game only assumed
            same = [n for n in terms.assumed if getattr(game.terms, n) == getattr(terms, n)]
            silent: dict[str, Any] = dict.fromkeys(same)
            likeliest = Likeliest(terms.rules, terms.komi)
            game = replace(game, likeliest=likeliest, **silent)
        elif game.terms.assumed and self is not self.tree.main_line()[-1]:
            game = replace(game, likeliest=self.tree._likeliest() or game.likeliest)
        later = (node for node in self._line() if node is not self)
        turn = next((color for node in later for color in Color if color in node.properties), None)
        return replace(game, to_play=game.to_play or turn, source=self.tree.source)

    def add_comment(self, text: str) -> None:
        """Write `text` below any comment that is here."""
        self.comment = "\n\n".join(filter(None, [self.comment.rstrip(), text]))

    def add_variation(self, *moves: int | str) -> list["Node"]:
        """Branch off after this node with legal moves, and return their nodes.

        A move is a vertex or an index. At the end of a line, the moves carry that line on.
        """
        game, nodes = self.game(), [self]
        for color, point in game.play(*moves).moves[len(game.moves) :]:
            nodes.append(Node(self.tree, nodes[-1]))
            nodes[-1].set(color.value, sgf.point_name(point, game.size))
        return nodes[1:]

    def __repr__(self) -> str:
        return f"<Node {_node_text(self.properties)[:60]}>"

    def _path(self) -> list["Node"]:
        path = [self]
        while parent := path[-1].parent:
            path.append(parent)
        return path[::-1]

    def _line(self) -> Iterator["Node"]:
        node = self
        yield node
        while node.children:
            yield (node := node.children[0])

    def _vertices(self, name: str, value: str) -> list[str]:
        size = self.tree.size
        return [to_vertex(point, size) for point in sgf.read_points(name, value.strip(), size)]


class GameTree:
    """A whole record. Unlike a `Game`, it can be changed.

    >>> tree = GameTree.from_sgf("(;SZ[9]EV[Club night];B[ee]C[Bold];W[cc])")
    >>> first, second = tree.move_nodes()
    >>> tree.root.get("EV"), first.comment, len(second.game().moves)
    ('Club night', 'Bold', 2)
    >>> first.add_variation("G3")[0].add_comment("Better")
    >>> print(tree.to_sgf())
    (;SZ[9]EV[Club night]
    ;B[ee]C[Bold]
    (;W[cc])
    (;W[gg]C[Better]))
    <BLANKLINE>

    Attributes:
        source: the file that it was read from, as in `Game.source`.
    """

    def __init__(self, size: int = 19) -> None:
        self.size, self.root = size, Node(self)
        self.source: str | None = None
        self._terms: Terms | None = None  # of the game that it was made from
        self.root.properties = {"FF": ["4"], "GM": ["1"], "SZ": [str(sgf.read_size(str(size)))]}

    @classmethod
    def from_sgf(cls, text: str | bytes) -> "GameTree":
        """The first record of an SGF text."""
        return next(parsing.accepted(trees("text", text), None))

    @classmethod
    def from_game(cls, game: Game) -> "GameTree":
        tree = cls.from_sgf(game.to_sgf())
        tree.source, tree._terms = game.source, game.terms
        return tree

    def game(self) -> Game:
        """The main line, as `read_games` gives it. Raises `RecordError` if it cannot be played."""
        return self.main_line()[-1].game()

    def _likeliest(self) -> Likeliest | None:
        """The evidence for the terms that a record leaves out lies in its whole main line."""
        line = MainLine()
        with suppress(RecordError):
            for node in self.main_line():
                for name, values in node.properties.items():
                    line.add(name, values)
            return sgf.read_line(line).game(Game).likeliest
        return None

    def main_line(self) -> list[Node]:
        """The root, its first child, and so on."""
        return list(self.root._line())

    def move_nodes(self) -> list[Node]:
        """The node of each of `game().moves`. Handicap stones that are written as moves are not."""
        nodes = [node for node in self.main_line() if node.move]
        return nodes[len(nodes) - len(self.game().moves) :]

    def nodes(self) -> Iterator[Node]:
        """Every node, in the order of the file."""
        waiting = [self.root]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def to_sgf(self) -> str:
        """The whole record, to be saved as UTF-8. Only `CA` may differ from what was read."""
        pieces: list[str] = []
        waiting: list[Node | str] = [")\n", self.root]
        while waiting:
            node = waiting.pop()
            if isinstance(node, str):
                pieces.append(node)
                continue
            pieces.append(_node_text(node.properties))
            if len(node.children) == 1:
                waiting += [node.children[0], "\n"]
            else:
                waiting += [part for child in node.children[::-1] for part in (")", child, "\n(")]
        if "CA" in self.root.properties or not all(map(str.isascii, pieces)):
            # First, so that other programs know the encoding before they meet text in it.
            pieces[0] = _node_text({"CA": []} | self.root.properties | {"CA": ["UTF-8"]})
        return "".join(["(", *pieces])

    def __repr__(self) -> str:
        return f"<GameTree {self.size}×{self.size}, {sum(1 for _ in self.nodes())} nodes>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling and deep copying would recurse once for each node of a line.
        return GameTree.from_sgf, (self.to_sgf(),), {"source": self.source, "_terms": self._terms}


def trees(name: str, content: Content, size: int = 19) -> Iterator[GameTree | Rejection]:
    """One outcome for each record in a file. Formats other than SGF give their main line."""
    for source, record in parsing.named(name, parsing.parse(content, size, _read_sgf)):
        if isinstance(record, GameTree):
            record.source = source
            yield record
        elif isinstance(record, GoformerError):
            yield parsing.rejection(source, record)
        elif isinstance(game := parsing.checked(Game, record, source), Rejection):
            yield game
        else:
            tree = GameTree.from_game(game)
            tree.root.comment = record.notes
            yield tree


def _node_text(properties: dict[str, list[str]]) -> str:
    return ";" + "".join(f"{name}[{']['.join(values)}]" for name, values in properties.items())


def _read_sgf(text: str) -> Iterator[GameTree | RecordError]:
    for builder in scan_into(text, _Builder):
        try:
            yield builder if isinstance(builder, RecordError) else builder.finish()
        except RecordError as error:
            yield error


class _Builder:
    """Makes a tree of the scanner's tokens, supplying the semicolons that some programs omit."""

    def __init__(self) -> None:
        self._tree = GameTree()
        self._tree.root.properties = {}
        self._node, self._count = self._tree.root, 0
        self._forks: list[Node] = []
        self._is_open = False  # whether a property without a semicolon belongs to `_node`

    def take(self, token: Token) -> None:
        kind = token.lastgroup
        start = token.start(kind if kind in ("open", "close", "moves", "plain") else "name")
        self._add_nodes(token.string.count(";", token.start(), start))
        if kind == "open":
            self._forks.append(self._node)
            self._is_open = False
        elif kind == "close":
            self._node = self._forks.pop() if self._forks else self._node
            self._is_open = False
        elif kind == "moves":
            for part in re.finditer(r";|([BW])\[(..)\]", token["moves"]):
                if part[1]:
                    self._add(part[1], [part[2]])
                else:
                    self._add_nodes(1)
        elif kind == "plain":
            for name, value in plain_properties(token):
                self._add(name, [value])
        else:
            self._add(*property_of(token))

    def finish(self) -> GameTree:
        line = MainLine()
        for node in reversed(self._tree.main_line()):  # the first value counts
            line.properties |= node.properties
        self._tree.size = sgf.board_size(line)
        return self._tree

    def _add_nodes(self, count: int) -> None:
        if self._count + count > MAX_NODES:
            raise too_large("the record", MAX_NODES, "nodes")
        for _ in range(count):
            if self._count:
                self._node = Node(self._tree, self._node)
            self._count, self._is_open = self._count + 1, True

    def _add(self, name: str, values: list[str]) -> None:
        is_second_move = name in ("B", "W") and self._node.properties.keys() & {"B", "W"}
        if is_second_move or not self._is_open:
            self._add_nodes(1)
        self._node.properties.setdefault(name, []).extend(map(_escape_brackets, values))


def _escape_brackets(value: str) -> str:
    escape = partial(_ESCAPE_OR_BRACKET.sub, lambda found: found[1] or r"\]")
    return _in_pieces(escape, value) if "]" in value else value


def _in_pieces(change: Callable[[str], str], value: str) -> str:
    """Changing a long value at once takes a hundred bytes for each of its lines and escapes."""
    return "".join(change(piece[0]) for piece in _PIECE.finditer(value))
