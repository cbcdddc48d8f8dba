"""What a run of `improve` is asked for, and the size of each round that follows from it."""

import math
from dataclasses import dataclass
from functools import cached_property

from goformer._support.checks import check_between, check_counts
from goformer.data_scripts.playing import Games
from goformer.errors import GoformerError
from goformer.models.recipe import Recipe
from goformer.models.registry import all_kinds
from goformer.players.self_player import SelfPlay
from goformer.rules.coordinates import check_size
from goformer.search.forest import Root

_SMALL_BOARD = 9
_LEAST_HINDSIGHT = 0.94  # so a judgement looks some 16 moves ahead
_FULL_SHARE = 1 / 3
_POINTS_A_ROUND, _MOST_GROWTH = 512 * 81, 4  # games times the board's area; later rounds are larger
_POINTS_A_MATCH, _LEAST_GAMES = 96 * 81, 48
_MATCH_VISITS = 4  # enough for the judgement to count, beside the policy
_REUSE = 3  # how often a position is learned from
_DECAY, _LEAST_RATE = 0.9, 0.3  # of the learning rate, each round and in all


@dataclass(frozen=True, kw_only=True)
class Settings:
    """As `improve` takes them. `init_from` is only the first network."""

    recipe: str
    init_from: str | None
    teacher: str | None
    dataset: str | None
    sizes: tuple[int, ...]
    config_overrides: str | None
    games: int | None
    match_games: int | None
    visits: int
    search: Root
    window: int
    learning_rate: float | None
    seed: int
    has_gpu: bool

    def __post_init__(self) -> None:
        check_counts(1, games=self.games, window=self.window)
        check_counts(2, visits=self.visits, match_games=self.match_games)
        check_counts(0, seed=self.seed)
        check_between(0, 1, learning_rate=self.learning_rate or 0)
        for size in self.sizes:
            check_size(size)
        if self.search not in ("gumbel", "noise"):
            raise GoformerError(f"search must be gumbel or noise, not {self.search!r}")
        if self.dataset and not self.teacher:
            raise GoformerError("a dataset's games need a teacher to label them")
        if self.init_from and self.config_overrides:
            raise GoformerError("config_overrides describes a new network; drop it or init_from")
        self.recipe_class  # noqa: B018

    @cached_property
    def recipe_class(self) -> type[Recipe]:
        named = [kind for kind in all_kinds() if kind.trains and kind.name == self.recipe]
        if named and named[0].recipe().judging_overrides:
            return named[0].recipe()
        able = [
            kind.name for kind in all_kinds() if kind.trains and kind.recipe().judging_overrides
        ]
        raise GoformerError(f"{self.recipe!r} cannot be improved: choose from {', '.join(able)}")

    @property
    def is_from_nothing(self) -> bool:
        return not self.init_from and not self.teacher

    @property
    def new_network(self) -> str:
        """Its `config_overrides`. On a CPU, only a small one plays enough games to learn."""
        is_small = self.is_from_nothing and not self.has_gpu and max(self.sizes) <= _SMALL_BOARD
        recipe = self.recipe_class
        parts = recipe.judging_overrides, recipe.small_overrides * is_small, self.config_overrides
        return ",".join(filter(None, parts))

    def plan(self, number: int) -> Games:
        """An untrained network's judgements are worth no long search, and no trust."""
        learned = number - 1 if self.is_from_nothing else math.inf
        search = SelfPlay(
            visits=self.visits if learned else 2,
            root=self.search,
            full_share=_FULL_SHARE,
            to_the_end=self.is_from_nothing,
        )
        return Games(
            sizes=self.sizes,
            seed=self.seed * 1_000_000 + number,
            varied=True,
            search=None if self.teacher else search,
            hindsight=max(1 - learned / 100, _LEAST_HINDSIGHT),
        )

    def games_in(self, number: int) -> int:
        growth = min(1 + (number - 1) / 4, _MOST_GROWTH) * (8 if self.has_gpu else 1)
        return self.games or max(round(growth * _POINTS_A_ROUND / self._area), _LEAST_GAMES)

    @property
    def games_in_match(self) -> int:
        return 2 * (
            (self.match_games or max(round(_POINTS_A_MATCH / self._area), _LEAST_GAMES)) // 2
        )

    @property
    def match_search(self) -> SelfPlay | None:
        return (
            None
            if self.teacher
            else SelfPlay(visits=_MATCH_VISITS, to_the_end=self.is_from_nothing)
        )

    def window_of(self, number: int) -> int:
        """The first rounds' games are soon outgrown."""
        return min(2 + number // 4, self.window)

    @property
    def games_a_step(self) -> int:
        usual = self.recipe_class.defaults["per_device_train_batch_size"]
        return 4 * usual if self.has_gpu else min(usual, 20)

    def steps_for(self, games: int, positions: int, ranks: int) -> int:
        """A step takes a third of each of its games' labels, and up to 16."""
        taken = min(math.ceil(positions / games / 3), 16)
        return math.ceil(_REUSE * positions / (max(taken, 1) * self.games_a_step * ranks))

    def rate_in(self, number: int) -> float:
        recipe = self.recipe_class
        usual = recipe.fine_tuning_rate if self.init_from else recipe.defaults["learning_rate"]
        return (self.learning_rate or usual or 0) * max(_DECAY ** (number - 1), _LEAST_RATE)

    @property
    def _area(self) -> float:
        return sum(size**2 for size in self.sizes) / len(self.sizes)
