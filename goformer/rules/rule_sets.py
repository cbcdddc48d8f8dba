"""The rule sets: how each counts a game, and which moves it forbids."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from goformer.errors import GoformerError
from goformer.rules import katago, scoring, territory
from goformer.rules.coordinates import Color


@dataclass(frozen=True)
class Count:
    """A counted game. White's points include komi and any compensation for a handicap."""

    black_points: float
    white_points: float
    # [size, size]: +1 for Black's living stones and counted points, -1 for White's, else 0.
    ownership: np.ndarray = field(compare=False, repr=False)
    # For each side, those that the rules count of: stones, territory, prisoners, komi, handicap,
    # button and tax.
    sums: dict[str, dict[str, float]] = field(default_factory=dict, compare=False, repr=False)

    @property
    def black_lead(self) -> float:
        return self.black_points - self.white_points

    @property
    def result(self) -> str:
        """As in SGF: `B+3.5`, `W+0.5` or `0`."""
        return result_of(self.black_lead)


@dataclass(frozen=True)
class Rules:
    """A rule set. `Rules.named` gives the seven named ones, and any of KataGo's.

    >>> rules = Rules.named("AGA")
    >>> rules.name, rules.scoring, rules.ko, rules.suicide, rules.compensation(handicap=4)
    ('aga', 'area', 'situational', False, 3)

    Attributes:
        scoring: `area` counts stones and the points they surround. `territory` counts those
            points, except in seki, and prisoners.
        ko: `simple` forbids only retaking a ko at once. `positional` forbids any earlier position,
            and `situational` any earlier position with the same side to move.
        suicide: whether a move may capture its own chain. A lone stone never may.
        handicap_bonus: the points that White gets for N handicap stones.
        tax: `seki` counts no eyes in seki, and `all` also takes two points from each living group.
            By default `none` for area, and `seki` for territory.
        button: whether the first side to pass gets half a point.
        removes_dead: whether dead stones are taken off at the end. If not, they must be captured.
    """

    name: str
    scoring: Literal["area", "territory"]
    ko: Literal["simple", "positional", "situational"]
    suicide: bool
    handicap_bonus: Literal["0", "N-1", "N"] = "0"
    tax: Literal["none", "seki", "all"] | None = None
    button: bool = False
    removes_dead: bool = True

    def __post_init__(self) -> None:
        if self.tax is None:
            object.__setattr__(self, "tax", "none" if self.scoring == "area" else "seki")

    @classmethod
    def named(cls, text: str) -> "Rules":
        """The rules that SGF's `RU` or a GTP command calls `text`, such as `NZ` or `Japanese`."""
        if rules := find_rules(text):
            return rules
        names = ", ".join(rules.name for rules in _SPELLINGS)
        raise GoformerError(f"there are no rules named {text[:40]!r}; choose among {names}")

    def compensation(self, handicap: int) -> int:
        """The points that White gets, beside komi, for Black's `handicap` stones."""
        if handicap < 2:
            return 0
        return {"0": 0, "N-1": handicap - 1, "N": handicap}[self.handicap_bonus]

    def count(
        self,
        stones: np.ndarray,
        dead: Iterable[int] = (),
        *,
        komi: float = 0.0,
        handicap: int = 0,
        captures: Mapping[Color, int] | None = None,
        first_to_pass: Color | None = None,
    ) -> Count:
        """Count a final position, given as `Board.stones` and `Board.captures` give it."""
        living = stones.copy()
        if self.removes_dead:
            living.flat[list(dead)] = 0
        by_area = self.scoring == "area"
        owners = scoring.area_owners(living) if by_area else territory.owners(living, stones)
        seki = np.zeros(stones.shape, dtype=bool)
        if self.tax != ("none" if by_area else "seki"):
            by_touch = scoring.area_owners(living)
            seki = territory.in_seki(by_touch, living, stones)
            eyes = seki & (living == 0)
            owners[eyes] = by_touch[eyes] if self.tax == "none" else 0

        def parts(color: Color) -> dict[str, float]:
            owned, is_white = owners == color.sign, color == Color.WHITE
            found = {"stones": (owned & (living != 0)).sum()} if by_area else {}
            found["territory"] = (owned & (living == 0)).sum()
            if not by_area:
                lifted = (stones - living == -color.sign).sum()
                found["prisoners"] = lifted + (captures or {}).get(color, 0)
            if self.button:
                found["button"] = 0.5 * (color == first_to_pass)
            if self.tax == "all":
                groups = scoring.label_regions(scoring.area_owners(living))
                found["tax"] = -2 * len(np.unique(groups[(living == color.sign) & ~seki]))
            found["komi"] = komi if is_white else 0
            if bonus := self.compensation(handicap):
                found["handicap"] = bonus * is_white
            return {name: float(points) for name, points in found.items()}

        sums = {color.value: parts(color) for color in Color}
        return Count(sum(sums["B"].values()), sum(sums["W"].values()), owners, sums)

    def __str__(self) -> str:
        return self.name


