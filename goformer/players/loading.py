"""From a PLAYER such as `patterns,playouts=1000` to a `Player`."""

import inspect
import os
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

from goformer._support.files import StrPath
from goformer.errors import GoformerError, ModelError
from goformer.models.adapters import is_adapter
from goformer.models.identity import model_identity
from goformer.models.kind import ModelKind
from goformer.models.locating import locate
from goformer.models.patterns.loading import bundled_playouts, load_playout_policy
from goformer.models.patterns.policy import PatternPolicy
from goformer.models.policy import Policy
from goformer.models.registry import all_kinds, kind_of_type
from goformer.players import own_code
from goformer.players.base import Player
from goformer.players.gtp_player import GtpPlayer
from goformer.players.model_player import ModelPlayer, PlayerOptions
from goformer.runtime.running import ONLY_ON_CPU
from goformer.search import PlayoutPolicy

if TYPE_CHECKING:
    from transformers import PreTrainedModel

LOADED_FROM = "_loaded_from"  # the attribute of a policy that holds its MODEL's identity
_HINTS = get_type_hints(PlayerOptions)
_GENERAL = {field.name: _HINTS[field.name] for field in fields(PlayerOptions)}
_SHARED = _GENERAL | {"patterns": str, "device": str}


def load_player(player: "StrPath | Player | Policy | PreTrainedModel", **options: Any) -> Player:
    """`MODEL[,option=value...]`, `random`, `gtp:COMMAND`, `py:FILE.py:NAME`; or one in memory.

    Options are those of `PlayerOptions`, `patterns` (the MODEL for playouts), `device`, and the
    kind's own, such as Darkforest's `rank`. Keywords override those in the text. A GTP engine
    takes `timeout`. `py:` runs a file or a module, whose NAME is or makes a `Player` or a `Policy`,
    so never pass on text from a stranger.

    >>> from goformer import Game
    >>> suggestions = load_player("goformer-19").suggest(Game().play("Q16", "D4"))
    >>> len(suggestions), round(sum(suggestion.probability for suggestion in suggestions), 6)
    (360, 1.0)
    """
    if isinstance(player, str) and player.startswith("gtp:"):
        return GtpPlayer(player.removeprefix("gtp:"), **options)
    if isinstance(player, str) and player.startswith(own_code.PREFIX):
        player, options = _own_object(player, options)
    elif isinstance(player, str):
        player, written = parse_player(player)
        options = written | options
    if isinstance(player, Player):
        if options:
            raise GoformerError(f"{min(options)} is not an option of {type(player).__name__}")
        return player
    _refuse_unknown(options)
    weights = options.pop("patterns", None)
    playouts = load_playout_policy(weights) if weights else None
    own = {name: options.pop(name) for name in options.keys() - _GENERAL.keys()}
    if player == "random":
        settings = PlayerOptions(temperature=options.pop("temperature", 1.0), **options)
        return ModelPlayer(PatternPolicy(PlayoutPolicy()), settings, playouts or bundled_playouts())
    settings = PlayerOptions(**options)
    return ModelPlayer(load_policy(player, **own), settings, playouts)


def _own_object(text: str, given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """What `py:...` names, made with the options that it takes; and the other options."""
    found = own_code.find(text.split(",")[0].strip())
    is_maker = isinstance(found, type) or inspect.isfunction(found)
    types = own_code.parameter_types(found) if is_maker else {}
    options = _parse(text, _SHARED | types)[1] | given
    own = {name: options.pop(name) for name in options.keys() & types.keys()}
    if unknown := options.keys() - _SHARED.keys():
        takes = ", ".join(types) or "none"
        raise GoformerError(f"{text}: {min(unknown)} is not an option; of its own it takes {takes}")
    with own_code.blaming(text):
        made = found(**own) if is_maker else found
    if not isinstance(made, Player | Policy):
        raise GoformerError(f"{text} gives a {type(made).__name__}, not a Player or a Policy")
    return made, options


def is_bare_model(text: str) -> bool:
    """Whether a PLAYER is a MODEL and no more."""
    is_other = text == "random" or text.startswith(("gtp:", own_code.PREFIX)) or "," in text
    return os.path.exists(text) or not is_other


def parse_player(text: str) -> tuple[str, dict[str, Any]]:
    """The MODEL and the options. A kind's own options stay text until the kind is known."""
    return _parse(text, _SHARED)


def _parse(text: str, types: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    model, *words = [text] if os.path.exists(text) else text.split(",")
    options = {}
    for word in words:
        name, equals, value = (part.strip() for part in word.partition("="))
        if not equals:
            raise GoformerError(f"{text}: an option is name=value, not {word!r}")
        try:
            options[name] = _read_option(name, value, types.get(name, str))
        except GoformerError as error:
            raise GoformerError(f"{text}: {error}") from None
    return model.strip(), options


def load_policy(
    model: "StrPath | Policy | PreTrainedModel",
    *,
    rank: str | None = None,
    device: str | None = None,
    **options: Any,
) -> Policy:
    """A MODEL's policy. A network that is loaded here goes to `device`; by default CUDA or the CPU.

    `rank` and `options` are the kind's own.
    """
    if isinstance(model, Policy):
        return model
    options["rank"] = rank
    if isinstance(model, str | os.PathLike):
        path, kind = locate(model, *_playing_kinds())
        own = _own_options(kind, options)
        if own.get("precision") in ONLY_ON_CPU and device in (None, "auto"):
            device = "cpu"
        if is_adapter(path):  # which torch has to merge
            from goformer.models.loading import load_model

            policy = kind.policy(load_model(path, device=device or "auto"), **own)
        else:
            policy = kind.load_policy(path, device, **own)
        # A graph's weights cannot be read back from memory, and the files may be replaced.
        vars(policy)[LOADED_FROM] = f"{model_identity(path)} {sorted(own.items())}"
        return policy
    kind = kind_of_type(model.config.model_type)
    return kind.policy(model, **_own_options(kind, options))


def _playing_kinds() -> tuple[str, ...]:
    return tuple(kind.name for kind in all_kinds() if kind.plays)


def _refuse_unknown(options: dict[str, Any]) -> None:
    known = _SHARED | {name: None for kind in all_kinds() for name in kind.player_options}
    if unknown := options.keys() - known.keys():
        raise GoformerError(f"{min(unknown)} is not a player's option: use {', '.join(known)}")


def _own_options(kind: ModelKind, options: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    if foreign := given.keys() - kind.player_options.keys():
        name = min(foreign)
        owners = [each.title or each.name for each in all_kinds() if name in each.player_options]
        whose = " and ".join(owners) or "no kind"
        raise ModelError(f"{name} is an option of {whose}, not of a {kind.name} model")
    return {
        name: _read_option(name, value, kind.player_options[name])
        if isinstance(value, str)
        else value
        for name, value in given.items()
    }


def _read_option(name: str, text: str, hint: Any) -> Any:
    """`text` as a value of the type `hint`. Of a union such as `int | None`, the first counts."""
    members = get_args(hint)
    if get_origin(hint) is Literal:
        if text not in members:
            raise GoformerError(f"{name} must be one of {', '.join(members)}, not {text!r}")
        return text
    if members:
        return _read_option(name, text, members[0])
    try:
        return _flag(text) if hint is bool else hint(text)
    except (ValueError, TypeError):
        raise GoformerError(f"{text!r} is not a valid {name}") from None


def _flag(text: str) -> bool:
    return bool(("false", "true", "0", "1", "no", "yes").index(text.lower()) % 2)
