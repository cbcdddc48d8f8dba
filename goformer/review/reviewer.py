"""A review in small steps: a first look at each position, and then searches of the worst moves."""

from collections.abc import Sequence
from dataclasses import replace

from goformer.records import Game
from goformer.review.findings import Mistake, PositionReview, Review
from goformer.review.judge import Judge
from goformer.review.steadying import steadied

# A search moves the figures of two positions, and so may make a neighbouring move one of the worst.
WORST_CHECKED, ALWAYS_CHECKED_LOSS, MOST_SEARCHES = 8, 6.0, 36


class Reviewer:
    """A step that is interrupted changes nothing, so the review can go on later.

    Args:
        dead: the dead stones at the end, if the record marks them.
    """

    def __init__(self, game: Game, dead: Sequence[int] | None = None) -> None:
        self._game, self._dead = game, dead
        self._searches, self._lengthened = 0, set[int]()
        self._seen: list[PositionReview] = []  # as the judge gave them
        self.positions: list[PositionReview] = []
        self.is_done = False

    def step(self, judge: Judge) -> None:
        if len(self.positions) <= len(self._game.moves):
            self._look_further(judge)
            is_whole = len(self._seen) > len(self._game.moves)
            self.positions = steadied(self._game, self._seen) if is_whole else list(self._seen)
            return
        mistakes = Review(self._game, self.positions).mistakes
        if (number := self._next_to_search(mistakes)) is not None:
            self._seen[number] = judge.study(self._game.upto(number))
            self.positions = steadied(self._game, self._seen)
            self._searches += 1
        elif waiting := {mistake.move - 1 for mistake in mistakes} - self._lengthened:
            number = min(waiting)
            line = judge.lengthened(self._game.upto(number), self.positions[number].best_line)
            self.positions[number] = replace(self.positions[number], best_line=line)
            self._lengthened.add(number)
        else:
            self.is_done = True

    def _look_further(self, judge: Judge) -> None:
        game, start = self._game, len(self.positions)
        if numbers := range(start, min(start + judge.batch, len(game.moves))):
            self._seen += judge.glance([game.upto(number) for number in numbers])
        else:
            self._seen.append(judge.count(game, self._dead) or judge.study(game))

    def _next_to_search(self, mistakes: list[Mistake]) -> int | None:
        if self._searches >= MOST_SEARCHES:
            return None
        for rank, mistake in enumerate(mistakes):
            is_large = rank < WORST_CHECKED or mistake.points_lost >= ALWAYS_CHECKED_LOSS
            if is_large and not mistake.checked:
                return mistake.move - 1 + self.positions[mistake.move - 1].searched
        return None
