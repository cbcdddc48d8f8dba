"""Play and review in the browser."""

from goformer.web.server import create_app, serve
from goformer.web.standalone import review_html

__all__ = ["create_app", "review_html", "serve"]
