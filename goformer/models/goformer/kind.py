"""GoFormer, and any stock language model with the Go vocabulary, for the registry."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from goformer.errors import ModelError
from goformer.models.kind import ModelKind
from goformer.tokenizer.vocabulary import TOKENS

if TYPE_CHECKING:
    from transformers import PreTrainedModel

    from goformer.models.policy import Policy
    from goformer.models.recipe import Recipe


class GoFormerKind(ModelKind):
    name = "goformer"
    title = "GoFormer"
    player_options: ClassVar = {"rank": str, "condition": str}
    task = "text-generation"
    summary = (
        "A language model that plays Go without search. It reads a game as PGN text, such as `1. "
        ">Dp Ra 2. >`, and its next token is the move."
    )
    limits = (
        "It sees only the moves: not captures, komi or the score. Its raw output can be illegal; "
        "`load_player` and `LegalMovesLogitsProcessor` remove such moves. It imitates its "
        "training games, so it is weakest in positions unlike them, and it reads no ladders or "
        "long fights."
    )

    def model_class(self) -> "type[PreTrainedModel]":
        from goformer.models.goformer import GoFormerForCausalLM

        return GoFormerForCausalLM

    def auto_class(self) -> Any:
        from transformers import AutoModelForCausalLM

        return AutoModelForCausalLM

    def register_classes(self) -> None:
        from transformers import (
            AutoModel,
            AutoModelForSequenceClassification,
            AutoModelForTokenClassification,
        )

        from goformer.models import goformer

        super().register_classes()
        for auto, head in (
            (AutoModel, goformer.GoFormerModel),
            (AutoModelForSequenceClassification, goformer.GoFormerForSequenceClassification),
            (AutoModelForTokenClassification, goformer.GoFormerForTokenClassification),
        ):
            auto.register(goformer.GoFormerConfig, head, exist_ok=True)

    def check_config(self, model: str, config: Mapping[str, Any]) -> None:
        model_type = config.get("model_type")
        if model_type != self.name and config.get("vocab_size") != len(TOKENS):
            raise ModelError(
                f"{model} is a {model_type} model without the Go vocabulary, "
                "and no kind of that name is registered"
            )

    def processor(self, model: Any) -> Any:
        from goformer.models.goformer.conditioning import tokenizer_for

        return tokenizer_for(model.config)

    def policy(self, model: Any, **options: Any) -> "Policy":
        from goformer.models.goformer.policy import policy_of

        return policy_of(model, **options)

    def pipeline_class(self, model: Any) -> Any:
        from goformer.models.goformer.pipeline import GoFormerPipeline

        # With a pipeline of its own, a stock model would ask for trust even beside the package.
        return GoFormerPipeline if type(model) is self.model_class() else None

    def onnx_meanings(self) -> Mapping[str, str]:
        return {
            "input_ids": "[batch, tokens]: a game as PGN, by each token's place in the vocabulary. "
            "<s> comes first, and > goes before each move of the side that is to win.",
            "attention_mask": "[batch, tokens]: 0 for padding, which goes on the left.",
            "logits": "A language model's are [batch, tokens, vocabulary], for each next token. "
            "Illegal moves are not removed. A classifier's are for its labels.",
            "vocabulary": " ".join(TOKENS),
        }

    def write_onnx(self, path: Path, output: Path) -> None:
        from goformer.models.goformer.exporting import write_onnx
        from goformer.models.loading import load_model

        write_onnx(load_model(path), output)

    def recipe(self) -> "type[Recipe]":
        from goformer.models.goformer.recipe import GoFormerRecipe

        return GoFormerRecipe


KIND = GoFormerKind()
