"""Leela Zero's analysis commands, as Lizzie and Sabaki use them."""

from goformer.evaluation.ratings import wilson_interval
from goformer.gtp.protocol import CommandError, integer
from goformer.rules import Color, to_vertex
from goformer.search import SearchResult

_DEFAULT_INTERVAL = 100  # centiseconds
_MOST_MOVES = 30


def parse_arguments(words: list[str]) -> tuple[Color | None, float]:
    """`[COLOR] [[interval] CENTISECONDS] [minmoves N]`, as a colour and seconds."""
    color, interval, rest = None, _DEFAULT_INTERVAL, iter(words)
    for word in rest:
        if word.lower() in ("b", "w", "black", "white"):
            color = Color(word)
        elif word == "minmoves":
            integer(next(rest, ""))
        elif word in ("avoid", "allow"):
            raise CommandError(f"{word} is not supported")
        else:
            interval = integer(next(rest, "") if word == "interval" else word)
    return color, (interval or _DEFAULT_INTERVAL) / 100


def info_line(result: SearchResult, size: int) -> str:
    """Rates are in hundredths of a percent, for the side to move."""
    entries = []
    for order, move in enumerate(result.candidates[:_MOST_MOVES]):
        if move.visits:
            line = [to_vertex(point, size) for point in move.variation]
            lower = wilson_interval(move.win_rate * move.visits, move.visits)[0]
            win_rate, prior, lcb = (round(10_000 * x) for x in (move.win_rate, move.prior, lower))
            entries.append(
                f"info move {line[0]} visits {move.visits} winrate {win_rate} prior {prior} "
                f"lcb {lcb} order {order} pv {' '.join(line)}"
            )
    return " ".join(entries)
