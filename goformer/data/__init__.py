"""The dataset's schema, and loading."""

from goformer.data.loading import load_games, load_splits
from goformer.data.schema import from_row, split_of, to_row

__all__ = ["from_row", "load_games", "load_splits", "split_of", "to_row"]
