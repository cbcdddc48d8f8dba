"""The command line that repeats a call, for cards."""

import shlex
from collections.abc import Iterable, Mapping
from os import PathLike

from goformer._support.naming import shared_name


def command_line(words: Iterable[object], options: Mapping[str, object]) -> str:
    """`goformer WORDS --option value`, quoted for a shell. Unset options are left out.

    Each word and value is given by its `shared_name`.
    """
    parts = ["goformer", *map(_shown, words)]
    for name, value in options.items():
        for each in value if isinstance(value, list | tuple) else [value]:
            if each is not None and each is not False:
                parts += [f"--{name}"] if each is True else [f"--{name}", _shown(each)]
    return shlex.join(parts)


def _shown(value: object) -> str:
    return shared_name(value if isinstance(value, PathLike) else str(value))
