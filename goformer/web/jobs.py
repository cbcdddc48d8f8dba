"""Telling a request's work to stop, once its client has gone or the server is stopping."""

import asyncio
import threading
from typing import Annotated

from fastapi import Depends, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from goformer.review.judge import Proceed


class Abandoned(Exception):
    """Nobody waits for this work any more."""


class StopAbandonedWork:
    """Reads a request whole, and then listens for its client's leaving while the work runs."""

    def __init__(self, app: ASGIApp, stopping: threading.Event) -> None:
        self._app, self._stopping = app, stopping

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        parts = [await receive()]
        while parts[-1].get("more_body"):
            parts.append(await receive())
        if parts[-1]["type"] == "http.disconnect":
            return None
        leaving = asyncio.ensure_future(receive())

        async def replay() -> Message:
            return parts.pop(0) if parts else await asyncio.shield(leaving)

        def proceed(*_: object) -> None:
            if leaving.done() or self._stopping.is_set():
                raise Abandoned

        try:
            return await self._app({**scope, "proceed": proceed}, replay, send)
        finally:
            leaving.cancel()


async def _proceed(request: Request) -> Proceed:
    return request.scope.get("proceed", lambda *_: None)


Proceeding = Annotated[Proceed, Depends(_proceed)]
