"""Reviews as one page of HTML that needs no server: the Review tab, with its files inside it."""

import base64
import html
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from goformer.errors import GoformerError
from goformer.review.findings import PositionReview, Review
from goformer.web.opening import title_of
from goformer.web.outline import Study, figures_of, findings_of, terms_of

STATIC = Path(__file__).parent / "static"
_MODULES = ("standalone", "viewer", "panels", "record", "board", "graph", "page")
_POLICY = "default-src 'none'; img-src data:; style-src data:; script-src data: 'unsafe-inline'"


def review_html(*reviews: Review) -> str:
    """A page that shows `reviews` in any browser, with no server and no other file."""
    if not reviews:
        raise GoformerError("a page needs at least one review")
    return page_of((Study(review.tree or review.game), review, {}) for review in reviews)


def page_of(studies: Iterable[tuple[Study, Review, Mapping[int, PositionReview]]]) -> str:
    """With each record come its review, and the judgements of its tried moves by node."""
    games = [
        {
            "title": title_of(study.game),
            "outline": study.outline() | {"terms": terms_of(review.game)},
            "findings": findings_of(review) | {"done": True},
            "aside": {node: figures_of(seen) for node, seen in tried.items()},
        }
        for study, review, tried in studies
    ]
    # No comment may end the script, or make the page pass for a record.
    data = json.dumps(games, separators=(",", ":")).replace("</", r"<\/")
    data = data.replace("<!", r"\u003c!").replace("(;", r"\u0028;")
    imports = {
        f"goformer/{name}.js": _address(f"{name}.js", "text/javascript") for name in _MODULES
    }
    title = games[0]["title"] if len(games) == 1 else f"{len(games)} games"
    head = f"""<meta http-equiv="content-security-policy" content="{_POLICY}">
  <title>Review: {html.escape(str(title))}</title>
  <link rel="icon" href="{_address("icon.svg", "image/svg+xml")}">
  <link rel="stylesheet" href="{_address("style.css", "text/css")}">
  <script type="application/json" id="reviews">{data}</script>
  <script type="importmap">{json.dumps({"imports": imports})}</script>
  <script type="module">import "goformer/standalone.js";</script>
"""
    page = (STATIC / "index.html").read_text(encoding="utf-8")
    page = page.replace('src="icon.svg"', f'src="{_address("icon.svg", "image/svg+xml")}"')
    page = page.replace("<body>", '<body class="standalone">')
    return re.sub(r"(?s)<title>.*(?=</head>)", lambda _: head, page)


def _address(name: str, kind: str) -> str:
    # A module that lies in an address has no folder, so it finds the others by the import map.
    text = (STATIC / name).read_bytes().replace(b'from "./', b'from "goformer/')
    return f"data:{kind};charset=utf-8;base64,{base64.b64encode(text).decode()}"
