"""`Game` and `GameTree`, and SGF, PGN, GIB, NGF and UGF in and out."""

from goformer.records.game import Game
from goformer.records.parsing import Rejection
from goformer.records.reading import parse_games, read_games, read_trees
from goformer.records.tree import GameTree, Node

__all__ = ["Game", "GameTree", "Node", "Rejection", "parse_games", "read_games", "read_trees"]
