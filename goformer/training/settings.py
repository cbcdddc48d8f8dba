"""A run's options, divided between its recipe and `TrainingArguments`, and checked."""

import warnings
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from transformers import PreTrainedModel, TrainingArguments
from transformers.utils import is_liger_kernel_available

from goformer._support.checks import check_between, check_counts, check_finite
from goformer._support.ranks import launched_ranks
from goformer.errors import GoformerError, first_line
from goformer.models.recipe import Recipe
from goformer.models.registry import all_kinds

SHARED_DEFAULTS: dict[str, Any] = {
    "num_train_epochs": 1.0,
    "warmup_steps": 0.02,
    "logging_steps": 100,
    "save_steps": 200,
    "save_total_limit": 2,
    "prediction_loss_only": True,
    "remove_unused_columns": False,
    "ddp_find_unused_parameters": False,
    "use_cache": True,  # Trainer saves this into the config, for `generate`
}
_LEAST_COUNTS = {
    -1: "max_steps",
    0: "dataloader_num_workers save_total_limit seed data_seed",
    1: "per_device_train_batch_size per_device_eval_batch_size gradient_accumulation_steps "
    "dataloader_prefetch_factor",
}
_MOST = {  # and none is negative
    1: "label_smoothing_factor adam_beta1 adam_beta2",
    2**32 - 1: "seed data_seed num_train_epochs logging_steps save_steps eval_steps warmup_steps",
    1e30: "learning_rate weight_decay adam_epsilon neftune_noise_alpha max_minutes",
}
_REFUSED = {
    "remove_unused_columns": "the collators read a game's columns",
    "parallelism_config": "ranks can only divide the games between them",
}
# Validation keeps no logits, and takes its labels from the recipe.
_IDLE = """label_names include_for_metrics batch_eval_metrics eval_do_concat_batches
    eval_use_gather_object eval_accumulation_steps fp16_full_eval bf16_full_eval
    length_column_name hub_strategy hub_always_push do_predict"""
_FOR_STEPS = """learning_rate num_train_epochs per_device_train_batch_size weight_decay optim
    gradient_accumulation_steps lr_scheduler_type warmup_steps max_grad_norm fp16 bf16
    eval_strategy load_best_model_at_end save_steps train_sampling_strategy"""


def recipe_class(name: str) -> type[Recipe]:
    kinds = {kind.name: kind for kind in all_kinds() if kind.trains}
    if name not in kinds:
        raise GoformerError(f"{name!r} is not a recipe: choose from {', '.join(kinds)}")
    return kinds[name].recipe()


def read_settings(kind: type[Recipe], given: dict[str, Any]) -> tuple[Recipe, TrainingArguments]:
    own = {field.name for field in fields(kind)}
    _check_values(kind, given)
    recipe = kind(**{name: value for name, value in given.items() if name in own})
    settings = SHARED_DEFAULTS | kind.defaults
    settings["dataloader_pin_memory"] = torch.cuda.is_available()
    if recipe.init_from and kind.fine_tuning_rate:
        settings["learning_rate"] = kind.fine_tuning_rate
    if recipe.streaming:
        settings.pop("train_sampling_strategy", None)
    if str(given.get("metric_for_best_model")).endswith("error"):
        settings["greater_is_better"] = False
    settings |= {name: value for name, value in given.items() if name not in own}
    settings["push_to_hub"] = False  # the finished model is pushed with our card, not Trainer's
    _check_fit(recipe, given)
    try:
        arguments = TrainingArguments(**settings)
    except (ValueError, TypeError, ImportError) as error:
        raise GoformerError(first_line(error)) from None
    _check_batching(recipe, arguments)
    if arguments.world_size == 1:
        launched_ranks()  # which refuses a launch that started too few
    return recipe, arguments


