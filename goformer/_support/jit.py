"""The Numba settings that all compiled code shares."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

_CONFIG: Any = numba.config  # its attributes are made at run time
F = TypeVar("F", bound=Callable[..., Any])

# `error_model="numpy"` drops the zero check from each division.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_LEAN: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk if it can."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    if not _CONFIG.DISABLE_JIT:
        try:
            dispatcher.enable_caching()
        except RuntimeError:  # neither the package's folder nor the user's home can be written
            with suppress(OSError, RuntimeError):
                _CONFIG.CACHE_DIR = _private_folder()
                dispatcher.enable_caching()
    return cast(F, dispatcher)


def _private_folder() -> str:
    """A temporary folder that outlasts the process. The cache is code, so no one else may write."""
    user = os.getuid() if hasattr(os, "getuid") else None  # on Windows, each has their own anyway
    folder = Path(tempfile.gettempdir(), f"goformer-numba-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if user is not None and (status.st_uid != user or status.st_mode & 0o022):
        raise PermissionError(folder)
    return str(folder)


def helper(function: F) -> F:
    """Compile a function that allocates nothing and that only compiled code calls.

    Leaving out reference counts and Python wrappers makes it faster to run and to compile.
    """
    return cast(F, _helper(function, forceinline=False))


def inlined(function: F) -> F:
    """A `helper` that is small or hot enough to be copied into each caller."""
    return cast(F, _helper(function, forceinline=True))


def formula(function: F) -> F:
    """A function that compiled code calls with numbers, and that stays plain Python for arrays."""
    return cast(F, register_jitable(forceinline=True, **_LEAN, **_OPTIONS)(function))


def _helper(function: Callable[..., Any], forceinline: bool) -> Any:
    return numba.njit(forceinline=forceinline, **_LEAN, **_OPTIONS)(function)
