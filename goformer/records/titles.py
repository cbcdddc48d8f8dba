"""What a game is called in a list, and as a file."""

import re

from goformer.records.game import Game


def title_of(game: Game) -> str:
    names = f"{game.black or 'Black'} – {game.white or 'White'}"
    return ", ".join(filter(None, [names, game.date, game.result]))[:200]


def file_stem(game: Game) -> str:
    """Such as `2026-05-01-Ansa-vs-Birk-3fa9c1`. The last part differs from game to game."""
    names = (name[:30] for name in (game.date or "", game.black or "Black", game.white or "White"))
    return re.sub(r"\W+", "-", "{} {} vs {} {}".format(*names, game.id[:6])).strip("-")
