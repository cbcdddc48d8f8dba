"""The JSON API. Each request carries its whole game, so the server keeps no state."""

from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from goformer.players import RESIGN
from goformer.players.base import suggestions_of
from goformer.players.ending import final_count
from goformer.players.levels import LEVELS
from goformer.records import Game, GameTree
from goformer.records.formats.pgn import write_prompt
from goformer.records.titles import file_stem
from goformer.review.annotation import mark_territory
from goformer.review.reviewing import ising_model
from goformer.rules import Color, Rules, handicap_points, to_vertex
from goformer.rules.rule_sets import DEFAULT_RULES
from goformer.web.guard import MAX_BODY_BYTES
from goformer.web.jobs import Proceeding
from goformer.web.opening import MAX_MOVES, read_upload
from goformer.web.outline import geometry
from goformer.web.roster import Roster

MAX_PLAYOUTS = 20_000

Side = Literal["B", "W"]
Vertex = Annotated[str, Field(max_length=4)]
Words = Annotated[str | None, Field(max_length=MAX_BODY_BYTES)]
Size = Annotated[int, Field(ge=2, le=19)]
Komi = Annotated[float, Field(ge=-361, le=361)]
_Points = Annotated[list[Vertex], Field(max_length=361)]


class _EditBody(BaseModel):
    after: int
    B: _Points = []
    W: _Points = []
    empty: _Points = []


class _LikeliestBody(BaseModel):
    rules: str = Field(max_length=400)
    komi: float = Field(allow_inf_nan=False)


class GameBody(BaseModel):
    """As `Game.to_dict` writes it."""

    size: Size = 19
    komi: float | None = Field(None, allow_inf_nan=False)
    rules: Words = None
    setup: dict[Side, _Points] = {}
    moves: list[tuple[Side, Vertex]] = Field([], max_length=MAX_MOVES)
    edits: list[_EditBody] = Field([], max_length=MAX_MOVES)
    to_play: Side | None = None
    likeliest: _LikeliestBody | None = None
    result: Words = None
    black: Words = None
    white: Words = None
    black_rank: Words = None
    white_rank: Words = None
    date: Words = None


class Position(BaseModel):
    game: GameBody
    upto: int | None = None  # only this many of its moves

    def read(self) -> Game:
        game = Game.from_dict(self.game.model_dump())
        game.board()
        return game if self.upto is None else game.upto(self.upto)


class NewGame(BaseModel):
    size: Size = 19
    komi: Komi = 7.5
    handicap: int = Field(0, ge=0, le=9)
    black: Words = None
    white: Words = None
    rules: Words = None
    date: Words = None


class Play(Position):
    move: Vertex


class BySide(Position):
    color: Side


class Ask(Position):
    player: str
    playouts: int = Field(0, ge=0, le=MAX_PLAYOUTS)
    level: int | None = Field(None, ge=1, le=len(LEVELS))


class _Save(Position):
    dead: _Points | None = None  # given, the territory and the dead stones are marked


class Count(Position):
    dead: list[Vertex] | None = Field(None, max_length=361)  # by default, the judge's
    toggle: Vertex | None = None


class Territory(Position):
    temperature: float = Field(1.0, ge=0.25, le=4)
    endings: int = Field(0, ge=0, le=8)
    seed: int | None = Field(None, ge=0)  # for the endings


def _view(game: Game) -> dict[str, Any]:
    """All that the page needs to draw a position."""
    board = game.board()
    return {
        "game": game.to_dict(),
        "stones": board.stones.ravel().tolist(),
        **geometry(game.size),
        "turn": game.turn,
        "captures": board.captures,
        "passed_out": game.passes >= 2,
        "prompt": write_prompt(game),
    }


