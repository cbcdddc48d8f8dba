"""The arguments and the output of Leela Zero's and KataGo's analysis commands."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from goformer.errors import GoformerError
from goformer.evaluation.ratings import wilson_interval
from goformer.gtp.protocol import CommandError, integer
from goformer.rules import Color, pass_index, to_index, to_vertex
from goformer.search import Ban, Candidate, SearchResult

_DEFAULT_INTERVAL = 100  # centiseconds
_MOST_MOVES = 30
# GUIs ask for more than we know. They read the output by its keys, and do without the rest.
_SWITCHES = (
    *("ownership", "rootInfo", "ownershipStdev", "movesOwnership", "movesOwnershipStdev"),
    *("pvVisits", "pvEdgeVisits", "noResultValue"),
)


@dataclass
class Request:
    is_katago: bool
    color: Color | None = None
    seconds: float = _DEFAULT_INTERVAL / 100  # between lines
    least_moves: int = 0
    most_moves: int | None = None
    bans: list[Ban] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)


def read_request(words: list[str], size: int, is_katago: bool) -> Request:
    request, rest = Request(is_katago), iter(words)
    for word in rest:
        if word.lower() in ("b", "w", "black", "white"):
            request.color = Color(word)
        elif word == "minmoves":
            request.least_moves = integer(next(rest, ""))
        elif word == "maxmoves":
            request.most_moves = integer(next(rest, ""))
        elif word in ("avoid", "allow"):
            request.bans.append(_ban(rest, size, all_but=word == "allow"))
        elif word in _SWITCHES and is_katago:
            if (setting := next(rest, "").lower()) not in ("true", "false"):
                raise CommandError("syntax error")
            request.switches |= {word} if setting == "true" else set()
        else:
            interval = integer(next(rest, "") if word == "interval" else word)
            request.seconds = (interval or _DEFAULT_INTERVAL) / 100
    return request


def _ban(words: Iterator[str], size: int, all_but: bool) -> Ban:
    color, vertices, depth = (next(words, "") for _ in range(3))
    try:
        points = {to_index(vertex, size) for vertex in vertices.split(",") if vertex}
        banned = set(range(pass_index(size) + 1)) - points if all_but else points
        return Ban(Color(color), frozenset(banned), integer(depth))
    except GoformerError:
        raise CommandError("syntax error") from None


def led_by(point: int, result: SearchResult) -> SearchResult:
    """`result` with the move that was played first: a player need not take the most visited."""
    unseen = Candidate(point, 0, result.win_rate, 0.0, (point,))
    played = next((move for move in result.candidates if move.point == point), unseen)
    others = [move for move in result.candidates if move is not played]
    return replace(result, candidates=[played, *others])


def info_line(
    result: SearchResult, size: int, request: Request | None = None, turn: Color = Color.BLACK
) -> str:
    """All figures are for the side to move, which is `turn`."""
    request = request or Request(is_katago=False)
    last_tried = max((n for n, move in enumerate(result.candidates) if move.visits), default=0)
    tried = min(last_tried + 1, _MOST_MOVES)
    count = min(max(tried, request.least_moves), request.most_moves or math.inf)
    entries = []
    for order, move in enumerate(result.candidates[: int(count)]):
        line = [to_vertex(point, size) for point in move.variation]
        figures = _katago_figures(move, result) if request.is_katago else _leela_figures(move)
        entries.append(
            f"info move {line[0]} visits {move.visits} {figures} order {order} pv {' '.join(line)}"
        )
    if entries and "rootInfo" in request.switches:
        win_rate = result.judgement(turn).win_rate(turn)
        entries.append(f"rootInfo visits {result.visits} {_standing(win_rate, result.lead)}")
    if entries and "ownership" in request.switches:
        entries += [
            "ownership",
            *(f"{owner:.3f}" for owner in turn.sign * result.ownership.ravel()),
        ]
    return " ".join(entries)


def _lower_bound(move: Candidate) -> float:
    return wilson_interval(move.win_rate * move.visits, move.visits)[0]


def _leela_figures(move: Candidate) -> str:
    rates = (round(10_000 * rate) for rate in (move.win_rate, move.prior, _lower_bound(move)))
    return "winrate {} prior {} lcb {}".format(*rates)


def _katago_figures(move: Candidate, result: SearchResult) -> str:
    standing = _standing(move.win_rate, result.lead if move.lead is None else move.lead)
    return f"{standing} prior {move.prior:.6f} lcb {_lower_bound(move):.6f}"


def _standing(win_rate: float, lead: float) -> str:
    utility = f"utility {2 * win_rate - 1:.6f}"
    return f"{utility} winrate {win_rate:.6f} scoreMean {lead:.3f} scoreLead {lead:.3f}"
