"""Reviews as one page of HTML that needs no server: the Review tab, with its files inside it."""

from collections.abc import Iterable, Mapping

from goformer.errors import GoformerError
from goformer.records.titles import title_of
from goformer.review.findings import PositionReview, Review
from goformer.web.inlining import inlined_page
from goformer.web.outline import Study, figures_of, findings_of, terms_of


def review_html(*reviews: Review) -> str:
    """A page that shows `reviews` in any browser, with no server and no other file."""
    if not reviews:
        raise GoformerError("a page needs at least one review")
    return page_of(
        (Study(review.tree or review.game), review, review.variations) for review in reviews
    )


def page_of(studies: Iterable[tuple[Study, Review, Mapping[int, PositionReview]]]) -> str:
    """With each record come its review, and the judgements off its main line, by node."""
    games = [
        {
            "title": title_of(study.game),
            "outline": study.outline() | {"terms": terms_of(review.game)},
            "findings": findings_of(review) | {"done": True},
            "aside": {node: figures_of(seen) for node, seen in tried.items()},
        }
        for study, review, tried in studies
    ]
    title = games[0]["title"] if len(games) == 1 else f"{len(games)} games"
    return inlined_page("index.html", f"Review: {title}", games, "standalone.js")
