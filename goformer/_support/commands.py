"""The command line that repeats a call, for cards."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from os import PathLike

from goformer._support.naming import shared_name


def command_line(
    words: Iterable[object], options: Mapping[str, object], prose: Collection[str] = ()
) -> str:
    """`goformer WORDS --option value`, quoted for a shell.

    Each word and value is given by its `shared_name`, but for the options that hold `prose`.
    """
    shown = {
        name: value if name in prose else [_shown(each) for each in _values(value)]
        for name, value in options.items()
    }
    return shlex.join(["goformer", *(str(_shown(word)) for word in words), *flags(shown)])


def flags(options: Mapping[str, object]) -> list[str]:
    """The words that give `options` to a command. Unset options are left out."""
    words = []
    for name, value in options.items():
        for each in _values(value):
            if each is not None and each is not False:
                words += [f"--{name}"] if each is True else [f"--{name}", str(each)]
    return words


def _values(value: object) -> Iterable[object]:
    return value if isinstance(value, list | tuple) else [value]


def _shown(value: object) -> object:
    return shared_name(value) if isinstance(value, str | PathLike) else value
