"""The Go Text Protocol, for GUIs and servers."""

from goformer.gtp.engine import serve_gtp

__all__ = ["serve_gtp"]
