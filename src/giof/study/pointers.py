"""DVC's pointer files, which list files by their md5."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from giof.data.paths import checksum, located, relative


def md5(path: Path) -> str:
    """Give a file's checksum as DVC writes it."""
    return checksum(path, "md5").removeprefix("md5:")


def pointer_text(folder: Path, paths: Iterable[Path], cached: bool) -> str:
    """Write a pointer that will lie in `folder`. Without `cached`, DVC only checks the files, and git holds them.

    It lists files and not their folder, so that a pull never deletes a file that it does not know.
    """
    entries = []
    for path in sorted(paths):
        entry: dict[str, Any] = {"path": relative(path, folder), "hash": "md5", "md5": md5(path)}
        entry["size"] = path.stat().st_size
        if not cached:
            entry["cache"] = False
        entries.append(entry)
    return yaml.safe_dump({"outs": entries}, sort_keys=False)


def read_pointer(pointer: Path) -> dict[Path, str]:
    """Read the md5 of each file that a pointer lists."""
    entries = yaml.safe_load(pointer.read_bytes())["outs"]
    return located({entry["path"]: entry["md5"] for entry in entries}, pointer.parent)


def folder_md5(files: Mapping[str, str]) -> str:
    """Compute DVC's hash of a folder, from the md5 of each file in it."""
    listing = [{"md5": files[name], "relpath": name} for name in sorted(files)]
    return hashlib.md5(json.dumps(listing, sort_keys=True).encode()).hexdigest() + ".dir"
