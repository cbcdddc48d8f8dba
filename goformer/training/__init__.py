"""One Trainer recipe for each model."""

from goformer.training.run import train

__all__ = ["train"]
