"""A review in small steps: a first look at each position, and then searches of the worst moves."""

from collections.abc import Sequence
from dataclasses import replace

from goformer.records import Game
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Judge
from goformer.review.mistakes import BANDS, Mistake, band_of
from goformer.review.problem_judge import judge_locally
from goformer.review.reasons import ABOUT_LIFE
from goformer.review.steadying import steadied
from goformer.search.fight import is_problem

# A search moves the figures of two positions, and so may make a neighbouring move one of the worst.
WORST_CHECKED, ALWAYS_CHECKED_LOSS, MOST_SEARCHES = 8, BANDS["mistake"], 64


class Reviewer:
    """A step that is interrupted changes nothing, so the review can go on later.

    Args:
        dead: the dead stones at the end, if the record marks them.
    """

    def __init__(self, game: Game, dead: Sequence[int] | None = None) -> None:
        self._game, self._dead = game, dead
        self._searches, self.is_problem = 0, is_problem(game)
        self._to_lengthen: list[int] | None = None  # once the searches are over
        self._seen: list[PositionReview] = []  # as the judge gave them
        self._first_leads: list[float] = []
        self.positions: list[PositionReview] = []
        self.is_done = False

    def step(self, judge: Judge) -> None:
        if self.is_problem:
            self._read_further(judge)
        elif len(self.positions) <= len(self._game.moves):
            self._look_further(judge)
            self._first_leads += [seen.black_lead for seen in self._seen[len(self._first_leads) :]]
            is_whole = len(self._seen) > len(self._game.moves)
            self.positions = steadied(self._game, self._seen) if is_whole else list(self._seen)
        elif self._to_lengthen is None:
            self._check(judge)
        elif self._to_lengthen:
            number = self._to_lengthen[-1]
            line = judge.lengthened(self._game.upto(number), self.positions[number].best_line)
            self.positions[number] = replace(self.positions[number], best_line=line)
            self._to_lengthen.pop()
        else:
            self.is_done = True

    def study(self, game: Game, judge: Judge) -> PositionReview:
        """Another position of the record, such as one in a variation."""
        if self.is_problem:
            return judge_locally(self._game, game, judge)
        return judge.count(game) or judge.study(game)

    def _read_further(self, judge: Judge) -> None:
        self.positions.append(self.study(self._game.upto(len(self.positions)), judge))
        self.is_done = len(self.positions) > len(self._game.moves)

    def _look_further(self, judge: Judge) -> None:
        game, start = self._game, len(self.positions)
        if numbers := range(start, min(start + judge.batch, len(game.moves))):
            self._seen += judge.glance([game.upto(number) for number in numbers])
        else:
            self._seen.append(judge.count(game, self._dead) or judge.study(game))

    def _check(self, judge: Judge) -> None:
        review = Review(self._game, self.positions)
        number = self._next_to_search(review.losses)
        if number is None and (number := self._next_claim(review.mistakes)) is None:
            shown = {mistake.move - side for mistake in review.mistakes for side in (0, 1)}
            self._to_lengthen = [n for n in sorted(shown) if not self.positions[n].ending]
            return
        self._seen[number] = judge.study(self._game.upto(number))
        self.positions = steadied(self._game, self._seen, self._first_leads)
        self._searches += 1

    def _next_claim(self, mistakes: list[Mistake]) -> int | None:
        """One look is too often wrong about life and death to say that stones are lost."""
        moves = (move for each in mistakes if each.reason in ABOUT_LIFE for move in each.moves)
        around = (number for move in moves for number in (move - 1, move))
        return next((number for number in around if not self.positions[number].searched), None)

    def _next_to_search(self, losses: list[float]) -> int | None:
        if self._searches >= MOST_SEARCHES:
            return None
        for rank, count in enumerate(sorted(range(len(losses)), key=lambda n: -losses[n])):
            is_large = rank < WORST_CHECKED or losses[count] >= ALWAYS_CHECKED_LOSS
            waiting = [n for n in (count, count + 1) if not self.positions[n].searched]
            if is_large and band_of(losses[count]) and waiting:
                return waiting[0]
        return None
