"""Recent reviews and judgements, so that a request takes up where the last one stopped."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache

from goformer.records import Game
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Judge
from goformer.review.reviewer import Reviewer

MOST_REVIEWS, _MOST_POSITIONS = 64, 2000
_ABANDONED_SECONDS = 30


@dataclass
class _Work:
    reviewer: Reviewer
    lock: threading.Lock = field(default_factory=threading.Lock)
    asked: float = 0.0  # by `time.monotonic`


class Desk:
    """A review that someone still asks about is never dropped. If the desk is full, others wait."""

    def __init__(self) -> None:
        self._reviews: dict[Hashable, _Work] = {}
        self._lock = threading.Lock()
        self._slots = lru_cache(_MOST_POSITIONS)(lambda _: list[PositionReview]())

    def review(
        self, game: Game, dead: list[int] | None, name: str, judge: Judge, seconds: float
    ) -> tuple[Review, bool]:
        """The review after `seconds` more of work, and whether it is done."""
        key = _key(game, name, judge), None if dead is None else tuple(dead)
        deadline = time.monotonic() + seconds
        while not (work := self._place_for(key, game, dead)):
            judge.proceed()
            if time.monotonic() >= deadline:
                return Review(game, [], name), False
            time.sleep(0.05)
        with work.lock:
            reviewer = work.reviewer
            while not reviewer.is_done:
                reviewer.step(judge)
                work.asked = time.monotonic()
                if work.asked >= deadline:
                    break
            return Review(game, list(reviewer.positions), name), reviewer.is_done

    def position(self, record: Game, game: Game, name: str, judge: Judge) -> PositionReview:
        """`game` is any position of `record`."""
        if not (slot := self._slots((_key(game, name, judge), record.moves[:1]))):
            slot.append(Reviewer(record).study(game, judge))
        return slot[0]

    def _place_for(self, key: Hashable, game: Game, dead: list[int] | None) -> _Work | None:
        with self._lock:
            now, reviews = time.monotonic(), self._reviews
            if key not in reviews and len(reviews) >= MOST_REVIEWS:
                idle = [
                    other
                    for other, work in reviews.items()
                    if work.reviewer.is_done or now - work.asked > _ABANDONED_SECONDS
                ]
                if not idle:
                    return None
                del reviews[min(idle, key=lambda other: reviews[other].asked)]
            work = reviews[key] = reviews.get(key) or _Work(Reviewer(game, dead))
            work.asked = now
            return work


def _key(game: Game, name: str, judge: Judge) -> Hashable:
    return game, game.turn, game.terms, name, judge.depth
