"""A run's progress: a picture, a card, and the loggers of `report_to`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from transformers import TrainerControl, TrainerState, TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from goformer._support.files import replacing
from goformer.errors import GoformerError, first_line
from goformer.hub.model_card import model_card
from goformer.improving.rounds import CURVE, Round
from goformer.models.loading import load_model


def draw_curve(rounds: Sequence[Round], path: Path) -> None:
    figure = Figure((8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, name in (left, "round"), (right, "core_hours"):
        at = [0, *(getattr(each, name) for each in rounds)]
        axes.step(at, [0, *(each.best_elo for each in rounds)], where="post", label="The best")
        axes.plot(at[1:], [each.elo for each in rounds], ".", color="#555", label="Each round's")
        axes.set_xlabel(name.replace("_", "-").capitalize())
        axes.grid(alpha=0.3)
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    left.set_ylabel("Elo above the start")
    left.legend(loc="lower right", frameon=False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)


def card(model: Path, name: str, command: str, credits: Sequence[str], last: Round) -> str:
    results = (
        f"After {last.round} rounds and {last.core_hours:.2f} core-hours, it is "
        f"{last.best_elo:.0f} Elo above the network that the run started from. Each step is one "
        "match against the best so far, and lucky matches are kept, so the sum runs high."
    )
    picture = f"![Elo against rounds and core-hours]({CURVE})"
    return model_card(
        load_model(model), name, command, None, credits, {}, results_text=[results, picture]
    )


class Loggers:
    """Trainer's own integrations, with a round for a step."""

    def __init__(self, report_to: Sequence[str], folder: Path) -> None:
        try:
            self._callbacks = [make() for make in get_reporting_integration_callbacks([*report_to])]
        except (ValueError, RuntimeError, ImportError) as error:
            raise GoformerError(first_line(error)) from None
        self._folder, self._state = folder, TrainerState()

    @contextmanager
    def running(self, model: Path) -> Iterator[None]:
        if self._callbacks:
            self._arguments = TrainingArguments(str(self._folder), use_cpu=True, report_to="none")
            self._model = load_model(model)
        self._tell("on_train_begin")
        try:
            yield
        finally:
            self._tell("on_train_end")

    def log(self, finished: Round) -> None:
        self._state.global_step = finished.round
        logs = {name: float(v) for name, v in asdict(finished).items() if not isinstance(v, str)}
        self._tell("on_log", logs=logs)

    def _tell(self, event: str, **details: Any) -> None:
        for callback in self._callbacks:
            given = self._arguments, self._state, TrainerControl()
            getattr(callback, event)(*given, model=self._model, **details)
