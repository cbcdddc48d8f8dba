"""Play and review in the browser."""

from goformer.web.server import create_app, serve

__all__ = ["create_app", "serve"]
