"""One Trainer recipe for each model."""

from goformer.training.run import train
from goformer.training.stopping import UnfinishedRun

__all__ = ["UnfinishedRun", "train"]
