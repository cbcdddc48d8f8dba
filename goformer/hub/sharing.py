"""Sending models and datasets to the Hub."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

from goformer._support.commands import command_line
from goformer._support.files import StrPath, refuse_existing, replacing
from goformer._support.hub import hub_errors
from goformer._support.naming import shared_name
from goformer.bundled import bundled_name, card_of
from goformer.data.loading import dataset_folder, is_dataset
from goformer.errors import GoformerError
from goformer.hub.markdown import renamed
from goformer.models.adapters import is_adapter
from goformer.models.locating import locate

# Only these leave the machine: no optimizer state, logs or whatever else lies in the folder.
_SHARDS = "data/*.parquet"
_COMPANIONS = (
    "README.md",
    "elo.png",
    "tokenizer.json",
    "tokenizer_config.json",
    "preprocessor_config.json",
)
_DATASET_EXAMPLE = "games = load_dataset({name})"


def export_model(model: StrPath, output: StrPath) -> Path:
    """Write a MODEL to a new folder with its card, and the code to run it alone, ready to push.

    An `output` that ends in `.onnx` is one ONNX file instead, for the kinds that can write one.
    A LoRA adapter is written as a whole model, merged with its base.
    """
    output = Path(output)
    refuse_existing(output, overwrite=False, hint="choose another name")
    source, kind = locate(model)
    if output.suffix.lower() == ".onnx":
        with replacing(output) as file, tempfile.TemporaryDirectory() as scratch:
            whole = export_model(source, Path(scratch, "merged")) if is_adapter(source) else source
            kind.write_onnx(whole, file)
            _describe_onnx(file, kind.onnx_meanings())
        return output

    from goformer.hub.model_card import inherited_credits, model_card
    from goformer.hub.portable import make_portable
    from goformer.models.loading import read_model

    loaded, unused = read_model(source)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as scratch:
        staging = Path(scratch, "model")
        loaded.save_pretrained(staging)
        if unused:  # a head that only its owner's class can read
            for file in staging.glob("model*.safetensors*"):
                file.unlink()
            for file in source.glob("model*.safetensors*"):
                shutil.copyfile(file, staging / file.name)
        if (processor := kind.processor(loaded)) is not None:
            processor.save_pretrained(staging)
        for name in _COMPANIONS:
            if (source / name).exists():
                shutil.copyfile(source / name, staging / name)
        if bundled := bundled_name(source):
            shutil.copyfile(card_of(bundled), staging / "README.md")
        if source.is_file() or is_adapter(source):  # peft's card describes what this no longer is
            command = command_line(["export", model, "-o", output], {})
            license = kind.attribution(source).license if source.is_file() else "unknown"
            credits = inherited_credits(str(source))
            card = model_card(loaded, output.name, command, None, credits, {}, license)
            (staging / "README.md").write_text(card, encoding="utf-8")
        make_portable(staging, shared_name(output), loaded, kind)
        staging.replace(output)
    return output


def _describe_onnx(file: Path, meanings: Mapping[str, str]) -> None:
    import onnx

    if meanings:
        graph = onnx.load(file)
        onnx.helper.set_model_props(graph, dict(meanings))
        onnx.save(graph, file)


def create_repository(
    repo_id: str, repo_type: str = "model", *, private: bool | None = None, token: str | None = None
) -> str:
    """Make the repository if it is missing. Returns its full id.

    With `private`, an existing repository that is public is refused.
    """
    from huggingface_hub import HfApi, get_token

    if not (token or get_token()):
        raise GoformerError("pushing needs a Hub token: run `hf auth login` or set HF_TOKEN")
    with hub_errors(repo_id, GoformerError):
        api = HfApi(token=token)
        made = api.create_repo(repo_id, repo_type=repo_type, private=private, exist_ok=True)
        # The Hub leaves an existing repository as it is, and says nothing.
        if private and not api.repo_info(made.repo_id, repo_type=repo_type).private:
            raise GoformerError(
                f"{made.repo_id} already exists and is public, so nothing was pushed; "
                "make it private on the Hub, or choose another name"
            )
    return made.repo_id


def push(
    source: StrPath,
    repo_id: str,
    *,
    private: bool | None = None,
    revision: str | None = None,
    token: str | None = None,
) -> str:
    """Send a dataset's folder or a MODEL to the Hub in one commit, and return the commit's URL.

    The card that is sent names the repository in its example; the local one stays as it is.

    Args:
        private: make a new repository private, and refuse an existing one that is public.
        revision: a branch to push to, which is made if it is missing.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        if is_dataset(Path(source)):
            repo_type, example, own = "dataset", _DATASET_EXAMPLE, dataset_folder(source)
            files = {f"data/{shard.name}": shard for shard in sorted(own.glob(_SHARDS))}
            if not files:
                raise GoformerError(f"{source} is from save_to_disk: run `data build` on it")
            files["README.md"] = shutil.copyfile(own / "README.md", Path(scratch, "README.md"))
        else:
            repo_type, example = "model", locate(export_model(source, folder))[1].example
            files = {file.name: file for file in sorted(folder.iterdir())}
        repo_id = create_repository(repo_id, repo_type, private=private, token=token)
        if "README.md" in files:
            _address_card(files["README.md"], example, repo_type, repo_id, revision)
        with hub_errors(repo_id, GoformerError):
            message = f"Upload {shared_name(source)}"
            return _commit(files, message, repo_id, repo_type, revision, token)


def _commit(
    files: dict[str, Path],
    message: str,
    repo_id: str,
    repo_type: str,
    revision: str | None,
    token: str | None,
) -> str:
    """`upload_folder` would commit in parts, between which readers get old and new files mixed."""
    from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

    api = HfApi(token=token)
    if revision:
        api.create_branch(repo_id, branch=revision, repo_type=repo_type, exist_ok=True)
    there = api.list_repo_files(repo_id, repo_type=repo_type, revision=revision)
    # Shards left from a larger dataset would be read as part of this one.
    shards = [name for name in there if repo_type == "dataset" and fnmatch(name, _SHARDS)]
    operations: list[CommitOperation] = [
        *(CommitOperationDelete(name) for name in shards if name not in files),
        *(CommitOperationAdd(name, file) for name, file in files.items()),
    ]
    return api.create_commit(
        repo_id, operations, commit_message=message, repo_type=repo_type, revision=revision
    ).commit_url


def _address_card(
    card: Path, example: str, repo_type: str, repo_id: str, revision: str | None
) -> None:
    """Make the card's example load from the Hub: a local name would resolve for no reader."""
    if revision and repo_type == "dataset":
        argument = f"{json.dumps(repo_id)}, revision={json.dumps(revision)}"
    else:
        argument = json.dumps(f"{repo_id}@{revision}" if revision else repo_id)
    try:
        text = card.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise GoformerError("README.md must be saved as UTF-8 to be pushed") from None
    if repo_type == "model":
        from goformer.hub.portable import addressed

        text = addressed(text, repo_id, revision)
    card.write_text(renamed(text, example, repo_id, argument), encoding="utf-8")
