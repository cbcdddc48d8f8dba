"""The card of a trained model."""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from huggingface_hub import EvalResult, ModelCardData

from goformer._support.hub import parse_hub_id
from goformer._support.naming import shared_name
from goformer.bundled import FORMAT_VERSION, bundled_name, card_of
from goformer.data.loading import card_metadata
from goformer.hub.markdown import document, fenced, plain, table
from goformer.models.adapters import adapter_base, is_adapter
from goformer.models.locating import locate
from goformer.models.registry import kind_of_type
from goformer.rules import to_vertex

if TYPE_CHECKING:
    from transformers import PreTrainedModel

METRIC_NAMES = {
    "top1": "Top-1 accuracy, illegal moves removed",
    "top5": "Top-5 accuracy",
    "nats_per_move": "Nats a move",
    "legal_share": "Share of unmasked top moves that are legal",
    "top1_replayed": "Top-1 accuracy on points played before",
}
_UNJUDGING = (
    "This model does not judge: it has learned no win rate, lead or ownership. "
    "Playouts judge for it."
)


def _opening(size: int) -> str:
    """A usual first move, for the example."""
    return to_vertex(size // 2 * (size + 1), size) if size < 19 else "Q16"


def inherited_credits(model: str | None) -> list[str]:
    """The credits for the data behind a model, which a model fine-tuned from it keeps."""
    if model is None:
        return []
    folder, kind = locate(model)
    if folder.is_file():
        return list(kind.attribution(folder).credits)
    if is_adapter(folder):
        return inherited_credits(adapter_base(folder))
    card = card_of(name) if (name := bundled_name(folder)) else folder / "README.md"
    return list(card_metadata(card).get("credits", ())) if card.is_file() else []


def model_card(
    model: "PreTrainedModel",
    name: str,
    command: str,
    dataset: str | None,
    credits: Sequence[str],
    metrics: Mapping[str, float],
    license: str = "unknown",
    results_text: Sequence[str] = ("No held-out games were scored.",),
) -> str:
    """`metrics` are those of `evaluate` on the test split of `dataset`.

    Without any, the paragraphs of `results_text` stand in their place.
    """
    model_type, size = model.config.model_type, getattr(model.config, "board_size", None)
    kind, credits = kind_of_type(model_type), list(dict.fromkeys(credits))
    hub_id = parse_hub_id(dataset) if dataset else None
    name, dataset = shared_name(name), dataset and shared_name(dataset)
    names = {**METRIC_NAMES, **kind.metric_names}
    results = {key: round(metrics[key], 4) for key in names if key in metrics}
    scores = [
        EvalResult(
            task_type=kind.task,
            dataset_type=hub_id[0] if hub_id else "goformer",
            dataset_name=str(dataset),
            dataset_split="test",
            metric_type=key,
            metric_name=names[key],
            metric_value=value,
        )
        for key, value in results.items()
    ]
    metadata = ModelCardData(
        library_name="transformers",
        license=license,
        pipeline_tag=kind.task,
        tags=["go", "baduk", "weiqi", "goformer", model_type],
        datasets=[hub_id[0]] if hub_id else None,
        model_name=name if scores else None,
        eval_results=scores or None,
        goformer={"format_version": FORMAT_VERSION, "credits": credits},
    )
    measured = list(results_text)
    if results:
        measured = [
            f"On {metrics['games']:,} games from the test split of {plain(dataset)}.",
            table(["Metric", "Value"], ((names[key], value) for key, value in results.items())),
        ]
    board = f"It is for the {size}×{size} board, and has" if size else "It has"
    is_untaught = getattr(model.config, "judges", None) is False
    quoted = json.dumps(name, ensure_ascii=False)  # also a Python string, in the usual quotes
    example = kind.example.format(name=quoted, size=size or 19, move=_opening(size or 19))
    return document(
        metadata.to_dict(),
        [
            f"# {plain(name)}",
            f"{kind.summary} {board} {model.num_parameters():,} parameters.",
            "## Use",
            fenced(example, "python"),
            "## Results",
            *measured,
            "## Training",
            fenced(command, "sh"),
            *map(plain, credits),
            "## Limits",
            _UNJUDGING if is_untaught else "",
            kind.limits,
        ],
    )
