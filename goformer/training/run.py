"""A training run from its options to a saved model, as all recipes share it."""

import math
import sys
import time
from contextlib import nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel, TrainingArguments, set_seed

from goformer._support.commands import command_line
from goformer._support.files import StrPath, read_json, write_text
from goformer._support.jobs import CONTENTS
from goformer.data.identity import games_identity
from goformer.errors import GoformerError, first_line
from goformer.evaluation import evaluate
from goformer.hub.model_card import inherited_credits, model_card
from goformer.hub.sharing import create_repository, push
from goformer.models.common.column_reader import ColumnReader
from goformer.models.identity import model_identity
from goformer.models.loading import load_model, register_models
from goformer.models.recipe import Recipe
from goformer.models.registry import get_kind
from goformer.training import output
from goformer.training.settings import check_model, read_settings, recipe_class
from goformer.training.splits import InMemory, TrainingData, in_memory_options
from goformer.training.stopping import UnfinishedRun, file_errors
from goformer.training.trainer import RecipeTrainer

# Settings that may change between a run and its resumption.
_INCIDENTAL = ("overwrite", "max_eval_games", "max_minutes")
# A judge is held only in the positions that it trains on. Small steps keep it true in the others.
_WITHOUT_LABELS = 0.25


def train(
    recipe: str, dataset: StrPath | InMemory | None, output_dir: StrPath, **options: Any
) -> dict[str, float]:
    """Train a model, save it with its card, and return its metrics on held-out games.

    An interrupted run goes on from its last checkpoint when it is repeated.

    Args:
        recipe: the kind of model, such as `goformer`.
        dataset: a folder, a Hub id, a `DatasetDict`, or a `Dataset`, all of which is learned.
        options: the recipe's own, such as `init_from`, and any of `TrainingArguments`.

    Raises:
        UnfinishedRun: when `max_minutes` are up.
    """
    began = time.monotonic()
    splits = dataset if isinstance(dataset, InMemory) else None
    given = {"dataset": dataset, "output_dir": output_dir} | options
    given |= {} if splits is None else in_memory_options(splits)
    given = {name: str(v) if isinstance(v, Path) else v for name, v in given.items()}
    chosen, arguments = read_settings(recipe_class(recipe), given)
    folder, is_main = Path(str(arguments.output_dir)), arguments.process_index == 0
    hub: dict[str, Any] = {"token": arguments.hub_token, "private": arguments.hub_private_repo}
    repo_id = arguments.hub_model_id or folder.resolve().name if given.get("push_to_hub") else None

    register_models()
    set_seed(arguments.seed)
    with arguments.main_process_first(desc="reading the dataset"):
        data = TrainingData(chosen, splits) if chosen.needs_data else None
        commonest = data.commonest_size() if data else 19
        model = _first_model(chosen, commonest)
        size = chosen.board_size(model, commonest)
        trainer = _trainer(chosen, arguments, model, data, size, given, began) if data else None
    if trainer:
        _check_overrides(chosen, trainer)
        _check_best_metric(trainer)
    if repo_id and is_main:
        # A missing token or a public repository should show before the run, not after.
        repo_id = create_repository(repo_id, **hub)

    job = {name: value for name, value in asdict(chosen).items() if name not in _INCIDENTAL}
    job["recipe"] = recipe
    if is_main:
        job[CONTENTS] = _contents(chosen, is_stored=data is not None and splits is None)
    start = arguments.resume_from_checkpoint
    start = start if isinstance(start, str) else None  # `True` asks for the default
    starts = chosen.starting_models.values()
    claim = output.claimed_run(folder, job, chosen.overwrite, starts=starts, inputs=[start])
    metrics: dict[str, float] = {}
    credits = [credit for each in starts for credit in inherited_credits(each)]
    credits += data.metadata.get("credits", []) if data else []
    name, command = repo_id or str(output_dir), _command(recipe, given, arguments)
    card = partial(model_card, model, name, command, chosen.dataset, credits)
    with claim if is_main else nullcontext():
        staging = output.staging_folder(folder)
        if trainer:
            trainer.card = partial(card, {})
            _fit(chosen, trainer, folder, start)
        with file_errors(folder, "cannot be written"):
            if trainer:
                trainer.save_model(str(staging))
            elif is_main:
                model.save_pretrained(staging)
        if is_main:
            rows, needed = data.held_out("test", size) if data else [], get_kind(recipe).scored_on
            if games := [row for row in rows if row.get(needed)]:
                saved, shown = load_model(staging), not arguments.disable_tqdm
                metrics = evaluate(saved, games, player=chosen.player, progress=shown)
            write_text(staging / "README.md", card(metrics))
            output.publish(folder)
    if repo_id and is_main:
        push(folder, repo_id, revision=arguments.hub_revision, **hub)
    return metrics


def _contents(recipe: Recipe, is_stored: bool) -> dict[str, str]:
    """What must be the same when the run resumes. Games in memory have a digest for a name."""
    contents = {"the dataset": games_identity(str(recipe.dataset))} if is_stored else {}
    for option, model in recipe.starting_models.items():
        contents[f"the model of --{option}"] = model_identity(model)
    return contents


def _first_model(recipe: Recipe, board_size: int) -> PreTrainedModel:
    start = load_model(recipe.init_from, recipe.kind) if recipe.init_from else None
    try:
        if start is None:
            return recipe.new_model(board_size)
        return recipe.reshaped(start) if recipe.config_overrides else start
    except ValueError as error:
        raise GoformerError(first_line(error)) from None
    except (RuntimeError, ArithmeticError, LookupError) as error:
        if not recipe.config_overrides:
            raise
        raise _unusable(recipe, error) from None