def routes(roster: Roster) -> APIRouter:
    """Plain functions run on threads, so one slow request holds up no other."""
    router = APIRouter()

    @router.get("/players")
    def players() -> list[dict[str, Any]]:
        return roster.describe()

    @router.post("/stronger")
    def stronger() -> list[dict[str, Any]]:
        """Downloads the stronger judge, and lists it among the players."""
        roster.add_stronger()
        return roster.describe()

    @router.post("/new")
    def new(body: NewGame) -> dict[str, Any]:
        stones = sorted(handicap_points(body.size, body.handicap)) if body.handicap else []
        rules = Rules.named(body.rules) if body.rules else DEFAULT_RULES
        fields = body.model_dump(exclude={"handicap", "rules"})
        return _view(Game(setup_black=tuple(stones), rules=rules, **fields))

    @router.post("/open")
    async def open_record(
        request: Request, proceed: Proceeding, name: str = "the record"
    ) -> dict[str, Any]:
        """The body is a record's bytes. A collection gives its first legal game, and lists all."""
        game, all_games = await run_in_threadpool(
            read_upload, await request.body(), name[:200], proceed
        )
        return _view(game) | all_games

    @router.post("/position")
    def position(body: Position) -> dict[str, Any]:
        return _view(body.read())

    @router.post("/play")
    def play(body: Play) -> dict[str, Any]:
        return _view(body.read().play(body.move))

    @router.post("/reply")
    def reply(body: Ask, proceed: Proceeding) -> dict[str, Any]:
        game = body.read()
        with roster.borrow(body.player, body.playouts, body.level) as player:
            proceed()
            move = player.choose(game, watch=proceed)
        return _view(game.resigned(game.turn) if move == RESIGN else game.play(move))

    @router.post("/undo")
    def undo(body: BySide) -> dict[str, Any]:
        """Takes back that side's resignation, or else its last move."""
        game, color = body.read(), Color(body.color)
        has_resigned = game == game.resigned(color)
        return _view(replace(game, result=None) if has_resigned else game.take_back(color))

    @router.post("/resign")
    def resign(body: BySide) -> dict[str, Any]:
        return _view(body.read().resigned(Color(body.color)))

    @router.post("/count")
    def count(body: Count) -> dict[str, Any]:
        game = body.read()
        board, final = game.board(), None
        if body.dead is None:
            with roster.borrow(roster.judge if roster.can_judge(game) else "patterns") as judge:
                final = final_count(judge, game)
            dead = set(final.dead)
        else:
            dead = {stone for vertex in body.dead for stone in board.chain(vertex)}
        dead ^= set(board.chain(body.toggle or "pass") * game.scoring_rules.removes_dead)
        counted = final.count if final and not body.toggle else game.count(dead)
        areas = board.ownership(dead)
        return {
            "dead": [to_vertex(point, game.size) for point in sorted(dead)],
            "ownership": counted.ownership.ravel().tolist(),
            "area": {color: int((areas == color.sign).sum()) for color in Color},
            "points": {Color.BLACK: counted.black_points, Color.WHITE: counted.white_points},
            "sums": counted.sums,
            "rules": game.scoring_rules.name,
            "result": counted.result,
        }

    @router.post("/sgf")
    def sgf(body: _Save) -> dict[str, str]:
        game = body.read()
        text = game.to_sgf()
        if body.dead is not None:
            tree, owners = GameTree.from_sgf(text), game.count(body.dead).ownership.ravel().tolist()
            dead = [stone for vertex in body.dead for stone in game.board().chain(vertex)]
            mark_territory(
                tree.main_line()[-1], game, owners, dead * game.scoring_rules.removes_dead
            )
            text = tree.to_sgf()
        return {"sgf": text, "name": f"{file_stem(game)}.sgf"}

    @router.post("/suggest")
    def suggest(body: Ask, proceed: Proceeding) -> list[dict[str, Any]]:
        game = body.read()
        with roster.borrow(body.player, body.playouts, body.level) as player:
            proceed()
            if (options := player.player_options()) and options.searches:
                result = player.analyze_in_steps(game, options.effort, options.seconds, proceed)
                best = suggestions_of(result, game.size)
            else:
                best = player.suggest(game)
        return list(map(asdict, best[:6]))

    @router.post("/territory")
    def territory(body: Territory) -> dict[str, Any]:
        from goformer.review.territory import predict_territory

        game = body.read()
        seen = predict_territory(
            game,
            ising_model(),
            temperature=body.temperature,
            endings=body.endings,
            seed=body.seed,
        )
        endings = [ending.ravel().tolist() for ending in seen.endings]
        return {
            "ownership": seen.ownership.ravel().tolist(),
            "score": seen.score,
            "endings": endings,
        }

    return router
