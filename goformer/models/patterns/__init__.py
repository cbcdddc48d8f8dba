"""The weights of the 3×3 pattern playouts."""

from goformer.models.patterns.collator import PatternCollator
from goformer.models.patterns.configuration_patterns import PatternConfig
from goformer.models.patterns.modeling_patterns import PatternModel

__all__ = ["PatternCollator", "PatternConfig", "PatternModel"]
