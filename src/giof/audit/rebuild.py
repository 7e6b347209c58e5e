"""Runs the theory and the reports again, and compares what they give with what is stored."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from giof.audit.findings import FAILED, UNCHECKED, Finding, Subject, outcome, same_frame
from giof.study.job import Job
from giof.study.provenance import DRAWING, environment
from giof.study.records import read_record
from giof.study.runner import run_stage

#: `cost` measures times, which never repeat, and `track` is checked through its pointers.
_NOT_REBUILT = "cost", "track"


def check_rebuilt(subject: Subject) -> Iterator[Finding]:
    for job in subject.plan.jobs:
        if job.key or job.rule in _NOT_REBUILT:
            continue
        if not all(map(subject.at_hand, job.inputs.values())):
            yield Finding(UNCHECKED, f"{job.rule} was not run again, since the runs are not here")
            continue
        try:
            yield from _rebuilt(job)
        except Exception as error:  # An input that was tampered with can fail in any way.
            yield Finding(FAILED, f"{job.rule} fails when it is run again: {error}")
    yield Finding(UNCHECKED, "the training and its measured costs; `--forcerun train` repeats them")


def _rebuilt(job: Job) -> list[Finding]:
    if absent := [path for path in job.outputs.values() if not Path(path).exists()]:
        return [Finding(FAILED, f"{path} is missing") for path in absent]
    with tempfile.TemporaryDirectory() as folder:
        drafts, details = run_stage(job, Path(folder))
        wrong = [path for role, path in job.outputs.items() if not _same(drafts[role], Path(path))]
    if not job.outputs:
        return outcome([], f"{job.rule}: {details['summary']}")
    if wrong and job.rule.endswith("figures") and not _same_software(job):
        return [Finding(UNCHECKED, f"{job.rule}: other software draws other bytes; the pointers still hold them")]
    return outcome(
        (f"{path} is not what {job.rule} gives" for path in wrong), f"{job.rule} gives the stored files again"
    )


def _same(new: Path, stored: Path) -> bool:
    if stored.suffix == ".parquet":
        return same_frame(pd.read_parquet(new), pd.read_parquet(stored), 1e-6)
    return new.read_bytes() == stored.read_bytes()


def _same_software(job: Job) -> bool:
    then, now = read_record(str(job.record)) or {}, environment()
    platform = all(then.get("hardware", {}).get(key) == now["hardware"][key] for key in ("system", "machine"))
    return platform and all(then.get("packages", {}).get(name) == now["packages"][name] for name in DRAWING)
