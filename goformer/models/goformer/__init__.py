"""GoFormer, a language model that plays without search."""

from goformer.models.goformer.collator import GoFormerCollator
from goformer.models.goformer.configuration_goformer import GoFormerConfig
from goformer.models.goformer.logits_process import LegalMovesLogitsProcessor
from goformer.models.goformer.modeling_goformer import GoFormerForCausalLM

__all__ = ["GoFormerCollator", "GoFormerConfig", "GoFormerForCausalLM", "LegalMovesLogitsProcessor"]
