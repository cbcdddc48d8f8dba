"""The routes of the Review tab. The server remembers recent work, but needs none of it."""

import threading
import time
from collections.abc import Hashable
from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from goformer._support.naming import shared_name
from goformer.records import Game, GameTree
from goformer.records.formats.pgn import write_prompt
from goformer.review.annotation import annotate, describe, marked_dead
from goformer.review.findings import PositionReview, Review
from goformer.review.judge import Proceed
from goformer.review.reviewer import Reviewer
from goformer.web.guard import MAX_BODY_BYTES
from goformer.web.jobs import Proceeding
from goformer.web.opening import checked_game, file_stem
from goformer.web.outline import Study, figures_of, findings_of
from goformer.web.roster import Roster
from goformer.web.standalone import page_of

MAX_TRIED, MAX_DEPTH = 1000, 10
_SECONDS_AN_ANSWER = 0.4


class Record(BaseModel):
    sgf: str = Field(max_length=MAX_BODY_BYTES)
    tried: list[tuple[int, Annotated[str, Field(max_length=4)]]] = Field([], max_length=MAX_TRIED)

    def read(self) -> Study:
        tree = GameTree.from_sgf(self.sgf)
        checked_game(tree)
        return Study(tree, self.tried)


class Judged(Record):
    judge: str | None = Field(None, max_length=10_000)
    depth: int = Field(1, ge=1, le=MAX_DEPTH)  # multiplies the effort of each search


class AtNode(Judged):
    node: int


class Save(Judged):
    format: Literal["sgf", "html"] = "sgf"


class _Desk:
    """Recent reviews and judgements, so that a request takes up where the last one stopped."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._reviewers = lru_cache(8)(self._start)
        self._slots = lru_cache(2 * MAX_TRIED)(self._empty_slot)

    def review(
        self, study: Study, body: Judged, proceed: Proceed, seconds: float
    ) -> tuple[Review, bool]:
        """The review after `seconds` more of work, and whether it is done."""
        game, name, dead = study.game, body.judge or self._roster.judge, marked_dead(study.tree)
        marked = None if dead is None else tuple(dead)
        reviewer, lock = self._reviewers(game, marked, (game.turn, game.terms, name, body.depth))
        with lock, self._roster.judging(name, proceed, body.depth) as judge:
            deadline = time.monotonic() + seconds
            while not reviewer.is_done and time.monotonic() < deadline:
                reviewer.step(judge)
            return Review(game, list(reviewer.positions), name), reviewer.is_done

    def position(self, game: Game, body: Judged, proceed: Proceed) -> PositionReview:
        slot = self._slots(
            (game, game.turn, game.terms, body.judge or self._roster.judge, body.depth)
        )
        if not slot:
            with self._roster.judging(body.judge, proceed, body.depth) as judge:
                slot.append(judge.count(game) or judge.study(game))
        return slot[0]

    @staticmethod
    def _start(
        game: Game, dead: tuple[int, ...] | None, key: Hashable
    ) -> tuple[Reviewer, threading.Lock]:
        return Reviewer(game, dead), threading.Lock()

    @staticmethod
    def _empty_slot(key: Hashable) -> list[PositionReview]:
        return []


def review_routes(roster: Roster) -> APIRouter:
    router, desk = APIRouter(prefix="/record"), _Desk(roster)

    @router.post("/outline")
    def outline(body: Record, proceed: Proceeding) -> dict[str, Any]:
        return body.read().outline(proceed)

    @router.post("/review")
    def review(body: Judged, proceed: Proceeding) -> dict[str, Any]:
        """The review so far. Ask again until it is `done`."""
        found, is_done = desk.review(body.read(), body, proceed, _SECONDS_AN_ANSWER)
        return findings_of(found) | {"done": is_done}

    @router.post("/game")
    def game(body: AtNode) -> dict[str, Any]:
        found = body.read().node(body.node).game()
        return {"game": found.to_dict(), "prompt": write_prompt(found)}

    @router.post("/judge")
    def judge(body: AtNode, proceed: Proceeding) -> dict[str, Any]:
        return figures_of(desk.position(body.read().node(body.node).game(), body, proceed))

    @router.post("/save")
    def save(body: Save, proceed: Proceeding) -> dict[str, str]:
        study = body.read()
        found, _ = desk.review(study, body, proceed, float("inf"))
        tried = {n: desk.position(node.game(), body, proceed) for n, node in study.tried.items()}
        name = f"{file_stem(study.game)}-review.{body.format}"
        if body.format == "html":
            return {"name": name, "text": page_of([(study, found, tried)])}
        annotate(study.tree, found)
        for number, seen in tried.items():
            study.node(number).add_comment(describe(seen, shared_name(found.judge)))
        return {"name": name, "text": study.tree.to_sgf()}

    return router
