"""Pieces of a card. Users' text passes through `plain` or `fenced`, and so stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""  # a literal in Python


def plain(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|#!&~]", r"\\\g<0>", " ".join(str(text).split()))


def fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.strip()}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def document(metadata: dict[str, Any], blocks: Iterable[str]) -> str:
    header = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True, width=100)
    return f"---\n{header}---\n\n" + "\n\n".join(block for block in blocks if block) + "\n"


def renamed(card: str, example: str, title: str | None, argument: str) -> str:
    """`card` with `argument` where its code has the `{name}` of the template `example`.

    With a `title` that changes too, unless its owner has reworded it. All else stays as it is.
    """
    line = next((line for line in example.splitlines() if "{name}" in line), "{name}")
    before, _, after = (re.sub(r"\\{\w+\\}", ".*?", re.escape(p)) for p in line.partition("{name}"))
    found = re.search(rf"(?m)^{before}({_STRING}){after}\r?$", card)
    if not found:
        return card
    card = card[: found.start(1)] + argument + card[found.end(1) :]
    old = plain(found[1][1:-1])
    return card.replace(f"\n# {old}\n", f"\n# {plain(title)}\n", 1) if title else card
