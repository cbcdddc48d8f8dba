"""The web application, and running it on this computer alone."""

import socket
import sys
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from goformer.errors import GoformerError
from goformer.web.api import routes
from goformer.web.guard import LocalOnly
from goformer.web.roster import Roster

_HOST = "127.0.0.1"


def create_app(players: Sequence[str] = ()) -> FastAPI:
    """An app that offers `players` and the bundled ones."""
    # FastAPI's documentation pages load scripts from another host.
    app = FastAPI(title="goformer", docs_url=None, redoc_url=None)
    app.add_middleware(LocalOnly)
    app.include_router(routes(Roster(players)), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))

    @app.exception_handler(GoformerError)
    def refuse(request: Request, error: GoformerError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, status_code=400)

    @app.exception_handler(RequestValidationError)
    def refuse_shape(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:])) or "the request"
        return JSONResponse({"error": f"{field}: {first['msg']}"}, status_code=422)

    return app


def serve(players: Sequence[str] = (), *, port: int = 8019, open_browser: bool = False) -> None:
    """Serve the page on 127.0.0.1 until interrupted."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise GoformerError(f"port {port} is not free ({error.strerror}); pass --port") from None
    with listener:
        print("Loading the models. The first time, compiling takes a minute.", file=sys.stderr)
        app = create_app(players)
        url = f"http://{_HOST}:{listener.getsockname()[1]}/"
        print(f"Play at {url} (Ctrl-C stops)", flush=True)
        if open_browser:
            webbrowser.open(url)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
