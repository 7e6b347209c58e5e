"""A job's record: what it was made from, and what it made.

A run's record is `STEP.json` in its folder. A report's is `records/STEP-FINGERPRINT.json` in its study's folder.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from giof.data.paths import checksum, located
from giof.errors import GiofError
from giof.study.jobs import Job

#: Format 1 named its inputs and outputs by role, and had no fingerprint.
FORMAT = 2
Record = dict[str, Any]
_MAPPINGS = ("settings", "inputs", "outputs", "details")
#: A pattern for `glob` that fits any fingerprint.
ANY_FINGERPRINT = "[0-9a-f]" * 16
#: The reports that no pointer lists, since they are no part of the target `all`.
FROM_TRIALS = ("tuning", "sweep", "convergence")


def read_record(path: str | Path) -> Record:
    """Read a record of this or an earlier release."""
    try:
        record = json.loads(Path(path).read_bytes())
        newer = record["format"] > FORMAT
        whole = newer or all(isinstance(record[key], dict) for key in _MAPPINGS)
    except FileNotFoundError:
        raise GiofError(f"{path} is missing") from None
    except (ValueError, KeyError, TypeError):
        whole = False
    if not whole:
        raise GiofError(f"{path} is damaged; delete it, and the workflow makes it again")
    if newer:
        raise GiofError(f"{path} was written by a newer giof; upgrade, so that its results are not lost")
    return record


def job_of(record: Record) -> Job:
    """Give the job that the record describes, whose fingerprint is then that of today's code."""
    return Job(record["rule"], record["settings"])


def report_records(results: Path, step: str = "*") -> list[Path]:
    """Find the records of a study's reports, or of one report, whatever their fingerprints."""
    return sorted((results / "records").glob(f"{step}-{ANY_FINGERPRINT}.json"))


def finished_study(results: Path) -> Record | None:
    """Read the record of a study's last job, which holds its config. None if it has not run to its end."""
    paths = report_records(results, "track")
    return read_record(paths[0]) if paths else None


def is_former_study(results: Path) -> bool:
    """Tell whether a folder has only the reports of release 0.2.0 or before, whose records had plain names."""
    return any((results / "records").glob("*.json")) and not report_records(results)


def damaged_outputs(record_path: Path) -> Iterator[str]:
    """Say of each file that a job wrote, and that is no longer as it was written, what is wrong."""
    for path, expected in located(read_record(record_path)["outputs"], record_path.parent).items():
        if not path.is_file():
            yield f"{path} is missing"
        elif checksum(path) != expected:
            yield f"{path} is not what its job wrote"
