"""Writes `docs/api.md` from the docstrings. A test fails when the page is out of date."""

import ast
import inspect
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import goformer
from goformer import testing

PAGE = Path(__file__).with_name("api.md")
_HEAD = """# Python API

Each name is imported from `goformer`, unless its module is shown. `help(NAME)` has the types and
the details. `python docs/make_api.py` writes this page from the docstrings.
"""
_SECTIONS = {
    "Boards and records": ("rules", "records", "drawing"),
    "Datasets": ("data", "data_scripts"),
    "Players": ("players", "search", "testing"),
    "Reviews, study and counts": ("review", "web"),
    "Evaluation": ("evaluation",),
    "Training and the Hub": ("training", "improving", "hub", "_support"),
    "Models": ("bundled", "models", "ising", "tokenizer"),
    "Errors": ("errors",),
}


def summary(thing: Any) -> str:
    """The first paragraph of its own docstring, on one line."""
    text = inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0]
    is_prose = not text.startswith(("Args:", f"{getattr(thing, '__name__', '')}("))
    return " ".join(text.split()) * is_prose


def call(name: str, function: Any) -> str:
    """The signature as it is written in the source, without the types."""
    source = inspect.getsource(function)
    # A block of its own makes an indented method parse.
    tree = ast.parse(f"if 1:\n{source}" if source[0] == " " else source)
    arguments = next(node for node in ast.walk(tree) if isinstance(node, ast.arguments))
    arguments.args = [each for each in arguments.args if each.arg not in ("self", "cls")]
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({ast.unparse(arguments)})"


def entry(code: str, thing: Any) -> str:
    return f"- `{code}`" + (f": {text}" if (text := summary(thing)) else "")


def entries(name: str, thing: Any) -> Iterator[str]:
    if not inspect.isclass(thing):
        yield entry(call(name, thing), thing)
        return
    yield entry(name, thing)
    if any(base.__module__.startswith("transformers") for base in thing.__mro__):
        return  # its methods are the usual ones
    for member_name, member in vars(thing).items():
        member = getattr(member, "__func__", member)
        if member_name.startswith("_"):
            continue
        if isinstance(member, property):
            yield "  " + entry(member_name, member)
        elif inspect.isfunction(member):
            yield "  " + entry(call(member_name, member), member)


def render() -> str:
    public = {name: getattr(goformer, name) for name in goformer.__all__}
    public = {name: thing for name, thing in public.items() if not inspect.ismodule(thing)}
    public |= {f"goformer.testing.{name}": getattr(testing, name) for name in testing.__all__}
    titles = {folder: title for title, folders in _SECTIONS.items() for folder in folders}
    sections = defaultdict(list)
    for name, thing in public.items():
        sections[titles[thing.__module__.split(".")[1]]].extend(entries(name, thing))
    return "\n".join([_HEAD, *("\n".join([f"## {t}", "", *sections[t], ""]) for t in _SECTIONS)])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
