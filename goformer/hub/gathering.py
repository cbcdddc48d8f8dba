"""Copying the package's own modules into a repository, so that it runs without the package.

transformers fetches only the files beside one another that `from .sibling import name` reaches. So
each module that is needed becomes one file of a flat folder, and only its imports are rewritten.
"""

import ast
import sys
from collections.abc import Iterator
from importlib.util import find_spec, resolve_name
from pathlib import Path

_PACKAGE = "goformer"


class Gatherer:
    """The modules of the package `home` keep their names, as `save_pretrained` writes some of them.

    Attributes:
        libraries: what the gathered modules import from PyPI.
    """

    def __init__(self, home: str) -> None:
        self._home = home
        self._texts: dict[str, str] = {}
        self.libraries: set[str] = set()

    def add(self, wanted: type) -> str:
        """Gather a class's module and all that it imports. Returns transformers' name for it."""
        self._gather(wanted.__module__)
        return f"{self._flat(wanted.__module__)}.{wanted.__name__}"

    def write(self, folder: Path) -> None:
        for module, text in self._texts.items():
            (folder / f"{self._flat(module)}.py").write_text(text, encoding="utf-8")

    def _flat(self, module: str) -> str:
        package, _, name = module.rpartition(".")
        whole = module.removeprefix(f"{_PACKAGE}.").lstrip("_").replace(".", "_")
        return name if package == self._home else whole

    def _gather(self, module: str) -> None:
        if module in self._texts:
            return
        self._texts[module] = _file(module).read_text(encoding="utf-8")
        tree, lines = ast.parse(self._texts[module]), self._texts[module].splitlines()
        for node, runs in reversed(list(_imports(tree))):
            origin = _origin(node, module)
            if (top := origin.partition(".")[0]) != _PACKAGE:
                self.libraries |= {top} - sys.stdlib_module_names
                continue
            written = [line for name in node.names * runs for line in self._import(origin, name)]
            indented = [" " * node.col_offset + line for line in written or ["pass"]]
            lines[node.lineno - 1 : node.end_lineno] = indented
        self._texts[module] = "\n".join(lines) + "\n"

    def _import(self, origin: str, alias: ast.alias) -> list[str]:
        submodule = f"{origin}.{alias.name}"
        is_module = _is_package(origin) and find_spec(submodule)
        source = submodule if is_module else _definer(origin, alias.name)
        self._gather(source)
        flat = self._flat(source)
        if not is_module:
            return [f"from .{flat} import {ast.unparse(alias)}"]
        fetch = f"from .{flat} import __name__ as _  # so that transformers fetches it"
        return [fetch, f"from . import {flat} as {alias.asname or alias.name}"]


def _file(module: str) -> Path:
    spec = find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin)


def _is_package(module: str) -> bool:
    return _file(module).stem == "__init__"


def _imports(
    node: ast.AST, runs: bool = True
) -> Iterator[tuple[ast.Import | ast.ImportFrom, bool]]:
    """In the order of the file, each with whether it is more than a type checker's."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node, runs
    is_typing = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in ast.iter_child_nodes(node):
        yield from _imports(child, runs and not is_typing)


def _origin(node: ast.Import | ast.ImportFrom, module: str) -> str:
    if isinstance(node, ast.Import):
        return node.names[0].name
    package = module if _is_package(module) else module.rpartition(".")[0]
    return resolve_name("." * node.level + (node.module or ""), package)


def _definer(module: str, name: str) -> str:
    """The module from which a package passes `name` on. Its other exports need not travel."""
    file = _file(module)
    for source in (file.with_suffix(".pyi"), file) if _is_package(module) else ():
        exports = _imports(ast.parse(source.read_bytes())) if source.exists() else ()
        for node, _ in exports:
            if any(alias.name == name for alias in node.names):
                return _definer(_origin(node, module), name)
    return module
