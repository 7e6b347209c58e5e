"""A job's record: what it was made from and what it made. The record alone decides whether a job is current."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from giof.errors import GiofError
from giof.study.job import Job, Source

FORMAT = 1
Record = dict[str, Any]


def checksum(path: str | Path, algorithm: str = "sha256") -> str | None:
    """None if there is no such file."""
    try:
        status = Path(path).stat()
        return _checksum(Path(path).absolute(), algorithm, status.st_ino, status.st_size, status.st_ctime_ns)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


@cache
def _checksum(path: Path, algorithm: str, *version: int) -> str:
    with path.open("rb") as file:
        return f"{algorithm}:{hashlib.file_digest(file, algorithm).hexdigest()}"


def source_checksum(source: Source) -> str | None:
    """What a source holds, or will hold once it is downloaded. None for a local file that is absent."""
    if source.checksum is None:
        return checksum(source.path)
    found = checksum(source.path, source.checksum.partition(":")[0])
    return source.checksum if found in (None, source.checksum) else f"{found}, not {source.checksum}"


def input_checksums(job: Job) -> dict[str, str | None]:
    return {role: checksum(path) for role, path in job.inputs.items()} | {
        role: source_checksum(source) for role, source in job.sources.items()
    }


def read_record(path: str | Path) -> Record | None:
    """None if it is absent or damaged."""
    try:
        record = json.loads(Path(path).read_bytes())
        newer = record["format"] > FORMAT
        if not newer and all(isinstance(record[key], dict) for key in ("settings", "inputs", "outputs", "details")):
            return record
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
    if newer:
        raise GiofError(f"{path} was written by a newer giof; upgrade, so that its results are not lost")
    return None


def objections(job: Job) -> Iterator[str]:
    """Why the files of `job` are not what it would make now. Nothing, if it is current."""
    if job.record is None:
        return
    record = read_record(job.record)
    if record is None:
        yield f"{job.record} is missing or damaged"
        return
    yield from recipe_objections(job, record)
    yield from output_objections(job, record)
    for role in changed_inputs(job, record):
        yield f"{job.record} was made from another {job.reads.get(role, role)}"


def changed_inputs(job: Job, record: Record) -> list[str]:
    """A source that is gone, as in a clone, has not changed so long as the config names the same path."""
    found, places = input_checksums(job), source_places(job)
    gone = [role for role in places if found[role] is None and record.get("places", {}).get(role) == places[role]]
    return [role for role in differing(record["inputs"], found) if role not in gone]


def source_places(job: Job) -> dict[str, str]:
    """Digests of the sources' paths, since a record must hold no path."""
    return {role: hashlib.sha256(source.path.encode()).hexdigest()[:16] for role, source in job.sources.items()}


def is_current(job: Job) -> bool:
    return not any(objections(job))


def recipe_objections(job: Job, record: Record) -> Iterator[str]:
    if record.get("code") != job.code:
        yield f"{job.record} was made by other code"
    elif record.get("fingerprint") != job.fingerprint or record["settings"] != job.settings:
        yield f"{job.record} was made with other settings: {', '.join(differing(record['settings'], job.settings))}"


def output_objections(job: Job, record: Record) -> Iterator[str]:
    for role, path in job.outputs.items():
        found = checksum(path)
        if found is None or found != record["outputs"].get(role):
            yield f"{path} is {'not what its job wrote' if found else 'missing'}"


def differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    return sorted(key for key in {*old, *new} if old.get(key) != new.get(key))
