"""A PLAYER or a MODEL, known by content: its weights, its code and its options."""

import ast
import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import pairwise
from modulefinder import ModuleFinder
from pathlib import Path

from goformer._support.files import StrPath
from goformer._support.jobs import digest, files_digest
from goformer.models.identity import model_identity, stored_identity
from goformer.players import own_code
from goformer.players.gtp_player import GtpPlayer
from goformer.players.loading import parse_player

_WEIGHTS = (".safetensors", ".pt", ".pth", ".ckpt", ".onnx", ".npy", ".npz", ".bin", ".bin.gz")
# An engine's log is named like its network, but changes as it plays.
_WRITTEN = re.compile(r"-[lo]|(-*|.*[-_])(log|out)(put)?([-_]?(file|dir|path))?|.*\.log", re.I)


def player_identity(player: StrPath) -> str:
    """A digest that changes with whatever decides how a PLAYER or a MODEL answers.

    That is a model's weights and settings, wherever they lie; the options; a `py:` player's code,
    the neighbours that it imports and the weights that it names; an engine's program and the files
    on its command line. No code of a `py:` player is run.
    """
    text = os.fspath(player)
    if isinstance(player, str) and text.startswith("gtp:"):
        return engine_identity(GtpPlayer(text.removeprefix("gtp:")))  # which starts nothing yet
    if not isinstance(player, str):
        return model_identity(player)
    head, *written = text.split(",")
    if text.startswith(own_code.PREFIX):
        options = dict(word.strip().partition("=")[::2] for word in written)
        named = {name: _option(name, value) for name, value in options.items()}
        return digest([_code(head.strip()), named])
    model, given = parse_player(text)
    if given.get("patterns"):
        given["patterns"] = model_identity(given["patterns"])
    given.pop("device", None)
    own = model if model == "random" else model_identity(model)
    return digest([own, given]) if given else own


def _is_checkpoint(name: str) -> bool:
    return os.path.isdir(name) and any(Path(name).glob("*.safetensors"))


def _option(name: str, value: str) -> str:
    """The content of the file or checkpoint that `value` names, or else `value`."""
    path = os.path.expanduser(value)
    if _WRITTEN.fullmatch(name) or _WRITTEN.fullmatch(value):
        return value
    return stored_identity(Path(path)) if os.path.isfile(path) or _is_checkpoint(path) else value


def engine_identity(engine: GtpPlayer) -> str:
    parts = ["", *(part for word in engine._arguments for part in re.split("[=,]", word))]
    named = [_option(*pair) for pair in pairwise(parts)]
    return digest([stored_identity(Path(engine._program)), *named])


def _code(text: str) -> list[str]:
    source, name = own_code.split(text)
    with own_code.blaming(text):
        files = _source_files(source, name)
        weights = [stored_identity(path) for file in files for path in _named_weights(file)]
    return [name, files_digest(files), *weights]


def _source_files(source: str, name: str) -> list[Path]:
    """A package's files; or a file, and those beside it that it imports."""
    file = own_code.file_of(source)
    if file is None:
        spec = find_spec(source.partition(".")[0])
        if spec is None:
            raise own_code.no_module(source, name)
        if folders := spec.submodule_search_locations:
            return [each for folder in folders for each in sorted(Path(folder).rglob("*.py"))]
        if not (spec.origin or "").endswith(".py"):
            return []
        file = Path(str(spec.origin))
    if file.parent.name in ("site-packages", "dist-packages"):  # its neighbours are libraries
        return [file]
    finder = ModuleFinder([str(file.parent)], excludes=["goformer"])
    finder.run_script(str(file))
    found = (vars(module)["__file__"] for _, module in sorted(finder.modules.items()))
    return [Path(each) for each in found if each and each.endswith(".py")]


def _named_weights(file: Path) -> Iterator[Path]:
    """The checkpoints and files of weights that strings in the code name, from here or from it."""
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            name = os.path.expanduser(node.value.partition(",")[0])
            for path in (name, os.path.join(file.parent, name)) if name.strip("./") else ():
                if _is_checkpoint(path) or (path.endswith(_WEIGHTS) and os.path.isfile(path)):
                    yield Path(path)
                    break
