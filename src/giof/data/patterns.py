"""Paths with wildcards, where no shell has expanded them."""

import glob


def matching(path: str) -> list[str]:
    """The files that fit a path with `*`, sorted. Else the path itself, which the reader then fails to find."""
    pattern = "*".join(map(glob.escape, path.split("*")))
    return sorted(glob.glob(pattern) if "*" in path else []) or [path]  # noqa: PTH207  (Path.glob needs a root.)
