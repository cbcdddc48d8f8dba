"""GoFormer: a GPT-style decoder with the board's geometry built in. Its input is token ids alone.

- A move's embedding adds which points near it were played, by whom and how lately, and its
  offsets from the moves before it.
- The blocks are pre-norm. Each has a feed-forward layer with a squared ReLU, and a memory of the
  board. The last ones also have attention, with rotary positions that count moves.
- The head adds, to each point's logit, what the last memory holds there, and predicted scores for
  its offsets from the last moves and for having been played before. It then takes a second look
  around its best candidates, or a look at the whole board.
- `>` is a feature of the move after it. It needs no pass through the blocks, which saves a third
  of the work in training.
"""

from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import DynamicCache, GenerationMixin, PreTrainedModel
from transformers import initialization as init
from transformers.cache_utils import Cache, DynamicLayer
from transformers.loss.loss_utils import ForSequenceClassificationLoss, ForTokenClassification
from transformers.modeling_outputs import (
    BaseModelOutputWithPast,
    CausalLMOutputWithPast,
    SequenceClassifierOutput,
    TokenClassifierOutput,
)
from transformers.utils import can_return_tuple
from transformers.utils.deprecation import deprecate_kwarg

from .board_head import GoFormerBoardHead, Study
from .configuration_goformer import GoFormerConfig
from .fused_head import with_whole_head
from .geometry import MARK, PAD, START, number_steps, read_history
from .head import GoFormerHead
from .layers import GoFormerBlock, GoFormerEmbedding
from .reading import Reading, spread


@dataclass
class GoFormerModelOutput(BaseModelOutputWithPast):
    """`memories` has `[batch, tokens, memory_size, size, size]` for each layer but the last."""

    memories: tuple[Tensor, ...] | None = None


@dataclass
class GoFormerCausalLMOutput(CausalLMOutputWithPast):
    """`memories` has `[batch, tokens, memory_size, size, size]` for each layer.

    The rest come with `output_judgement=True`, and are for the side to move after each token.
    Its win rate is `sigmoid(certainty * (lead + komi))`, where Black's komi is negative.
    """

    memories: tuple[Tensor, ...] | None = None
    lead: Tensor | None = None  # [batch, tokens], in points of area, before komi
    certainty: Tensor | None = None  # [batch, tokens]
    ownership: Tensor | None = None  # [batch, tokens, size, size], from +1 (own) to -1


