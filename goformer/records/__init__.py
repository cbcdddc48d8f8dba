"""`Game`, and SGF, PGN, GIB and NGF in and out."""

from goformer.records.game import Game
from goformer.records.reading import Rejection, parse_games, read_games

__all__ = ["Game", "Rejection", "parse_games", "read_games"]
