"""Finds a module's source without importing it, and tells a user's own code from installed libraries."""

import sys
import sysconfig
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parents[2]
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@cache
def source_file(module: str) -> Path | None:
    """Find the file that `import module` runs in a job, or the folder of a package that has no `__init__.py`."""
    spec = _spec(module)
    if spec is None:
        return None
    if spec.has_location and spec.origin:
        return Path(spec.origin)
    folders = _folders(module)
    return Path(folders[0]) if folders else None


@cache
def is_users(module: str) -> bool:
    """Tell whether a module lies outside Python's own library and outside the installed packages."""
    top_level = module.partition(".")[0]
    if top_level in sys.stdlib_module_names:
        return False
    path = source_file(top_level)
    if path is None or path.is_relative_to(sysconfig.get_path("stdlib")):
        return False
    return not _LIBRARY_FOLDERS & set(path.parts)


@cache
def _spec(module: str) -> ModuleSpec | None:
    parent, _, name = module.rpartition(".")
    if parent:
        # By its last name alone, since Python would look for a parent among the imported modules.
        return PathFinder.find_spec(name, _folders(parent))
    if module == "giof":
        return PathFinder.find_spec(module, [str(_SOURCE_ROOT)])
    # A job has the working directory first on its path. There, a folder of data may have a library's name.
    nearby = PathFinder.find_spec(module, [str(Path.cwd())])
    if nearby and nearby.has_location:
        return nearby
    try:
        return find_spec(module) or nearby
    except ValueError:  # It was made in memory.
        return None


@cache
def _folders(package: str) -> list[str]:
    spec = _spec(package)
    return list(spec.submodule_search_locations or []) if spec else []