class GoFormerPreTrainedModel(PreTrainedModel):
    """The embedding and the blocks. Each head adds to them, so all share their weights' names."""

    config: GoFormerConfig
    config_class = GoFormerConfig
    base_model_prefix = "goformer"
    accepts_loss_kwargs = False
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    _no_split_modules = ["GoFormerBlock"]  # noqa: RUF012

    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__(config)
        if config.hidden_size % (2 * config.num_attention_heads):
            raise ValueError("hidden_size must be a multiple of twice num_attention_heads")
        self.embedding = GoFormerEmbedding(config)
        self.blocks = nn.ModuleList(
            GoFormerBlock(config, number) for number in range(config.num_hidden_layers)
        )
        self.norm = nn.LayerNorm(config.hidden_size)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            init.normal_(module.weight, std=0.5 * module.in_features**-0.5)
        elif isinstance(module, nn.Conv2d):
            init.normal_(module.weight, std=module.weight[0].numel() ** -0.5)
        elif isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=0.05)
        elif isinstance(module, nn.LayerNorm):
            init.ones_(module.weight)
        if isinstance(bias := getattr(module, "bias", None), Tensor):
            init.zeros_(bias)

    def get_input_embeddings(self) -> nn.Module:
        return self.embedding.token

    def set_input_embeddings(self, value: Any) -> None:
        self.embedding.token = value

    def save_pretrained(self, *args: Any, **kwargs: Any) -> Any:
        if type(self).__module__ == __name__:  # this file is saved too, with every head in it
            self.config.auto_map = {
                auto: f"modeling_goformer.{head.__name__}" for auto, head in _HEADS.items()
            }
        return super().save_pretrained(*args, **kwargs)

    def _read(
        self,
        input_ids: Tensor | None,
        attention_mask: Tensor | None,
        inputs_embeds: Tensor | None,
        cache: Cache | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        output_memories: bool | None = None,
    ) -> Reading:
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        if output_attentions is None:
            output_attentions = self.config.output_attentions
        if input_ids is None:
            input_ids = self._tokens_of(inputs_embeds)
        new = input_ids.shape[1]
        if cache is not None:
            input_ids = self._remember(input_ids, cache)
        real: Any = input_ids != self.config.pad_token_id
        if attention_mask is not None:
            real = real & attention_mask.bool()
        opens, steps = number_steps(input_ids, real)

        embedded = None
        if inputs_embeds is not None or self.config.vocab_size > PAD + 1:
            embedded = self._embed(input_ids, inputs_embeds, real)[:, -new:]
        is_plain = cache is None and embedded is None and not output_attentions
        if is_plain and not torch.compiler.is_exporting():  # one query for each step
            at = torch.arange(int(steps.max()) + 1, device=steps.device).expand(len(steps), -1)
            is_new, visible, queries = torch.ones_like(at, dtype=torch.bool), None, steps
        else:  # one for each token, as `generate` expects of a cache; a `>` repeats its step
            at, is_new, queries = steps[:, -new:], opens[:, -new:], None
            visible = (opens[:, None, :] & (steps[:, None, :] <= at[..., None]))[:, None]
        device, dtype = steps.device.type, self.norm.weight.dtype
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else dtype
        history = read_history(input_ids, opens, steps, at, is_new, dtype)

        attentions: list[Tensor] | None = [] if output_attentions else None
        memories: list[Tensor] | None = [] if output_memories else None
        states = [self.embedding(history, embedded)]
        for block in self.blocks:
            options = {"cache": cache, "attentions": attentions, "memories": memories}
            states.append(block(states[-1], history, visible, **options))
        last, kept = self.norm(states[-1]), states if output_hidden_states else None
        return Reading(history, queries, opens[:, -new:], last, kept, attentions, memories)

    def _cache(self, cache: Cache | None, use_cache: bool | None, has_labels: bool) -> Cache | None:
        if use_cache is None:
            is_for_play = not (has_labels or self.training or torch.compiler.is_exporting())
            use_cache = self.config.use_cache and is_for_play
        return DynamicCache() if use_cache and cache is None else cache

    def _remember(self, input_ids: Tensor, cache: Cache) -> Tensor:
        """All the tokens so far. They and the memories lie in layers of the cache, so that beam
        search reorders them, and `crop` cuts them, with the keys and values."""
        while len(cache.layers) <= 2 * len(self.blocks):
            cache.layers.append(DynamicLayer())
        column = input_ids[:, None, :, None]
        return cache.update(column, column, 0)[0][:, 0, :, 0]

    @torch.no_grad()
    def _tokens_of(self, inputs_embeds: Tensor | None) -> Tensor:
        """The geometry needs to know the moves, so each vector must be near some token's."""
        if inputs_embeds is None:
            raise ValueError("GoFormer needs input_ids or inputs_embeds")
        ids = torch.arange(self.config.vocab_size, device=inputs_embeds.device)
        table = self.embedding.token(ids).float()
        distances, nearest = torch.cdist(inputs_embeds.float(), table[None]).min(-1)
        if (distances > table.norm(dim=1)[nearest] / 2 + 1e-3).any():
            raise ValueError(
                "some of inputs_embeds are no token's embedding: give input_ids too, so that "
                "GoFormer knows where on the board each move is"
            )
        return nearest

    def _embed(self, input_ids: Tensor, inputs_embeds: Tensor | None, real: Tensor) -> Tensor:
        """For each token, the vector of its step's move plus those of the added tokens so far."""
        vectors, (opens, steps) = self.embedding.token(input_ids), number_steps(input_ids, real)
        if inputs_embeds is not None:
            vectors = torch.cat([vectors[:, : -inputs_embeds.shape[1]], inputs_embeds], dim=1)
        places = torch.arange(opens.shape[1], device=opens.device)
        openers = torch.zeros_like(steps).scatter_add(1, steps, places * opens).gather(1, steps)
        is_added = real & ~opens & (input_ids > PAD)
        moves = vectors.gather(1, openers[..., None].expand_as(vectors))
        return moves + (vectors * is_added[..., None]).cumsum(1)


class GoFormerModel(GoFormerPreTrainedModel):
    """GoFormer without a head. It loads any GoFormer checkpoint.

    >>> from goformer import GoTokenizer, checkpoint
    >>> model = GoFormerModel.from_pretrained(checkpoint("goformer-19"))
    >>> model(**GoTokenizer()("1. Dp Ra", return_tensors="pt")).last_hidden_state.shape
    torch.Size([1, 3, 128])
    """

    _keys_to_ignore_on_load_unexpected = [r"^(head|board_head|score|classifier)\."]  # noqa: RUF012

    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__(config)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        cache: Cache | None = None,
        inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        output_memories: bool | None = None,
        **kwargs: Any,
    ) -> GoFormerModelOutput:
        cache = self._cache(cache, use_cache, has_labels=False)
        wanted = output_hidden_states, output_attentions, output_memories
        read = self._read(input_ids, attention_mask, inputs_embeds, cache, *wanted)
        return GoFormerModelOutput(
            read.by_token(read.last), cache, **read.asked_for(self.config.board_size)
        )


