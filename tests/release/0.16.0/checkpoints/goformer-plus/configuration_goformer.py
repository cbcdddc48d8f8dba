"""GoFormer's settings."""

from typing import Any

from transformers import PreTrainedConfig


class GoFormerConfig(PreTrainedConfig):
    """The defaults are those of the bundled `goformer-19`.

    Args:
        board_size: the size of the games that the model learns and plays.
        num_attention_layers: how many of the layers, counted from the last, have attention.
        memory_size: the numbers that each layer remembers about a point; 0 for no memory.
        memory_radius: how many lines around a move it writes and reads the memory.
        window_radius: how many lines around a move its embedding sees; 0 for none.
        num_offsets: how many earlier moves the embedding and the head measure offsets from.
        num_candidates: how many of the best moves the head takes a second look at; 0 for none.
        candidate_radius, candidate_size: that look's reach in lines, and its width.
        num_board_blocks: residual blocks in the head's look at the whole board; 0 for no such look.
        board_width, region_width: its channels, and those that touching points pool (0 for none).
        outlet_size: the channels of a 1×1 layer after the blocks. Above 0, that look is shaped like
            `darkforest-plus`, and can start from one.
        first_look_weight: how much of the logits before that look is kept beside its own.
        judges: whether that look learns a teacher's lead, win rate and ownership.
        condition: `rank`, or the column whose value the model reads as a token before the moves.
        added_tokens: the tokens that follow Go's own in the vocabulary, such as `<5k>`.
        max_position_embeddings: tokens in the longest training text. Longer texts work too.
        format_version: the checkpoint format.
    """

    model_type = "goformer"
    keys_to_ignore_at_inference = ["cache"]  # noqa: RUF012

    board_size: int = 19
    hidden_size: int = 128
    intermediate_size: int = 256
    num_hidden_layers: int = 4
    num_attention_layers: int = 1
    num_attention_heads: int = 2
    memory_size: int = 4
    memory_radius: int = 4
    window_radius: int = 4
    num_offsets: int = 3
    num_candidates: int = 16
    candidate_radius: int = 3
    candidate_size: int = 96
    num_board_blocks: int = 0
    board_width: int = 48
    region_width: int = 8
    outlet_size: int = 0
    first_look_weight: float = 1.0
    judges: bool = False
    condition: str | None = None
    added_tokens: list[str] | None = None
    max_position_embeddings: int = 1024
    use_cache: bool = True
    vocab_size: int = 366
    bos_token_id: int | None = 363
    eos_token_id: int | None = 364
    pad_token_id: int | None = 365
    format_version: int = 1

    def __post_init__(self, **kwargs: Any) -> None:
        # TRL expects one of every model that is not transformers' own, and bundled ones store none.
        super().__post_init__(**{"auto_map": {}} | kwargs)
