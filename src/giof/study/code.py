"""A digest of the code that a job runs, which comments, docstrings and layout do not change."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from giof.errors import GiofError

_ROOT = Path(__file__).parents[2]


def code_digest(modules: Iterable[str]) -> str:
    """Covers `modules`, and every module of giof that they import, however indirectly."""
    digests, waiting = {}, list(modules)
    while waiting:
        if (module := waiting.pop()) not in digests:
            digests[module], imported = _parsed(module)
            waiting += imported
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()


def tree_digest(tree: ast.AST) -> str:
    """The same on every version of Python, which `ast.dump` is not."""
    return hashlib.sha256(_spelled(tree).encode()).hexdigest()


@cache
def _file(module: str) -> Path | None:
    stem = _ROOT.joinpath(*module.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@cache
def _parsed(module: str) -> tuple[str, tuple[str, ...]]:
    path = _file(module)
    if path is None:
        raise GiofError(f"the module {module} is imported, but has no file")
    tree = ast.parse(path.read_bytes(), path)
    package = ".".join(path.relative_to(_ROOT).parts[:-1])
    return tree_digest(tree), tuple(name for name in _imports(tree, package) if name.partition(".")[0] == "giof")


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield from (child if _file(child := f"{parent}.{alias.name}") else parent for alias in node.names)


def _spelled(node: object) -> str:
    """Leaves out empty fields, since newer versions add some, and text that stands alone as a statement."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Some versions put empty pieces into an f-string.
        return "f" + _spelled([piece for piece in node.values if getattr(piece, "value", None) != ""])
    if isinstance(node, list):
        return f"[{','.join(_spelled(item) for item in node if not _is_docstring(item))}]"
    if isinstance(node, ast.AST):
        fields = ((name, _spelled(value)) for name, value in ast.iter_fields(node) if value is not None)
        return f"{type(node).__name__}({','.join(f'{name}={text}' for name, text in fields if text != '[]')})"
    return ascii(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
