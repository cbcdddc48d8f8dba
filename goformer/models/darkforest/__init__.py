"""Darkforest, a convolutional policy."""

from goformer.models.darkforest.collator import DarkforestCollator
from goformer.models.darkforest.configuration_darkforest import DarkforestConfig
from goformer.models.darkforest.feature_extraction_darkforest import DarkforestFeatureExtractor
from goformer.models.darkforest.modeling_darkforest import DarkforestModel

__all__ = [
    "DarkforestCollator",
    "DarkforestConfig",
    "DarkforestFeatureExtractor",
    "DarkforestModel",
]
