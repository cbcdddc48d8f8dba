"""How KataGo spells rules: as JSON, or as a long name such as `koSIMPLEscoreAREAtaxNONEsui0`."""

import json
import re
from collections.abc import Mapping
from typing import Any

from goformer.errors import GoformerError

# KataGo's settings: each one's key in JSON, its key in a long name, and its values.
_FLAG = ("0", "1")
_SETTINGS = {
    "ko": ("ko", ("SIMPLE", "POSITIONAL", "SITUATIONAL")),
    "scoring": ("score", ("AREA", "TERRITORY")),
    "tax": ("tax", ("NONE", "SEKI", "ALL")),
    "suicide": ("sui", _FLAG),
    "hasButton": ("button", _FLAG),
    "whiteHandicapBonus": ("whb", ("0", "N-1", "N")),
    "friendlyPassOk": ("fpok", _FLAG),
}
_IN_A_LONG_NAME = re.compile(
    "(?i)komi[-0-9.]+|"
    + "|".join(
        f"(?:{key}|{short}) ?(?P<{key}>{'|'.join(values)})"
        for key, (short, values) in _SETTINGS.items()
    )
)
_KATAGO_NAMES = {
    "stonescoring": "koSIMPLEscoreAREAtaxALLsui0",
    "ancientarea": "koSIMPLEscoreAREAtaxALLsui0",
    "ancientterritory": "koSIMPLEscoreTERRITORYtaxALLsui0",
    "agabutton": "koSITUATIONALscoreAREAtaxNONEsui0button1whbN-1",
}


def settings_in(text: str) -> Any:
    """What a name or JSON says, or `None` if it is neither."""
    text = _KATAGO_NAMES.get(re.sub(r"[\W_]", "", text.casefold()), text)
    if text.startswith("{"):
        return json.loads(text)
    if _IN_A_LONG_NAME.sub("", text).strip():
        return None
    return {p.lastgroup: p[p.lastgroup] for p in _IN_A_LONG_NAME.finditer(text) if p.lastgroup}


def completed(settings: Any) -> dict[str, str]:
    """The values as a long name has them. What is left out is as in Tromp-Taylor rules."""
    if not isinstance(settings, dict):
        raise GoformerError("rules are a name or a JSON object")
    given = {"ko": "POSITIONAL", "scoring": "AREA", "suicide": "1", "whiteHandicapBonus": "0"}
    for key, value in settings.items():
        key = "scoring" if key == "score" else key
        given[key] = _spelled(value)
        if key != "komi" and (key not in _SETTINGS or given[key] not in _SETTINGS[key][1]):
            raise GoformerError(f"{key[:30]} {str(value)[:30]} is no rule that goformer knows")
    return given


def long_name(settings: Mapping[str, str | bool]) -> str:
    return "".join(short + _spelled(settings[key]) for key, (short, _) in _SETTINGS.items())


def _spelled(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value).upper()
