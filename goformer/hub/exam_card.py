"""Writing an exam's results into a model's card."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard

from goformer._support.files import StrPath, write_text
from goformer.errors import GoformerError, first_line
from goformer.evaluation.examining import Exam
from goformer.hub.markdown import plain


def read_card(card: StrPath) -> tuple[Path, Any]:
    """`card` is a `README.md`, or its folder."""
    file = Path(card, "README.md") if Path(card).is_dir() else Path(card)
    try:
        return file, ModelCard(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise GoformerError(f"{file}: there is no such card") from None
    except Exception as error:  # YAML's and the Hub's errors share no narrower base
        raise GoformerError(f"{file} is damaged: {first_line(error)}") from None


def add_to_card(card: StrPath, result: Exam, problems: str = "problems") -> None:
    """Results of the same player in the same exam are replaced. All else in the card stays.

    Args:
        problems: the name of the set of problems.
    """
    file, read = read_card(card)
    found, score = [], result.problems
    if result.elo_interval:
        games, (low, high) = sum(rung.games for rung in result.matches), result.elo_interval
        value = f"{result.elo:+.0f} ({low:+.0f} to {high:+.0f}) in {games} games"
        name = f"ladder {result.ladder} on {result.size}×{result.size}"
        found.append((name, "elo", "Elo", result.elo, value))
    if score.total:
        value = f"{score.solved} of {score.total} ({score.interval[0]:.0%}–{score.interval[1]:.0%})"
        found.append(
            (problems, "solved", "Problems solved", round(score.solved / score.total, 4), value)
        )
    text, results = read.text.rstrip(), list(read.data.eval_results or ())
    for name, metric, title, number, value in found:
        whose = f"{title}, by {result.player}"
        results = [r for r in results if (r.dataset_name, r.metric_name) != (name, whose)]
        results.append(
            EvalResult("other", "goformer-exam", name, metric, number, metric_name=whose)
        )
        text = _with_line(text, f"- {plain(whose)}, against {plain(name)}: ", value)
    read.data.eval_results, read.data.model_name = (
        results,
        read.data.model_name or file.resolve().parent.name,
    )
    write_text(file, f"---\n{read.data.to_yaml()}\n---\n{text}\n")


def _with_line(text: str, start: str, value: str) -> str:
    if start in text:
        return re.sub(f"{re.escape(start)}.*", lambda _: start + value, text, count=1)
    heading = "## Exam\n\nBy `goformer exam`, with 95% intervals.\n\n"
    if heading not in text:
        return f"{text}\n\n{heading}{start}{value}"
    return text.replace(heading, f"{heading}{start}{value}\n", 1)
