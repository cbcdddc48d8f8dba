"""Who takes part in a match: PLAYER text, or a player, policy or model in memory."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cached_property
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np

from goformer._support.files import StrPath
from goformer._support.jobs import digest
from goformer.errors import GoformerError
from goformer.players import GtpPlayer, Player, PlayerOptions, Policy, load_player
from goformer.players.identity import engine_identity, player_identity
from goformer.players.loading import LOADED_FROM
from goformer.search import PlayoutPolicy

if TYPE_CHECKING:
    from transformers import PreTrainedModel

Entrant: TypeAlias = "StrPath | Player | Policy | PreTrainedModel"


def is_text(entrant: Entrant) -> TypeGuard[StrPath]:
    return isinstance(entrant, str | os.PathLike)


def names_of(entrants: Sequence[Entrant], names: Sequence[str] | None) -> list[str]:
    """What the results call each entrant. A name is the same in every run of a program."""
    if isinstance(entrants, str):
        raise GoformerError(f"give a list of players, not the text {entrants!r}")
    for entrant in entrants:
        if isinstance(entrant, type):
            name = entrant.__name__
            raise GoformerError(f"{name} is a class; give an instance, such as {name}()")
        if not (is_text(entrant) or isinstance(entrant, Player | Policy) or _is_model(entrant)):
            kind = type(entrant).__name__
            raise GoformerError(f"a player is text, a Player, a Policy or a model, not {kind}")
    if names is None:
        return [_name(entrant) for entrant in entrants]
    if isinstance(names, str) or len(names) != len(entrants):
        raise GoformerError(f"there are {len(entrants)} players, so give a list of as many names")
    return list(map(str, names))


def _is_model(entrant: object) -> bool:
    return hasattr(entrant, "config") and hasattr(entrant, "state_dict")


def _name(entrant: Any) -> str:
    if is_text(entrant):
        return os.fspath(entrant)
    if isinstance(own := getattr(entrant, "name", None), str):
        return own
    if isinstance(entrant, Player) and _is_ours(type(entrant)) and entrant.own_policy():
        return ",".join([_name(entrant.own_policy()), *_settings(entrant.player_options())])
    # A digest keeps a model that was trained further from taking over its earlier results.
    total, weights = hashlib.sha256(), list(_weights(entrant, depth=2))
    for array in weights:
        total.update(array.tobytes())
    name = type(entrant).__name__ + (f"-{total.hexdigest()[:8]}" if weights else "")
    return ",".join([name, *([] if _is_model(entrant) else _settings(entrant))])


def _is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("goformer", "abc", "builtins")


def _settings(holder: Any) -> list[str]:
    """The fields of a dataclass that are plain values other than their defaults."""
    values = [(f, getattr(holder, f.name)) for f in fields(holder)] if is_dataclass(holder) else []
    return [
        f"{field.name}={value}"
        for field, value in values
        if field.init and isinstance(value, int | float | str) and value != field.default
    ]


def identity_of(entrant: Any) -> str:
    """What results depend on, whatever the entrant is called: weights, code and options."""
    if is_text(entrant):
        return player_identity(entrant)
    found: list[object] = [digest(array.tobytes()) for array in _weights(entrant, depth=3)]
    for part in _parts(entrant, depth=3):
        if _is_model(part):
            found.append(part.config.to_json_string())
        elif type(part) is GtpPlayer:
            found.append(engine_identity(part))
        elif isinstance(part, Player | Policy | PlayerOptions):
            found += [_settings(part), vars(part).get(LOADED_FROM), *_users_code(type(part))]
    return digest(found)


def _users_code(kind: type) -> Iterator[str]:
    """As bytecode, since a class from a notebook has no source file."""
    for base in kind.mro():
        if not _is_ours(base):
            for name, member in vars(base).items():
                function = getattr(member, "__func__", getattr(member, "fget", member))
                if isinstance(function, FunctionType):
                    yield from _bytecode(function.__code__)
                elif isinstance(member, int | float | str) and not name.startswith("__"):
                    yield f"{name}={member}"


def _bytecode(code: CodeType) -> Iterator[str]:
    yield from (code.co_code.hex(), *code.co_names)
    for value in code.co_consts:
        if isinstance(value, CodeType):
            yield from _bytecode(value)
        else:  # a set's order differs from run to run
            yield from sorted(map(repr, value)) if isinstance(value, frozenset) else [repr(value)]


def _parts(holder: Any, depth: int) -> Iterator[Any]:
    """`holder`, and what a player or a policy holds. What it loads on demand plays no part."""
    yield holder
    if depth and isinstance(holder, Player | Policy) and not hasattr(holder, "state_dict"):
        for name, part in vars(holder).items():
            if not isinstance(getattr(type(holder), name, None), cached_property):
                yield from _parts(part, depth - 1)


def _weights(holder: Any, depth: int) -> Iterator[np.ndarray]:
    """Those of the networks and playouts that `holder` is or holds."""
    for part in _parts(holder, depth):
        if isinstance(part, PlayoutPolicy):
            yield from (value for value in vars(part).values() if isinstance(value, np.ndarray))
        elif hasattr(part, "state_dict"):
            yield from (tensor.cpu().float().numpy() for tensor in part.state_dict().values())


def as_player(entrant: Entrant, timeout: float = 600) -> Player:
    if isinstance(entrant, Player):
        return entrant
    is_engine = isinstance(entrant, str) and entrant.startswith("gtp:")
    return load_player(entrant, **({"timeout": timeout} if is_engine else {}))


@contextmanager
def opened(entrant: Entrant, timeout: float = 600) -> Iterator[Player]:
    """`as_player`, closed afterwards unless it is the caller's own."""
    player = as_player(entrant, timeout)
    try:
        yield player
    finally:
        if player is not entrant:
            player.close()
