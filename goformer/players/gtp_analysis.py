"""Reading a line of an outside engine's `kata-analyze` or `lz-analyze`."""

import re

import numpy as np

from goformer.records import Game
from goformer.rules import to_index
from goformer.search import Candidate, SearchResult

_SECTION = re.compile(r"\b(info|rootInfo|ownership|ownershipStdev)\s")
_LINE = re.compile(r"\bpv((?:\s+(?:pass|[A-Z][0-9]+)\b)*)", re.IGNORECASE)


def read_analysis(line: str, game: Game, in_basis_points: bool) -> SearchResult:
    """For the side to move. Raises `ValueError` or `LookupError` on a bad line."""
    unit, words = 10_000 if in_basis_points else 1, _SECTION.split(line)
    moves, owners, root = [], np.zeros((game.size, game.size)), {}
    for section, text in zip(words[1::2], words[2::2], strict=True):
        if section == "ownership":
            owners = np.array(text.split(), float).reshape(owners.shape)
        elif section == "rootInfo":
            root = _pairs(text)
        elif section == "info":
            variation = _LINE.search(text)
            moves.append(_pairs(_LINE.sub("", text)) | {"pv": variation[1] if variation else ""})
    sign = -1 if _is_for_the_opponent(moves) else 1
    candidates = [_candidate(move, game.size, unit, sign) for move in moves]
    candidates.sort(key=lambda candidate: -candidate.visits)
    best, visits = candidates[0], sum(candidate.visits for candidate in candidates)
    lead = sign * float(root["scoreLead"]) if "scoreLead" in root else best.lead or 0.0
    owners = sign * game.turn.sign * owners
    return SearchResult(candidates, visits, visits, best.win_rate, owners, lead)


def _is_for_the_opponent(moves: list[dict[str, str]]) -> bool:
    """KataGo's `reportAnalysisWinratesAs` may fix a colour, and no command tells which.

    The bound `lcb` is always the mover's, so seen from the other side it lies above the win rate.
    """
    return sum(float(move["lcb"]) - float(move["winrate"]) for move in moves if "lcb" in move) > 0


def _candidate(move: dict[str, str], size: int, unit: int, sign: int) -> Candidate:
    rate = float(move["winrate"]) / unit
    return Candidate(
        to_index(move["move"], size),
        0 if "isSymmetryOf" in move else int(move["visits"]),  # a copy of another move's figures
        rate if sign > 0 else 1 - rate,
        float(move.get("prior", 1)) / unit,
        tuple(to_index(vertex, size) for vertex in move["pv"].split() or [move["move"]]),
        sign * float(move["scoreLead"]) if "scoreLead" in move else None,
    )


def _pairs(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=False))
