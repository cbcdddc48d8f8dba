"""A game's *terms* are its rules, komi and handicap. Here a silent record gets its likeliest ones.

The readers ask once, while the whole record is at hand. Each position of the game then keeps the
answer, though it has no result to go by.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from goformer.rules import Rules, pass_index
from goformer.rules.rule_sets import DEFAULT_RULES
from goformer.rules.territory import has_open_points

if TYPE_CHECKING:
    from goformer.records.game import Game

AnyGame = TypeVar("AnyGame", bound="Game")

DEFAULT_KOMI, HANDICAP_KOMI = 7.5, 0.5
_AREA, _TERRITORY, _ING = DEFAULT_RULES, Rules.named("japanese"), Rules.named("ing")
_RULES_BY_KOMI = {4.5: _TERRITORY, 6.5: _TERRITORY, 7: _AREA, 7.5: _AREA, 8: _ING}
_WHOLE_KOMI = {"new-zealand": 7.0, "ing": 8.0}
# The commonest komi in the professional games before each year.
_FIRST_KOMI_YEAR, _KOMI_UNTIL = 1950, {1965: 4.5, 2002: 5.5}
_IN_CHINA = re.compile(
    r"(?i)china|chinese|beijing|shanghai|chengdu|hangzhou|guangzhou|中[国國]|北京|上海|foxwq|野狐"
)
_COUNTS_TERRITORY = re.compile(
    r"(?i)japan|ki-in|tokyo|osaka|korea|seoul|日本|棋院|東京|韓国|한국|서울"
    r"|kgs|\bigs\b|pandanet|tygem|wbaduk|\bogs\b|online-go"
)


class Terms(NamedTuple):
    """What a game is played and counted by.

    Attributes:
        assumed: `"rules"` and `"komi"`, for each of them that the game does not state.
    """

    rules: Rules
    komi: float
    handicap: int
    assumed: tuple[str, ...]

    def assumptions(self) -> str:
        """Such as `japanese rules and no komi`; empty if nothing is assumed."""
        komi = f"komi {self.komi:g}" if self.komi else "no komi"
        words = {"rules": f"{self.rules} rules", "komi": komi}
        return " and ".join(words[name] for name in self.assumed)


class Likeliest(NamedTuple):
    """What stands in where a record is silent."""

    rules: Rules
    komi: float


def with_likeliest(game: AnyGame, place: str = "", is_even: bool = True) -> AnyGame:
    """A record's `game`, with the terms that it leaves out.

    Args:
        place: any words of the record on its country or server.
        is_even: false if the record says that Black had the first move as a handicap.
    """
    if game.rules and game.komi is not None:
        return game
    rules = game.rules or _likeliest_rules(game, place)
    is_even = is_even and not game.handicap
    komi = _likeliest_komi(game, rules, is_even) if game.komi is None else game.komi
    known = object.__new__(type(game))  # `replace` would slow the reading of a record by a tenth
    vars(known).update(vars(game), likeliest=Likeliest(rules, komi))
    return known


def restated(game: AnyGame) -> AnyGame:
    """`game` as it must be written for a reader to reach its terms without the evidence it lost."""
    if not game.likeliest:
        return game
    if not game.rules and _likeliest_rules(game, "") != game.scoring_rules:
        game = replace(game, rules=game.scoring_rules)
    if game.komi is None and with_likeliest(game).scoring_komi != game.scoring_komi:
        return restated(replace(game, komi=game.scoring_komi))
    return game


def _likeliest_rules(game: "Game", place: str) -> Rules:
    by_komi = _RULES_BY_KOMI.get(game.komi or 0)
    if by_komi and by_komi.scoring == "area":
        return by_komi
    if by_ending := _rules_by_ending(game, is_in_doubt=not (by_komi or game.date)):
        return by_ending
    if by_komi:
        return by_komi
    if _IN_CHINA.search(place):
        return _AREA
    # Nine in ten of the dated games that we know of, professional or not, count territory.
    is_territory = game.date or game.komi == 5.5 or _COUNTS_TERRITORY.search(place)
    return _TERRITORY if is_territory else _AREA


def _rules_by_ending(game: "Game", is_in_doubt: bool) -> Rules | None:
    """Who counts area fills the neutral points, and a full board's area has a fixed parity."""
    margin = game.margin
    if margin is not None and margin % 0.5:  # quarters are a Chinese count, in stones
        return _AREA
    if margin is None and (game.winner or not is_in_doubt):
        return None
    if not (is_in_doubt and margin is not None) and game.passes < 2:
        return None
    try:
        stones = game.board().stones
    except ValueError:  # the reader reports it
        return None
    if np.count_nonzero(stones) < stones.size / 3:  # too few for a game that was played out
        return None
    if has_open_points(stones):
        return _TERRITORY
    if margin is None or game.komi is None:
        return None
    played = sum(color.sign for color, point in game.moves if point != pass_index(game.size))
    surplus = len(game.setup_black) - len(game.setup_white) + played
    extras = {_AREA: _AREA.compensation(game.handicap), _TERRITORY: surplus}
    fitting = [r for r, n in extras.items() if (margin + game.komi + n - stones.size) % 2 == 0]
    return fitting[0] if len(fitting) == 1 else None


def _likeliest_komi(game: "Game", rules: Rules, is_even: bool) -> float:
    margin, digits = game.margin, (game.date or "")[:4]
    year = int(digits) if digits.isdecimal() else None
    if margin is not None and margin.is_integer():
        return _WHOLE_KOMI.get(rules.name, 0.0) if is_even else 0.0
    if margin is None and year and year < _FIRST_KOMI_YEAR:
        return 0.0
    if not is_even:
        return HANDICAP_KOMI
    if margin is None and rules.name in _WHOLE_KOMI:
        return _WHOLE_KOMI[rules.name]
    usual = DEFAULT_KOMI if rules.scoring == "area" else 6.5
    return next((komi for end, komi in _KOMI_UNTIL.items() if year and year < end), usual)
