"""The web application, and running it on this computer alone."""

import shlex
import shutil
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from goformer.errors import GoformerError, first_line
from goformer.models.registry import all_downloads
from goformer.players.base import STRONGER_JUDGE
from goformer.players.levels import LEVELS
from goformer.web.api import routes
from goformer.web.guard import LocalOnly
from goformer.web.inlining import STATIC
from goformer.web.jobs import Abandoned, StopAbandonedWork
from goformer.web.review_api import review_routes
from goformer.web.roster import Roster

_HOST, _PORT = "127.0.0.1", 8019


def create_app(players: Sequence[str] = (), *, judge: str | None = None) -> FastAPI:
    """An app that offers `players` and the bundled ones. `judge` reviews, counts and hints."""
    roster = Roster(players, judge)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        roster.close()

    # FastAPI's documentation pages load scripts from another host.
    app = FastAPI(title="goformer", docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.stopping = threading.Event()
    app.add_middleware(StopAbandonedWork, stopping=app.state.stopping)
    app.add_middleware(LocalOnly)
    app.include_router(routes(roster), prefix="/api")
    app.include_router(review_routes(roster), prefix="/api")

    @app.get("/api/settings")
    def settings(request: Request) -> dict[str, Any]:
        command = _command(players, judge, request.url.port or 80)
        stronger = {"name": STRONGER_JUDGE, "megabytes": all_downloads()[STRONGER_JUDGE].megabytes}
        return {
            "judge": roster.judge,
            "stronger": stronger,
            "levels": len(LEVELS),
            "command": command,
        }

    app.mount("/", StaticFiles(directory=STATIC, html=True))
    _word_refusals(app)
    return app


def _word_refusals(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def refuse_route(request: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @app.exception_handler(Abandoned)
    def give_up(request: Request, error: Abandoned) -> JSONResponse:
        return JSONResponse({"error": "the server is stopping"}, status_code=503)

    @app.exception_handler(Exception)
    def fail(request: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"error": f"the server failed: {first_line(error)}"}, status_code=500)

    @app.exception_handler(GoformerError)
    def refuse(request: Request, error: GoformerError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, status_code=400)

    @app.exception_handler(RequestValidationError)
    def refuse_shape(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:])) or "the request"
        return JSONResponse({"error": f"{field}: {first['msg']}"}, status_code=422)


def _command(players: Sequence[str], judge: str | None, port: int) -> str:
    """What starts this server again."""
    is_on_path = Path(shutil.which("goformer") or "").parent == Path(sys.executable).parent
    words = ["goformer"] if is_on_path else [sys.executable, "-m", "goformer"]
    words += ["serve", *players, *(["--judge", judge] if judge else [])]
    return shlex.join(words + ([] if port == _PORT else ["--port", str(port)]))


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        app: Any = self.config.app
        app.state.stopping.set()
        super().handle_exit(sig, frame)


def serve(
    players: Sequence[str] = (),
    *,
    port: int = _PORT,
    open_browser: bool = False,
    judge: str | None = None,
) -> None:
    """Serve the page on 127.0.0.1 until interrupted."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise GoformerError(f"port {port} is not free ({error.strerror}); pass --port") from None
    with listener:
        print("Loading the models. The first time, compiling takes a minute.", file=sys.stderr)
        app = create_app(players, judge=judge)
        url = f"http://{_HOST}:{listener.getsockname()[1]}/"
        print(f"Play at {url} (Ctrl-C stops)", flush=True)
        if open_browser:
            webbrowser.open(url)
        # An upload that has stalled must not keep the server from stopping.
        _Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=3)).run(
            [listener]
        )
