"""The playout policy as a model: a softmax over the sum of a shape weight and context weights."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers import initialization as init
from transformers.utils import ModelOutput, can_return_tuple

from goformer.features.prior import PRIOR_SIZE
from goformer.features.shapes import NUM_SHAPES
from goformer.models.patterns.configuration_patterns import PatternConfig
from goformer.models.patterns.policy import playout_policy_of
from goformer.search import FEATURES, PlayoutPolicy
from goformer.search.handwritten import handwritten_weights
from goformer.search.playouts import SELF_ATARI_FEATURES


@dataclass
class PatternOutput(ModelOutput):
    """`logits` is `[batch, points]`, and very low where playouts never play."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class PatternModel(PreTrainedModel):
    """One weight for each class of 3×3 shapes, and one for each of `goformer.search.FEATURES`.

    The search tree's prior, if there is one, is a second softmax with weights of its own.

    >>> from goformer import Board
    >>> PatternModel.handwritten().playout_policy().run(Board(9), playouts=10).leads.shape
    (10,)
    """

    config: PatternConfig
    config_class = PatternConfig
    main_input_name = "shapes"
    accepts_loss_kwargs = False

    def __init__(self, config: PatternConfig) -> None:
        super().__init__(config)
        self.shape_weights = nn.Parameter(torch.empty(NUM_SHAPES))
        self.context_weights = nn.Parameter(torch.empty(len(FEATURES)))
        self.prior_weights = nn.Parameter(torch.empty(PRIOR_SIZE)) if config.has_prior else None
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        for weights in module.parameters():
            init.zeros_(weights)

    def _learn_only(self, prior: bool) -> None:
        """Freeze the playouts, or else the prior. A prior is added if it is wanted."""
        if prior and self.prior_weights is None:
            self.prior_weights = nn.Parameter(self.shape_weights.new_zeros(PRIOR_SIZE))
            self.config.has_prior = True
        for weights in self.parameters():
            weights.requires_grad_((weights is self.prior_weights) == prior)

    @classmethod
    def uniform(cls) -> "PatternModel":
        """Every legal move that fills no eye is as likely as any other."""
        return cls(PatternConfig(use_context=False))

    @classmethod
    def handwritten(cls) -> "PatternModel":
        """Shapes and priorities in the manner of MoGo."""
        model = cls(PatternConfig())
        shapes, contexts = map(torch.tensor, handwritten_weights())
        model.load_state_dict({"shape_weights": shapes, "context_weights": contexts})
        return model

    def playout_policy(self) -> PlayoutPolicy:
        """A compiled copy of the present weights."""
        weights = {name: each.float().cpu().numpy() for name, each in self.state_dict().items()}
        return playout_policy_of(weights, self.config.to_dict())

    @can_return_tuple
    def forward(
        self,
        shapes: Tensor | None = None,
        contexts: Tensor | None = None,
        labels: Tensor | None = None,
        sampled_loss: Tensor | None = None,
        sampled_gradient: Tensor | None = None,
        prior_features: Tensor | None = None,
        teacher: Tensor | None = None,
        **kwargs: Any,
    ) -> PatternOutput:
        """`shapes` and `contexts` are `[batch, points]`, as `PatternCollator` makes them.

        Learning from playouts passes `sampled_loss` (`[batch]`) and `sampled_gradient`
        (`[batch, weights]`) in their place, and gets a loss with that value and that gradient.
        The prior takes `prior_features` (`[batch, points, features]`) and the probabilities of a
        `teacher` (`[batch, points]`).
        """
        if prior_features is not None:
            return self._rank(prior_features, teacher)
        if sampled_loss is not None and sampled_gradient is not None:
            linear = sampled_gradient @ torch.cat([self.shape_weights, self.context_weights])
            return PatternOutput(loss=(sampled_loss + linear - linear.detach()).mean())
        if shapes is None or contexts is None:
            raise ValueError("PatternModel needs shapes and contexts")
        weights = self.context_weights * self.config.use_context
        # Playouts cannot favour a self-atari. The gradient passes, so a weight can come back.
        excess = torch.zeros_like(weights)
        excess[SELF_ATARI_FEATURES] = weights.detach()[SELF_ATARI_FEATURES].relu()
        combinations, which = contexts.unique(return_inverse=True)
        bits = combinations[:, None] >> torch.arange(len(FEATURES), device=contexts.device) & 1
        by_combination = bits.to(weights.dtype) @ (weights - excess)
        logits = self.shape_weights.gather(0, shapes.clamp(min=0).flatten())
        logits = (logits + by_combination.gather(0, which.flatten())).view_as(shapes)
        logits = logits.masked_fill(shapes < 0, -1e4)
        if labels is None:
            return PatternOutput(logits=logits)
        total = nn.functional.cross_entropy(logits, labels, reduction="sum")
        return PatternOutput(loss=total / (labels >= 0).sum().clamp(min=1), logits=logits)

    def _rank(self, features: Tensor, teacher: Tensor | None) -> PatternOutput:
        if self.prior_weights is None:
            raise ValueError("this PatternModel has no prior")
        is_move = features[..., 0] > 0
        places = features[is_move].long()
        weights = self.prior_weights.gather(0, places.flatten()).view_as(places)
        sums = (weights * (places > 0)).sum(-1)
        logits = sums.new_full(is_move.shape, -1e4).masked_scatter(is_move, sums)
        if teacher is None:
            return PatternOutput(logits=logits)
        total = nn.functional.cross_entropy(logits, teacher, reduction="sum")
        return PatternOutput(loss=total / teacher.sum().clamp(min=1), logits=logits)
