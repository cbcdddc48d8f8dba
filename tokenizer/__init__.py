"""The Go tokenizer. It imports nothing else of the project."""

from typing import Any

__all__ = ["GoTokenizer"]


def __getattr__(name: str) -> Any:
    # Late, so that `vocabulary` can be used without transformers.
    if name == "GoTokenizer":
        from .tokenization_go import GoTokenizer

        return GoTokenizer
    raise AttributeError(name)
