"""A run's folder: Trainer's checkpoints while it goes on, and a whole model once it has ended."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from transformers.dynamic_module_utils import get_relative_import_files

from goformer._support.checks import check_format
from goformer._support.files import locked, read_json, write_json
from goformer._support.jobs import JobKind, end_job, refuse_changed
from goformer._support.own_files import Inputs, own_files, refuse_inputs, remove_own
from goformer.bundled import FORMAT_VERSION, is_bundled
from goformer.data.loading import card_metadata, has_card
from goformer.errors import GoformerError

_STAGING = ".saving"
_MOVING = ".saving.json"  # names our files while they move, when no config.json vouches for them
_CONFIGS = ("config.json", "adapter_config.json")
_WEIGHTS = r"(adapter_)?model(-\d+-of-\d+)?\.safetensors(\.index\.json)?"
MODEL_FILES = (
    _WEIGHTS,
    r"((adapter|generation|preprocessor|tokenizer)_)?config\.json|tokenizer\.json",
    r"README\.md",
)
_RUN = JobKind(
    "training run",
    # A kill leaves the scratch file of safetensors.
    files=(r"checkpoint-\d+/.+\.(json|safetensors|pth?|bin|py)|README\.md|\.tmp\w{6}",),
    first_keys=("recipe dataset init_from",),
)


@contextmanager
def claimed_run(
    folder: Path,
    job: dict[str, Any],
    overwrite: bool,
    *,
    starts: Iterable[str] = (),
    inputs: Inputs = (),
) -> Iterator[None]:
    """Hold `folder` for this run. A model that is there stays whole until the new one is ready.

    Args:
        starts: each MODEL whose weights the run starts from.
        inputs: what else it reads, such as a checkpoint to resume from.
    """
    was_begun, model, inputs = _RUN.read(folder) is not None, _own_model(folder), list(inputs)
    _refuse_strangers(folder, was_begun, model)
    inputs += [Path(start, name) for start in starts if not is_bundled(start) for name in _CONFIGS]
    refuse_inputs(model, inputs)
    if model and not was_begun and not overwrite:
        raise GoformerError(f"{folder} already holds a model; choose another or pass --overwrite")
    if overwrite:
        refuse_inputs(own_files(folder, _RUN.files), inputs)
    if not was_begun:
        _RUN.write(folder, job)
    with locked(folder):
        if overwrite:
            remove_own(folder, _RUN.files)
        elif latest_checkpoint(folder):
            refuse_changed(folder, _RUN.read(folder) or {}, job)
        _RUN.write(folder, job)
        shutil.rmtree(staging_folder(folder), ignore_errors=True)
        yield
    end_job(folder)


def _own_model(folder: Path) -> list[Path]:
    """The files of the model in `folder`, if its config or its card shows it to be ours."""
    if (folder / _MOVING).exists():
        return own_files(folder, map(re.escape, read_json(folder / _MOVING)))
    config, card = {}, {}
    with suppress(OSError, ValueError, TypeError):
        config = dict(read_json(folder / "config.json"))
    with suppress(GoformerError):
        card = {} if has_card(folder) else card_metadata(folder / "README.md")
    is_ours = config.keys() >= {"format_version", "model_type", "transformers_version"}
    if not (is_ours or "format_version" in card):
        return []
    version = (config if is_ours else card)["format_version"]
    check_format(folder, "checkpoint", version, FORMAT_VERSION)
    files = [file for file in own_files(folder, MODEL_FILES) if card or file.name != "README.md"]
    return files + _carried_code(folder, config)


def _carried_code(folder: Path, config: dict[str, Any]) -> list[Path]:
    modules = {name.partition(".")[0] for name in config.get("auto_map", {}).values()}
    code = {folder / f"{module}.py" for module in modules if module.isidentifier()}
    for file in list(code):
        with suppress(OSError):
            code |= {folder / Path(name).name for name in get_relative_import_files(file)}
    return [file for file in sorted(code) if file.is_file()]


def _refuse_strangers(folder: Path, was_begun: bool, model: list[Path]) -> None:
    """Refuse a folder where the run would replace or delete what is not ours."""
    if was_begun or model:
        # Trainer deletes older checkpoints whole, and takes `checkpoint-100-best` for one.
        at_risk = own_files(folder, [*MODEL_FILES, r"job\.json", r"checkpoint-\d.*/.+"])
        ours = [*model, *own_files(folder, _RUN.files), *[folder / "job.json"] * was_begun]
    else:
        at_risk, ours = [*folder.iterdir()] if folder.is_dir() else [], []
    _refuse(set(at_risk) - set(ours))


def _refuse(strangers: set[Path]) -> None:
    if strangers:
        raise GoformerError(
            f"{min(strangers)} already exists, and no training run wrote it; "
            "move it, or choose another --output_dir"
        )


def latest_checkpoint(folder: Path) -> str | None:
    """The last checkpoint that was written to its end. Trainer writes the state file last."""
    steps = [path.name.removeprefix("checkpoint-") for path in folder.glob("checkpoint-*")]
    for step in sorted(filter(str.isdigit, steps), key=int, reverse=True):
        try:
            read_json(folder / f"checkpoint-{step}" / "trainer_state.json")
        except (OSError, GoformerError):
            continue
        return str(folder / f"checkpoint-{step}")
    return None


def staging_folder(folder: Path) -> Path:
    return folder / _STAGING


def publish(folder: Path) -> None:
    """Move the staged model up. `config.json` goes last: without it, a folder holds no model."""
    staging, old = staging_folder(folder), _own_model(folder)
    (staging / "training_args.bin").unlink(missing_ok=True)  # a pickle; the card has the command
    new = sorted(staging.iterdir(), key=lambda file: file.name in _CONFIGS)
    _refuse({folder / file.name for file in new if (folder / file.name).exists()} - set(old))
    write_json(folder / _MOVING, [file.name for file in (*old, *new)])
    for file in old:
        if file.name in _CONFIGS or re.fullmatch(_WEIGHTS, file.name) or file.suffix == ".py":
            file.unlink()
    for file in new:
        file.replace(folder / file.name)
    staging.rmdir()
    (folder / _MOVING).unlink()
