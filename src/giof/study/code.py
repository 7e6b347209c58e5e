"""A digest of the code that a step runs, which changes with every edit that can change a number.

The source is parsed and never imported. Comments, docstrings and layout do not count. In giof's own modules,
neither do the messages: what is raised, the words that are printed, and the exception classes.
"""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import resolve_name

from giof import HOMES
from giof.errors import GiofError
from giof.study.modules import is_users, source_file

#: The package's front page only lists the public names, and the other module holds exception classes.
_WITHOUT_NUMBERS = ("giof", "giof.errors")
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class _Source:
    """The digest of some statements, and the modules that they import."""

    digest: str
    imports: frozenset[str]


@cache
def code_digest(entry: str, modules: tuple[str, ...] = ()) -> str:
    """Digest the function `entry`, written "module:name", and all that it and `modules` import, however indirectly."""
    module, _, function = entry.partition(":")
    start = _parsed(module, function)
    digests = {name: _parsed(name).digest for name in closure([*start.imports, *modules], modules)}
    return hashlib.sha256(repr([start.digest, sorted(digests.items())]).encode()).hexdigest()


def closure(start: Iterable[str], plugins: Iterable[str] = ()) -> set[str]:
    """Find the modules of giof and of the user that importing `start` runs. Other people's libraries are left out."""
    packages = {_top_level(plugin) for plugin in plugins} | {"giof"}
    found: set[str] = set()
    waiting = list(start)
    while waiting:
        module = waiting.pop()
        if module in found or module in _WITHOUT_NUMBERS:
            continue
        if _top_level(module) in packages or is_users(module):
            found.add(module)
            waiting += _parsed(module).imports
            if _top_level(module) != "giof":
                waiting += _parents(module)
    # Importing a module runs its packages too. What giof's packages import is only there to be passed on.
    return found | {parent for module in found for parent in _parents(module)} - {*_WITHOUT_NUMBERS}


def tree_digest(tree: ast.AST) -> str:
    """Digest a syntax tree in the same way on every version of Python, which `ast.dump` would not."""
    return hashlib.sha256(_spelled(tree).encode()).hexdigest()


def _top_level(module: str) -> str:
    return module.partition(".")[0]


def _parents(module: str) -> list[str]:
    parts = module.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts))]


@cache
def _parsed(module: str, function: str | None = None) -> _Source:
    """Parse a whole module, or only what one of its functions uses."""
    path = source_file(module)
    if path is None or path.is_dir():  # An optional import that is absent, or a package with no `__init__.py`.
        return _Source("", frozenset())
    if path.suffix != ".py":
        return _Source(hashlib.sha256(path.read_bytes()).hexdigest(), frozenset())
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise GiofError(f"{path}, line {error.lineno}: {error.msg}") from None
    if _top_level(module) == "giof":
        tree = _WithoutMessages().visit(tree)
    if function:
        tree = _used_by(function, tree)
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    return _Source(tree_digest(tree), frozenset(_imports(tree, package)))


class _WithoutMessages(ast.NodeTransformer):
    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module == "giof.errors" else node

    def visit_Expr(self, node: ast.Expr) -> list[ast.AST]:
        """Reduce a `print` to the calls in its arguments, since those could do more than make words."""
        match node.value:
            case ast.Call(func=ast.Name(id="print")) as call:
                inner = (part for part in ast.walk(call) if part is not call)
                return [ast.Expr(part) for part in inner if isinstance(part, ast.Call | ast.NamedExpr)]
        return [node]


def _used_by(function: str, tree: ast.Module) -> ast.Module:
    """Drop the definitions and the imported names that `function` cannot reach, so that steps can share a file."""
    definitions = {node.name: node for node in tree.body if isinstance(node, _DEFINITIONS)}
    always_run = [node for node in tree.body if not isinstance(node, (*_DEFINITIONS, ast.Import, ast.ImportFrom))]
    used = {function}
    waiting: list[ast.AST] = [definitions[function], *always_run]
    while waiting:
        names = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)} - used
        used |= names
        waiting += [definitions[name] for name in names if name in definitions]

    kept: list[ast.stmt] = []
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if (alias.asname or _top_level(alias.name)) in used]
            if node.names:
                kept.append(node)
        elif not isinstance(node, _DEFINITIONS) or node.name in used:
            kept.append(node)
    return ast.Module(kept, type_ignores=[])


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    names_of_giof = {"giof"}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
            names_of_giof |= {alias.asname for alias in node.names if alias.name == "giof" and alias.asname}
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield from _homes(parent, alias.name)
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if name in names_of_giof:
                yield from _homes("giof", attribute)


def _homes(parent: str, name: str) -> list[str]:
    """Find the modules that `from parent import name` takes code from."""
    if parent == "giof" and (name == "*" or name in HOMES):
        return [home for public, home in HOMES.items() if name in (public, "*")]
    child = f"{parent}.{name}"
    return [child if source_file(child) else parent]


def _spelled(node: object) -> str:
    """Spell a tree without its empty fields, since newer versions add some, and without docstrings."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Some versions put empty pieces into an f-string.
        pieces = [piece for piece in node.values if getattr(piece, "value", None) != ""]
        return "f" + _spelled(pieces)
    if isinstance(node, list):
        items = [_spelled(item) for item in node if not _is_docstring(item)]
        return f"[{','.join(items)}]"
    if isinstance(node, ast.AST):
        texts = {name: _spelled(value) for name, value in ast.iter_fields(node) if value is not None}
        fields = [f"{name}={text}" for name, text in texts.items() if text != "[]"]
        return f"{type(node).__name__}({','.join(fields)})"
    return ascii(node)


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)
