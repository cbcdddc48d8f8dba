"""`py:SOURCE:NAME`, the PLAYER for a class of one's own."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from goformer.errors import GoformerError, first_line

PREFIX = "py:"


def find(text: str) -> Any:
    """The object that `py:module:NAME` or `py:file.py:NAME` names. This runs the user's code."""
    source, name = split(text)
    file = file_of(source)
    with blaming(text):
        try:
            module = _run(file, file.read_bytes()) if file else import_module(source)
        except ModuleNotFoundError as error:
            if file or not f"{source}.".startswith(f"{error.name}."):
                raise
            raise no_module(source, name) from None
    if not hasattr(module, name):
        raise GoformerError(f"{source} has no {name}")
    return getattr(module, name)


def split(text: str) -> tuple[str, str]:
    """SOURCE and NAME."""
    source, _, name = text.removeprefix(PREFIX).rpartition(":")
    if not source or not name.isidentifier():
        raise GoformerError(f"{text}: write py:FILE.py:NAME or py:MODULE:NAME")
    return source, name


def file_of(source: str) -> Path | None:
    """The file that SOURCE names, unless it names a module."""
    file = Path(source).expanduser()
    if file.suffix.lower() != ".py":
        return None
    if not file.is_file():
        raise GoformerError(f"{source}: no such file")
    return file.resolve()


def no_module(source: str, name: str) -> GoformerError:
    hint = f"for a file, write py:{source}.py:{name}"
    return GoformerError(f"no module {source} is installed; {hint}")


@cache
def _run(file: Path, code: bytes) -> ModuleType:
    """Once for each version of the file, which may import its neighbours as a script does."""
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    module = ModuleType(f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses look for it there
    exec(compile(code, file, "exec"), vars(module))
    return module


def parameter_types(maker: Any) -> dict[str, Any]:
    """Each parameter's annotation, or else the type of its default, or else `str`."""
    try:
        parameters = inspect.signature(maker, eval_str=True).parameters
    except NameError:  # an annotation that only a type checker can read
        parameters = inspect.signature(maker).parameters

    def type_of(parameter: inspect.Parameter) -> Any:
        hint = parameter.annotation
        if hint not in (parameter.empty, Any) and not isinstance(hint, str):
            return hint
        return type(parameter.default) if isinstance(parameter.default, int | float) else str

    return {
        name: type_of(parameter)
        for name, parameter in parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


@contextmanager
def blaming(text: str) -> Iterator[None]:
    """Turns an error in the user's code into one line that says where it arose."""
    try:
        yield
    except GoformerError:
        raise
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = last.filename.startswith(("<", str(Path(__file__).parent)))
        where = "" if is_ours else f" ({Path(last.filename).name}, line {last.lineno})"
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise GoformerError(f"{text}: {cause}{where}") from error
