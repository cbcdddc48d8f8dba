"""A diagram as in a book: numbered stones, of which none is taken off, and notes for the rest."""

import re
from html import escape
from pathlib import Path

import numpy as np

from goformer._support.files import StrPath
from goformer.drawing import boards
from goformer.drawing.pictures import save_drawing
from goformer.errors import GoformerError
from goformer.records import Game, GameTree
from goformer.rules import pass_index, to_index, to_vertex

_SHAPES = {
    "circle": "m-.24 0a.24 .24 0 1 0 .48 0a.24 .24 0 1 0-.48 0",
    "square": "m-.21-.21h.42v.42h-.42z",
    "triangle": "m0-.29l.26 .46h-.52z",
    "cross": "m-.2-.2l.4 .4m0-.4l-.4 .4",
}


class Diagram:
    """A notebook shows it. `notes` are those under the board, such as `12 at 5`.

    >>> Diagram(Game(size=5).play("A2", "A1", "B1", "pass", "A1")).notes
    ['4 passes', '5 at 2']

    Args:
        record: a `GameTree` also gives its marks and labels, as they are after the last move shown.
        moves: the first and the last move to number, as `"1-50"`; by default all. `"0"` is none.
        region: two opposite corners, as `"A1:K10"`; by default the whole board.
    """

    def __init__(
        self, record: Game | GameTree, moves: str | None = None, region: str | None = None
    ) -> None:
        game = record.game() if isinstance(record, GameTree) else record
        first, last = _span(moves, len(game.moves))
        self._size, self._region = game.size, _region(region, game.size)
        self._stones, self._shown = (
            game.upto(first - 1).board().stones,
            self._region.points(game.size),
        )
        self._numbers: dict[int, int] = {}
        self.notes: list[str] = []
        for number in range(first, last + 1):
            self._add(game, number)
        self._marks, self._labels = (
            _marks(record, last) if isinstance(record, GameTree) else ({}, {})
        )

    def to_svg(self) -> str:
        texts = {point: str(number) for point, number in self._numbers.items()}
        labels = {to_index(vertex, self._size): text for vertex, text in self._labels.items()}
        marks = {to_index(vertex, self._size): shape for vertex, shape in self._marks.items()}
        over = [self._text(point, text) for point, text in (labels | texts).items()]
        over += [
            self._mark(point, shape, point in labels | texts) for point, shape in marks.items()
        ]
        hidden = [f"{text} at {texts[point]}" for point, text in labels.items() if point in texts]
        caption = ", ".join(note.replace(" ", boards.NO_BREAK) for note in self.notes + hidden)
        return boards.to_svg(self._stones, over="".join(over), caption=caption, region=self._region)

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """As `.svg` or `.png`."""
        save_drawing(self.to_svg(), Path(path), overwrite)

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def _add(self, game: Game, number: int) -> None:
        color, point = game.moves[number - 1]
        if point == pass_index(self._size):
            self.notes.append(f"{number} passes")
        elif point not in self._shown:
            run = re.fullmatch(rf"(?:(\d+)–)?{number - 1} elsewhere", "".join(self.notes[-1:]))
            start = f"{run[1] or number - 1}–" if run else ""
            self.notes[len(self.notes) - bool(run) :] = [f"{start}{number} elsewhere"]
        elif self._stones.flat[point]:
            self.notes.append(
                f"{number} at {self._numbers.get(point, to_vertex(point, self._size))}"
            )
        else:
            self._stones.flat[point], self._numbers[point] = color.sign, number
        for edit in (each for each in game.edits if each.after == number):
            for verb, points in zip(("Black", "White", "nothing"), edit[1:], strict=True):
                if where := " ".join(to_vertex(each, self._size) for each in points):
                    self.notes.append(f"after {number} {verb} is put on {where}")

    def _place(self, point: int) -> tuple[int, int, str, str]:
        """Its column and row, the ink that shows there, and what clears the lines under that."""
        y, x = divmod(point, self._size)
        clearing = f'<circle cx="{x}" cy="{y}" r=".36" fill="{boards.WOOD}"/>'
        stone = self._stones.flat[point]
        return x, y, "#fff" if stone > 0 else "#000", "" if stone else clearing

    def _text(self, point: int, text: str) -> str:
        text = "".join(filter(str.isprintable, text))
        (x, y, ink, clearing), height = self._place(point), min(0.54, 1.26 / max(len(text), 1))
        style = f'font-size="{height:.2f}" fill="{ink}"'
        drawn = f'{clearing}<text x="{x}" y="{y + 0.36 * height:.2f}" {style}>{escape(text)}</text>'
        return drawn if point in self._shown else ""

    def _mark(self, point: int, shape: str, is_written_on: bool) -> str:
        x, y, ink, clearing = self._place(point)
        # Beside a number, a mark is small and red, on the stone's shoulder.
        place = (
            f"translate({x + 0.33} {y - 0.33}) scale(.6)"
            if is_written_on
            else f"translate({x} {y})"
        )
        style = f'fill="none" stroke="{"#e0281c" if is_written_on else ink}" stroke-width=".08"'
        drawn = f'<path transform="{place}" d="M0 0{_SHAPES[shape]}" {style}/>'
        return ("" if is_written_on else clearing) + drawn if point in self._shown else ""


def _span(text: str | None, count: int) -> tuple[int, int]:
    """A single number is the position after that move, with it alone numbered."""
    found = re.fullmatch(
        r"\s*(\d{1,6})\s*(?:([-–:])\s*(\d{0,6})\s*)?", "1-" if text is None else text
    )
    if not found:
        raise GoformerError(f"{text!r} is not a span of moves such as 1-50")
    first, last = int(found[1]), int(found[3] or count) if found[2] else int(found[1])
    if text is not None and (first > count or first > last):
        raise GoformerError(f"the game has {count} moves, so it has no moves {text}")
    return max(first, 1), min(last, count)


def _region(text: str | None, size: int) -> boards.Region:
    if text is None:
        return boards.Region(range(size), range(size))
    corners = [to_index(corner.strip(), size) for corner in re.split("[:-]", text)]
    if len(corners) != 2 or pass_index(size) in corners:
        raise GoformerError(f"{text!r} is not a region such as A1:K10")
    return boards.Region(*(range(min(lines), max(lines) + 1) for lines in np.divmod(corners, size)))


def _marks(tree: GameTree, last: int) -> tuple[dict[str, str], dict[str, str]]:
    """Of the nodes from move number `last` up to the next."""
    line, moves = tree.main_line(), tree.move_nodes()
    start = line.index(moves[last - 1]) if last else 0
    nodes = line[start : line.index(moves[last]) if moves[last:] else None]
    marks = {vertex: shape for node in nodes for vertex, shape in node.marks.items()}
    return marks, {vertex: text for node in nodes for vertex, text in node.labels.items()}
