"""Pieces of a card. Users' text passes through `plain` or `fenced`, and so stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import yaml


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
