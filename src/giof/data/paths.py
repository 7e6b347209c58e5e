"""Finding files, and telling whether their bytes are the expected ones. Quick to import."""

import glob
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path


def matching(path: str) -> list[str]:
    """Expand a path with `*`, where no shell has, to the files that fit it, sorted.

    A path that fits no file comes back as it is, so that the reader names it in its error.
    """
    if "*" not in path:
        return [path]
    pattern = "*".join(glob.escape(piece) for piece in path.split("*"))
    return sorted(glob.glob(pattern)) or [path]  # noqa: PTH207  (Path.glob needs a root.)


def checksum(path: str | Path, algorithm: str = "sha256") -> str:
    """Give a file's checksum as configs and records write it, such as "sha256:HEX"."""
    with Path(path).open("rb") as file:
        return f"{algorithm}:{hashlib.file_digest(file, algorithm).hexdigest()}"


def relative(path: Path, folder: Path) -> str:
    """Name a file as a record or a pointer in `folder` does, so that a study can be moved or renamed."""
    return Path(os.path.relpath(path, folder)).as_posix()


def located(checksums: Mapping[str, str], folder: Path) -> dict[Path, str]:
    """Undo `relative` for each key."""
    return {Path(os.path.normpath(folder / name)): value for name, value in checksums.items()}
