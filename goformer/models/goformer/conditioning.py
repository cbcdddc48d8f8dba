"""A token after `<s>` that says how to play: a rank, as `<5k>`, or a value, as `<server=kgs>`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import torch
from transformers import AddedToken

from goformer._support.files import read_json
from goformer.errors import ModelError
from goformer.records import Game
from goformer.records.fields import rank_strength, read_rank
from goformer.rules import Color
from goformer.tokenizer import GoTokenizer
from goformer.tokenizer.vocabulary import TOKENS

RANK = "rank"
_MOST_VALUES, _SHOWN = 1000, 30
_NEVER = -30.0  # the logit of a token that is read and not written


def token_of(condition: str, value: Any) -> str | None:
    """`None` if the value is missing, or is no rank."""
    if value is None or value != value:
        return None
    if condition == RANK:
        rank = read_rank(str(value))
        return None if rank_strength(rank) is None else f"<{rank}>"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f"<{condition}={text.removesuffix('.0') if isinstance(value, float) else text}>"


def rank_token(game: Game, side: Color) -> str | None:
    return token_of(RANK, game.black_rank if side == Color.BLACK else game.white_rank)


def added_ids(config: Any) -> dict[str, int]:
    """The tokens beyond Go's: those in the config, or else in the checkpoint's tokenizer."""
    if tokens := getattr(config, "added_tokens", None):
        return {token: number for number, token in enumerate(tokens, len(TOKENS))}
    file = Path(config.name_or_path, "tokenizer.json")
    if config.vocab_size == len(TOKENS) or not config.name_or_path or not file.exists():
        return {}
    found = {each["content"]: each["id"] for each in read_json(file)["added_tokens"]}
    return {token: n for token, n in found.items() if len(TOKENS) <= n < config.vocab_size}


def tokenizer_for(config: Any) -> GoTokenizer:
    tokenizer = GoTokenizer()
    # Normalized, `<komi=6.5>` would lose its `6.` as a move number.
    tokenizer.add_tokens([AddedToken(token, normalized=False) for token in added_ids(config)])
    return tokenizer


def add_condition(model: Any, condition: str, values: Iterable[Any]) -> None:
    """Give `model` a token for each value. New ones start silent, so it plays as it did."""
    if model.config.model_type != "goformer":
        raise ModelError(f"a {model.config.model_type} model takes no condition; a GoFormer does")
    tokens = {token for value in values if (token := token_of(condition, value))}
    if not 0 < len(tokens) <= _MOST_VALUES:
        raise ModelError(
            f"the games have {len(tokens):,} values of {condition}; "
            f"a condition needs from 1 to {_MOST_VALUES:,}"
        )
    known, old = list(added_ids(model.config)), model.config.vocab_size
    if len(TOKENS) + len(known) != old:
        raise ModelError("the model has added tokens, but no tokenizer that names them")
    new = sorted(tokens - {*known}, key=lambda token: (rank_strength(token[1:-1]) or 0, token))
    model.config.condition, model.config.added_tokens = condition, known + new
    model.resize_token_embeddings(old + len(new), mean_resizing=False)
    with torch.no_grad():
        model.get_input_embeddings().weight[old:] = 0
        model.get_output_embeddings().weight[old:] = 0
        model.get_output_embeddings().bias[old:] = _NEVER


def asked_id(ids: Mapping[str, int], condition: str | None, value: Any) -> int:
    """The token for a player's option, or an error that lists what the model has learned."""
    if not condition:
        raise ModelError("the model has learned no condition: train it with --condition COLUMN")
    if (token := token_of(condition, value)) and token in ids:
        return ids[token]
    if condition == RANK and not token:
        raise ModelError(f"{value!r} is not a rank such as 4k, 2d or 9p")
    values = (each[1:-1].removeprefix(f"{condition}=") for each in ids)
    known = [each for each in values if token_of(condition, each) in ids]
    if not known:
        raise ModelError(
            f"the model has learned no {condition}: train it with --condition {condition}"
        )
    listed = ", ".join(known[:_SHOWN]) + ", ..." * (len(known) > _SHOWN)
    raise ModelError(f"the model has not learned the {condition} {value}, only {listed}")