def _check_overrides(recipe: Recipe, trainer: RecipeTrainer) -> None:
    """Some settings make a model that cannot take its own inputs."""
    if recipe.config_overrides:
        rows: Any = trainer.train_dataset
        batch = recipe.collator(trainer.model, augment=False)([next(iter(rows))])
        try:
            trainer.measure([batch])
        except (RuntimeError, LookupError) as error:
            raise _unusable(recipe, error) from None


def _unusable(recipe: Recipe, error: Exception) -> GoformerError:
    return GoformerError(
        f"--config_overrides {recipe.config_overrides} gives no usable model: {first_line(error)}"
    )


def _trainer(
    recipe: Recipe,
    arguments: TrainingArguments,
    model: PreTrainedModel,
    data: TrainingData,
    size: int | None,
    given: dict[str, Any],
    began: float,
) -> RecipeTrainer:
    check_model(model, arguments)
    rows, validation = data.train(size), data.held_out("validation", size)
    recipe.adapt(model, data.sample(size))
    is_held = getattr(model, "anchor", None) and model.anchor.holds  # type: ignore[union-attr]
    if is_held and "learning_rate" not in given and (recipe.player or not data.has_labels):
        arguments.learning_rate *= _WITHOUT_LABELS
    if isinstance(recipe, ColumnReader) and recipe.columns_to_read:
        recipe.take_values(model, data.values(recipe.columns_to_read, size))
    if not validation:
        _do_without_validation(arguments)
    batch = arguments.train_batch_size * arguments.world_size
    if not recipe.streaming and arguments.dataloader_drop_last and len(rows) < batch:
        raise GoformerError(f"dataloader_drop_last would drop all {len(rows)} games")
    if recipe.streaming and arguments.max_steps < 0 and recipe.takes_steps:
        games = data.stream_length(size) * arguments.num_train_epochs
        arguments.max_steps = math.ceil(games / (batch * arguments.gradient_accumulation_steps))
    elif recipe.streaming and arguments.max_steps < 0:
        rows = list(rows)  # all at once, so the length does not matter
    try:
        return RecipeTrainer(
            recipe,
            model,
            args=arguments,
            train_dataset=rows,
            eval_dataset=validation or None,
            uses_muon=recipe.uses_muon and "optim" not in given,
            deadline=None if recipe.max_minutes is None else began + 60 * recipe.max_minutes,
        )
    except (ValueError, RuntimeError, ImportError) as error:  # such as a logger that is missing
        raise GoformerError(first_line(error)) from None


def _do_without_validation(arguments: TrainingArguments) -> None:
    if arguments.lr_scheduler_type in ("reduce_lr_on_plateau", "greedy"):
        raise GoformerError("this lr_scheduler_type needs validation games")
    arguments.set_evaluate("no")
    arguments.load_best_model_at_end = arguments.eval_on_start = False
    arguments.metric_for_best_model = None
    if arguments.save_strategy == "best":
        arguments.save_strategy = "steps"


def _check_best_metric(trainer: RecipeTrainer) -> None:
    """Before the run, since Trainer would look only at its first validation."""
    wanted = (trainer.args.metric_for_best_model or "loss").removeprefix("eval_")
    if wanted != "loss" and wanted not in (known := trainer.measure(trainer.get_eval_dataloader())):
        raise GoformerError(f"metric_for_best_model must be one of {', '.join(known)}")


def _fit(recipe: Recipe, trainer: RecipeTrainer, folder: Path, start: str | None) -> None:
    """Train from `start`, or else from the folder's last checkpoint."""
    trainer.accelerator.wait_for_everyone()
    is_main = trainer.is_world_process_zero()
    checkpoint = start or output.latest_checkpoint(folder)
    if checkpoint and is_main:
        step = read_json(Path(checkpoint, "trainer_state.json"))["global_step"]
        print(f"Resuming after step {step:,}, from {checkpoint}", file=sys.stderr)
    one_off = {"--overwrite": recipe.overwrite, "--resume_from_checkpoint": start}
    dropped = " and ".join(flag for flag, is_given in one_off.items() if is_given)
    repeat = "repeat the command" + f" without {dropped}" * bool(dropped)
    try:
        recipe.fit(trainer, checkpoint)
    except UnfinishedRun as stop:
        if is_main:
            print(f"The run is unfinished: it {stop}. To go on, {repeat}.", file=sys.stderr)
        trainer.accelerator.wait_for_everyone()  # a launcher kills all ranks when the first exits
        raise
    except FloatingPointError:
        trainer.accelerator.wait_for_everyone()
        last = output.latest_checkpoint(folder)
        kept = f"its last good checkpoint is {last}" if last else "nothing was saved"
        advice = f"; {repeat}, with a lower --learning_rate" * recipe.takes_steps
        step = trainer.state.global_step
        raise GoformerError(f"training diverged by step {step:,}, and {kept}{advice}") from None


def _command(recipe: str, given: dict[str, Any], arguments: TrainingArguments) -> str:
    """The command for the card, which runs to the end and gives no secret away."""
    shown = {name: v for name, v in given.items() if name not in ("hub_token", "max_minutes")}
    command = command_line(["train", recipe], shown)
    if arguments.world_size == 1:
        return command
    launch = f"accelerate launch --multi_gpu --num_processes {arguments.world_size}"
    return command.replace("goformer train", f"{launch} -m goformer.training", 1)