def check_model(model: PreTrainedModel, arguments: TrainingArguments) -> None:
    """Refuse the flags that need what this model lacks."""
    lacks = {
        "activation_checkpointing": not model.supports_gradient_checkpointing,
        "neftune_noise_alpha": model.main_input_name != "input_ids",
        "use_liger_kernel": model.config.model_type != "llama",
    }
    for name, is_lacking in lacks.items():
        if is_lacking and getattr(arguments, name):
            raise GoformerError(f"a {model.config.model_type} model does not support {name}")
    if arguments.use_liger_kernel and not is_liger_kernel_available():
        raise GoformerError("use_liger_kernel needs `pip install liger-kernel`")


def _check_values(kind: type[Recipe], given: dict[str, Any]) -> None:
    known = {field.name: field for field in (*fields(TrainingArguments), *fields(kind))}
    if unknown := given.keys() - known.keys():
        raise GoformerError(f"{min(unknown)} is not an option of the {kind.kind} recipe")
    least = {name: count for count, names in _LEAST_COUNTS.items() for name in names.split()}
    most = {name: bound for bound, names in _MOST.items() for name in names.split()}
    for name, value in given.items():
        field = known[name]
        if value is None and field.default is None:
            continue
        choices = field.metadata.get("choices")
        if choices and isinstance(field.default, str) and value not in choices:
            raise GoformerError(f"{name} must be one of {', '.join(choices)}")
        if isinstance(value, float) or name in least:
            check_finite(**{name: value})
        if name in least:
            check_counts(least[name], **{name: value})
        if name in most:
            check_between(0, most[name], **{name: value})


def _check_fit(recipe: Recipe, given: dict[str, Any]) -> None:
    """Refuse the flags that would train something else than they say, and name idle ones."""
    on = {name for name, value in given.items() if value}
    refused, idle = dict(_REFUSED), _IDLE.split()
    if recipe.init_from and (new := given.keys() & {"preset", "model_type"}):
        raise GoformerError(f"{min(new)} describes a new model, and cannot go with init_from")
    if not recipe.smooths_labels:
        refused["label_smoothing_factor"] = f"the loss of {recipe.kind} has no smoothing"
    if recipe.needs_live_model:
        refused["dataloader_num_workers"] = "this method must see its own weights, so give 0"
    if recipe.max_minutes is not None:
        refused["save_only_model"] = "max_minutes needs checkpoints that hold the optimizer"
    if recipe.uses_muon and "optim" not in given:
        refused |= dict.fromkeys(("fsdp", "deepspeed"), "Muon needs whole matrices; give --optim")
        idle += ["optim_args", "optim_target_modules"]
    if not recipe.takes_steps:
        idle += _FOR_STEPS.split()
    if clashes := on & refused.keys():
        raise GoformerError(f"{min(clashes)} is not supported: {refused[min(clashes)]}")
    if recipe.streaming and given.get("train_sampling_strategy") == "group_by_length":
        idle.append("train_sampling_strategy")
    _warn_idle(on.intersection(idle))
    start = given.get("resume_from_checkpoint")
    if isinstance(start, str) and not Path(start, "trainer_state.json").is_file():
        raise GoformerError(f"{start} is not a whole checkpoint: it has no trainer_state.json")


def _check_batching(recipe: Recipe, arguments: TrainingArguments) -> None:
    """A loss is a batch's mean, and a batch's rows need not be games."""
    config: Any = arguments.accelerator_config
    unequal = {
        "batch_rebalance": arguments.train_sampling_strategy == "batch_rebalance",
        "dispatch_batches": config.dispatch_batches,
        "even_batches=False": not config.even_batches,
        "split_batches with streaming": config.split_batches and recipe.streaming,
    }
    for name, is_set in unequal.items():
        if is_set:
            raise GoformerError(f"{name} is not supported: each rank makes its own equal batches")


def _warn_idle(names: Iterable[str]) -> None:
    if listed := ", ".join(sorted(names)):
        warnings.warn(f"this run makes no use of {listed}", stacklevel=5)
