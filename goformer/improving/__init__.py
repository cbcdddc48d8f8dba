"""`improve`: rounds of play, labelling, training and a match."""

from goformer.improving.loop import improve
from goformer.improving.rounds import Round

__all__ = ["Round", "improve"]
