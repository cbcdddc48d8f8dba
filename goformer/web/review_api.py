"""The routes of the Review tab. The server remembers recent work, but needs none of it."""

import math
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from goformer._support.naming import shared_name
from goformer.records import GameTree
from goformer.records.formats.pgn import write_prompt
from goformer.records.titles import file_stem
from goformer.review.annotation import annotate, describe, mark_territory, marked_dead
from goformer.review.findings import Review
from goformer.review.judge import Judge
from goformer.review.reviewing import judged_variations
from goformer.review.solving import Solver
from goformer.rules import Rules, to_index
from goformer.web.api import Komi, Vertex
from goformer.web.desk import Desk
from goformer.web.guard import MAX_BODY_BYTES
from goformer.web.jobs import Proceeding
from goformer.web.opening import checked_game
from goformer.web.outline import Study, figures_of, findings_of
from goformer.web.roster import Roster
from goformer.web.standalone import page_of

MAX_TRIED, MAX_DEPTH = 1000, 10
_SECONDS_AN_ANSWER, _SECONDS_TO_SOLVE = 0.4, 4.0


class Record(BaseModel):
    """`rules`, `komi` and `dead` correct the record, or what was assumed of it."""

    sgf: str = Field(max_length=MAX_BODY_BYTES)
    tried: list[tuple[int, Vertex]] = Field([], max_length=MAX_TRIED)
    rules: Annotated[str, Field(max_length=400)] | None = None
    komi: Komi | None = None
    dead: Annotated[list[Vertex], Field(max_length=361)] | None = None

    def read(self) -> Study:
        tree = GameTree.from_sgf(self.sgf)
        game = checked_game(tree)
        if self.rules or self.komi is not None:
            # What is assumed of the one may depend on the other, so both are stated.
            tree.root.set(
                "RU", Rules.named(self.rules).name if self.rules else game.scoring_rules.name
            )
            tree.root.set("KM", f"{game.scoring_komi if self.komi is None else self.komi:g}")
        return Study(tree, self.tried)

    def dead_points(self, study: Study) -> list[int] | None:
        if self.dead is None:
            return None
        stones = study.game.board().stones.ravel()
        points = {to_index(vertex, study.game.size) for vertex in self.dead}
        return sorted(point for point in points if point < len(stones) and stones[point])


class Judged(Record):
    judge: str | None = Field(None, max_length=10_000)
    depth: int = Field(1, ge=1, le=MAX_DEPTH)  # multiplies the effort of each search


class AtNode(Judged):
    node: int


class AtStone(AtNode):
    at: Vertex | None = None


class Save(Judged):
    format: Literal["sgf", "html", "record"] = "sgf"  # the last is SGF without a review


def review_routes(roster: Roster) -> APIRouter:
    router, desk = APIRouter(prefix="/record"), Desk()

    def reviewed(study: Study, body: Judged, judge: Judge, seconds: float) -> tuple[Review, bool]:
        name, marked = body.judge or roster.judge, marked_dead(study.tree)
        found, is_done = desk.review(study.game, marked, name, judge, seconds)
        dead, last = body.dead_points(study), found.positions[-1:]
        if dead is not None and last and last[0].ending:  # a recount needs no new review
            recounted = judge.count(study.game, dead) or last[0]
            found = replace(found, positions=[*found.positions[:-1], recounted])
        return found, is_done

    @router.post("/outline")
    def outline(body: Record, proceed: Proceeding) -> dict[str, Any]:
        return body.read().outline(proceed)

    @router.post("/review")
    def review(body: Judged, proceed: Proceeding) -> dict[str, Any]:
        """The review so far. Ask again until it is `done`."""
        with roster.judging(body.judge, proceed, body.depth) as judge:
            found, is_done = reviewed(body.read(), body, judge, _SECONDS_AN_ANSWER)
        return findings_of(found) | {"done": is_done}

    @router.post("/game")
    def game(body: AtNode) -> dict[str, Any]:
        found = body.read().node(body.node).game()
        return {"game": found.to_dict(), "prompt": write_prompt(found)}

    @router.post("/judge")
    def judge(body: AtNode, proceed: Proceeding) -> dict[str, Any]:
        study, name = body.read(), body.judge or roster.judge
        with roster.judging(name, proceed, body.depth) as judge:
            return figures_of(desk.position(study.game, study.node(body.node).game(), name, judge))

    @router.post("/solve")
    def solve(body: AtStone, proceed: Proceeding) -> dict[str, Any]:
        position = body.read().node(body.node).game()
        with roster.judging(body.judge, proceed) as judge:
            solver = Solver(judge.player, position, body.at, proceed)
            found = solver.solve(position, _SECONDS_TO_SOLVE * min(body.depth, 5))
        return asdict(found) | {"sentences": found.sentences()}

    @router.post("/save")
    def save(body: Save, proceed: Proceeding) -> dict[str, str]:
        study, name = body.read(), body.judge or roster.judge
        stem = file_stem(study.game)
        if body.format == "record":
            _mark_dead(study, body)
            return {"name": f"{stem}.sgf", "text": study.tree.to_sgf()}
        with roster.judging(name, proceed, body.depth) as judge:
            found, _ = reviewed(study, body, judge, math.inf)
            tried = {
                number: desk.position(study.game, node.game(), name, judge)
                for number, node in study.tried.items()
            }
            if body.format == "html":
                recorded = study.nodes[: len(study.nodes) - len(tried)]
                aside = judged_variations(recorded, study.game, judge) | tried
                return {"name": f"{stem}-review.html", "text": page_of([(study, found, aside)])}
        _mark_dead(study, body)
        annotate(study.tree, found)
        for number, seen in tried.items():
            study.node(number).add_comment(describe(seen, shared_name(found.judge)))
        return {"name": f"{stem}-review.sgf", "text": study.tree.to_sgf()}

    return router


def _mark_dead(study: Study, body: Record) -> None:
    """As the record's own marks, which a later review keeps."""
    if (dead := body.dead_points(study)) is not None:
        line = study.tree.main_line()
        for node in line:
            node.set("TB")
            node.set("TW")
        mark_territory(
            line[-1], study.game, study.game.count(dead).ownership.ravel().tolist(), dead
        )