class GoFormerForCausalLM(GoFormerPreTrainedModel, GenerationMixin):
    """Predicts the next token of a game's PGN.

    >>> from goformer import GoTokenizer, checkpoint
    >>> model = GoFormerForCausalLM.from_pretrained(checkpoint("goformer-19"))
    >>> model(**GoTokenizer()("1. >Dp Ra 2. >", return_tensors="pt")).logits.shape
    torch.Size([1, 5, 366])
    """

    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__(config)
        if config.judges and not config.num_board_blocks:
            raise ValueError("a GoFormer judges only with num_board_blocks of 1 or more")
        self.head = GoFormerHead(config)
        self.board_head = GoFormerBoardHead(config) if config.num_board_blocks else None
        self.post_init()
        self.anchor, self._learns_to_judge = None, config.judges
        if config.judges:
            with suppress(ImportError):  # by name: a saved copy of this code needs no goformer
                was_saved = bool(config.architectures)  # a new model has no judgement to keep
                self.anchor = import_module("goformer.models.common.anchor").Anchor(was_saved)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, with_whole_head(value) if name == "forward" else value)

    def get_output_embeddings(self) -> nn.Module:
        return self.head.token_out

    def set_output_embeddings(self, new_embeddings: Any) -> None:
        self.head.token_out = new_embeddings

    @deprecate_kwarg("past_key_values", "6.0.0", new_name="cache")
    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        cache: Cache | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        output_hidden_states: bool | None = None,
        teacher_probabilities: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_attentions: bool | None = None,
        output_memories: bool | None = None,
        studied: Tensor | None = None,
        true_liberties: Tensor | None = None,
        teacher_ownership: Tensor | None = None,
        teacher_verdicts: Tensor | None = None,
        output_judgement: bool = False,
        logits_to_keep: int = 0,
        **kwargs: Any,
    ) -> GoFormerCausalLMOutput:
        """`labels` are shifted here, as in every causal model. -100 counts in no loss, and nor do
        `>` and `<s>`, which the model reads but never predicts.

        `teacher_probabilities`, of `[batch, tokens, vocabulary]`, take their place if given.

        A board head costs the most, so it can be kept to the `studied` tokens, a mask of
        `[batch, tokens]`, or to the last `logits_to_keep`. The others keep the first look's logits,
        and are judged as 0. `GoFormerCollator(positions_per_game=...)` makes that mask, and the
        three targets that follow it.
        """
        if output_judgement and not self.config.judges:
            raise ValueError("this GoFormer has not learned to judge")
        cache = self._cache(cache, use_cache, has_labels=labels is not None)
        wanted = output_hidden_states, output_attentions, output_memories or bool(self.board_head)
        read = self._read(input_ids, attention_mask, inputs_embeds, cache, *wanted)
        first_look = self.head(read.last, read.history, cache, read.memories)
        logits, loss, study = read.by_token(first_look), None, None
        judged: dict[str, Any] = {}
        if self.board_head:
            if logits_to_keep and studied is None:
                studied = torch.zeros_like(read.opens)
                studied[:, -logits_to_keep:] = True
            study = Study(*read.studied(self.board_head, first_look, studied))
            logits = logits + spread(study.corrections, studied, logits).to(logits.dtype)
            read.memories = read.memories if output_memories else None
            if output_judgement:
                found = {"lead": study.lead, "certainty": study.certainty}
                found["ownership"] = study.owners.tanh()
                judged = {name: spread(rows, studied, logits) for name, rows in found.items()}
        if teacher_probabilities is not None:
            targets: Any = teacher_probabilities[:, 1:]
            nats = -logits[:, :-1].float().log_softmax(-1)[..., : targets.shape[-1]]
            loss = (targets * nats).sum() / targets.sum().clamp(min=1)
        elif labels is not None:
            targets = functional.pad(labels[:, 1:], (0, 1), value=-100).flatten()
            targets = targets.masked_fill((targets == MARK) | (targets == START), -100)
            total = functional.cross_entropy(logits.flatten(0, 1).float(), targets, reduction="sum")
            loss = total / (targets >= 0).sum().clamp(min=1)
        if loss is not None and study and true_liberties is not None:
            loss = loss + study.board_loss(true_liberties[studied])
        if loss is not None and study and self._learns_to_judge:
            targets = [None] * 3
            if teacher_verdicts is not None and teacher_ownership is not None:
                verdicts, ownership = teacher_verdicts[studied], teacher_ownership[studied]
                loss = loss + study.judging_loss(ownership, verdicts)
                targets = verdicts[:, 0], verdicts[:, 1], ownership
            if self.anchor:
                inputs = input_ids, attention_mask, inputs_embeds, studied
                loss = loss + self.anchor.loss(
                    self, study.judged(), targets, lambda start: start._study(*inputs).judged()
                )
            elif self.training and teacher_verdicts is None:  # nothing keeps its judgement true
                self.config.judges = False
        output = GoFormerCausalLMOutput(
            loss, logits, cache, **read.asked_for(self.config.board_size), **judged
        )
        # As a field, this would change the output's tuple.
        output.last_hidden_state = read.by_token(read.last)
        return output

    def _study(
        self, ids: Tensor | None, mask: Tensor | None, embeds: Tensor | None, studied: Tensor | None
    ) -> Study:
        assert self.board_head
        read = self._read(ids, mask, embeds, output_memories=True)
        first_look = self.head(read.last, read.history, None, read.memories)
        return Study(*read.studied(self.board_head, first_look, studied))


