"""DVC's pointer files, which list files by their md5."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from giof.study.records import checksum


def md5(path: str | Path) -> str | None:
    found = checksum(path, "md5")
    return found and found.removeprefix("md5:")


def pointer_text(folder: str, paths: Iterable[str], cached: bool) -> str:
    """A pointer that will lie in `folder`. Without `cached`, DVC only checks the files, and git holds them.

    It lists files and not their folder, so that a pull never deletes a file that it does not know.
    """
    entries = [
        {"path": Path(os.path.relpath(path, folder)).as_posix(), "hash": "md5", "md5": md5(path)}
        | {"size": Path(path).stat().st_size}
        | ({} if cached else {"cache": False})
        for path in sorted(paths)
    ]
    return yaml.safe_dump({"outs": entries}, sort_keys=False)


def read_pointer(pointer: str) -> dict[str, str]:
    """The md5 of each path, which is relative to the working directory."""
    entries = yaml.safe_load(Path(pointer).read_bytes())["outs"]
    return {Path(os.path.normpath(Path(pointer).parent / out["path"])).as_posix(): out["md5"] for out in entries}


def folder_md5(files: Mapping[str, str]) -> str:
    """DVC's hash of a folder, from the md5 of each file in it."""
    listing = [{"md5": files[name], "relpath": name} for name in sorted(files)]
    return hashlib.md5(json.dumps(listing, sort_keys=True).encode()).hexdigest() + ".dir"