# Chinese rules as KGS and OGS enforce them. They also serve where no rules are named.
DEFAULT_RULES = Rules("chinese", "area", "positional", suicide=False, handicap_bonus="N")

_JAPANESE = Rules("japanese", "territory", "simple", suicide=False)
_AGA = Rules("aga", "area", "situational", suicide=False, handicap_bonus="N-1")
_TROMP_TAYLOR = Rules("tromp-taylor", "area", "positional", suicide=True, removes_dead=False)

# Each rule set's spellings, in lower case and without punctuation.
_SPELLINGS = {
    DEFAULT_RULES: "chinese china ch cn chn zh chinesekgs chineseogs 中国 中國 중국",
    _JAPANESE: "japanese japan jp jpn ja 日本 일본",
    replace(_JAPANESE, name="korean"): "korean korea kr kor 韩国 韓國 韓国 한국",
    _AGA: "aga agaarea american bga french",
    Rules("new-zealand", "area", "situational", suicide=True): "newzealand nz",
    replace(_TROMP_TAYLOR, name="ing", removes_dead=True): "ing goe inggoe ingsst 应氏 應氏",
    _TROMP_TAYLOR: "tromptaylor tt",
}
_BY_SPELLING = {word: rules for rules, words in _SPELLINGS.items() for word in words.split()}
_NO_PART_OF_A_NAME = re.compile(r"[\W_]|rules?|规则|規則|ルール|규칙|룰")


@lru_cache(maxsize=256)
def find_rules(text: str) -> Rules | None:
    """Like `Rules.named`, but `None` for an unknown name."""
    text = text[:400].strip()
    word = _NO_PART_OF_A_NAME.sub("", text.casefold())
    if word in _BY_SPELLING or not word:
        return _BY_SPELLING.get(word)
    try:
        return from_katago(katago.settings_in(text))
    except ValueError:
        return None


def to_katago(rules: Rules) -> dict[str, str | bool]:
    """The JSON of KataGo's protocols, which other engines and GUIs have taken up."""
    return {
        "ko": rules.ko.upper(),
        "scoring": rules.scoring.upper(),
        "tax": str(rules.tax).upper(),
        "suicide": rules.suicide,
        "hasButton": rules.button,
        "whiteHandicapBonus": rules.handicap_bonus,
        "friendlyPassOk": rules.scoring == "area" and rules.removes_dead,
    }


def from_katago(settings: Any) -> Rules:
    """The rules that KataGo's JSON describes. What it leaves out is as in Tromp-Taylor's."""
    given = katago.completed(settings)
    words: dict[str, Any] = {k: given[k].lower() for k in ("ko", "scoring", "tax") if k in given}
    bonus: Any = given["whiteHandicapBonus"]
    rules = Rules(
        _TROMP_TAYLOR.name,
        **words,
        suicide=given["suicide"] == "1",
        handicap_bonus=bonus,
        button=given.get("hasButton") == "1",
        removes_dead=False,
    )
    # GUIs and older KataGos never say whether passes are friendly, and mean the usual thing.
    is_friendly = given.get("friendlyPassOk", str(int(rules != _TROMP_TAYLOR))) == "1"
    rules = replace(rules, removes_dead=is_friendly or rules.scoring == "territory")
    if replace(rules, name=DEFAULT_RULES.name) == replace(DEFAULT_RULES, ko="simple"):
        return DEFAULT_RULES  # as KataGo spells out `chinese`
    named = (known for known in _SPELLINGS if known == replace(rules, name=known.name))
    return next(named, None) or replace(rules, name=katago.long_name(to_katago(rules)))


def result_of(score: float) -> str:
    """The SGF result for Black's lead of `score` points."""
    return f"{'B' if score > 0 else 'W'}+{abs(score):g}" if score else "0"