class GoFormerForSequenceClassification(GoFormerPreTrainedModel):
    """One label for a game, from the mean of its moves' last hidden states.

    `GoFormerCollator(target=...)` makes its batches. With `num_labels=1` it is a regression.
    """

    _keys_to_ignore_on_load_unexpected = [r"^(board_)?head\."]  # noqa: RUF012

    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__(config)
        self.score = nn.Linear(config.hidden_size, config.num_labels)  # type: ignore[arg-type]
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        **kwargs: Any,
    ) -> SequenceClassifierOutput:
        wanted = output_hidden_states, output_attentions
        read = self._read(input_ids, attention_mask, inputs_embeds, None, *wanted)
        shares = read.opens / read.opens.sum(1, keepdim=True).clamp(min=1)
        mean = (read.by_token(read.last) * shares[..., None]).sum(1)
        logits, loss = self.score(mean.to(read.last.dtype)), None
        if labels is not None:
            if labels.shape[1:].numel() not in (1, self.config.num_labels):
                raise ValueError("labels must be one to a game: use GoFormerCollator(target=...)")
            labels = labels.float() if self.config.num_labels == 1 else labels
            loss = ForSequenceClassificationLoss(labels, logits.float(), self.config)
        return SequenceClassifierOutput(loss, logits, **read.asked_for(self.config.board_size))


class GoFormerForTokenClassification(GoFormerPreTrainedModel):
    """One label for each move, from that move and those before it. `labels` are not shifted.

    `GoFormerCollator(target=...)` makes its batches.
    """

    _keys_to_ignore_on_load_unexpected = [r"^(board_)?head\."]  # noqa: RUF012

    def __init__(self, config: GoFormerConfig) -> None:
        super().__init__(config)
        self.classifier = nn.Linear(config.hidden_size, config.num_labels)  # type: ignore[arg-type]
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        output_hidden_states: bool | None = None,
        output_attentions: bool | None = None,
        **kwargs: Any,
    ) -> TokenClassifierOutput:
        wanted = output_hidden_states, output_attentions
        read = self._read(input_ids, attention_mask, inputs_embeds, None, *wanted)
        logits, loss = read.by_token(self.classifier(read.last)), None
        if labels is not None:
            loss = ForTokenClassification(logits, labels.contiguous(), self.config)
        return TokenClassifierOutput(loss, logits, **read.asked_for(self.config.board_size))


_HEADS: dict[str, type[GoFormerPreTrainedModel]] = {
    "AutoModel": GoFormerModel,
    "AutoModelForCausalLM": GoFormerForCausalLM,
    "AutoModelForSequenceClassification": GoFormerForSequenceClassification,
    "AutoModelForTokenClassification": GoFormerForTokenClassification,
}

# Saved checkpoints then carry this code, and load where the package is not installed.
GoFormerConfig.register_for_auto_class()
GoFormerModel.register_for_auto_class("AutoModel")
GoFormerForCausalLM.register_for_auto_class("AutoModelForCausalLM")
GoFormerForSequenceClassification.register_for_auto_class("AutoModelForSequenceClassification")
GoFormerForTokenClassification.register_for_auto_class("AutoModelForTokenClassification")
