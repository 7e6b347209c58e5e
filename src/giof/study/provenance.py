"""The software and hardware that a job ran on. It names no path and no host."""

import os
import platform
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

#: The packages that decide the bytes of a figure.
DRAWING = "matplotlib", "seaborn", "pillow", "fonttools"
_PACKAGES = "giof", "torch", "numba", "numpy", "scipy", "pandas", "pyarrow", "xgboost-cpu", "xgboost", *DRAWING


def environment() -> dict[str, Any]:
    return {
        "commit": _git("log", "-1", "--format=%H") or None,
        "uncommitted_changes": bool(_git("status", "--porcelain")),
        "python": platform.python_version(),
        "packages": {name: _version(name) for name in _PACKAGES},
        "hardware": {"system": platform.system(), "machine": platform.machine(), "cores": os.cpu_count()},
    }


def peak_memory() -> int | None:
    """The most bytes that this process has had resident."""
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _git(*arguments: str) -> str:
    """About the package's own files. Empty where there is no git, or no clone."""
    command = ["git", "--no-optional-locks", *arguments, "--", "."]
    try:
        return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None
