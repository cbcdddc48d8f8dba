"""Playouts, tree searches and ownership. Nothing here needs torch."""

from goformer.features.context import FEATURES
from goformer.search.judgement import Evaluation, Judgement
from goformer.search.playouts import PlayoutPolicy, Rollouts
from goformer.search.puct import Ban, PuctSearch
from goformer.search.results import Candidate, SearchResult
from goformer.search.uct import TreeSearch

__all__ = [
    "FEATURES",
    "Ban",
    "Candidate",
    "Evaluation",
    "Judgement",
    "PlayoutPolicy",
    "PuctSearch",
    "Rollouts",
    "SearchResult",
    "TreeSearch",
]
