"""What every format's reader gives."""

from typing import Any

from goformer.records.terms import AnyGame, with_likeliest


class Line:
    """The fields of a `Game`, with the record's other evidence for its terms.

    Args:
        place, is_even: as for `with_likeliest`. PGN text, which tells nothing, has no place.
        notes: commentary that a `GameTree` keeps as its first comment.
    """

    def __init__(
        self, place: str | None = None, is_even: bool = True, notes: str = "", **fields: Any
    ) -> None:
        self._place, self._is_even, self.notes, self._fields = place, is_even, notes, fields

    def game(self, kind: type[AnyGame], source: str | None = None) -> AnyGame:
        """The caller names the class, since `Game` itself reads through the formats."""
        game = kind(**self._fields, source=source)
        return game if self._place is None else with_likeliest(game, self._place, self._is_even)
