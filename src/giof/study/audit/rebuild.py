"""Runs the theory and the reports again, and compares what they give with what is stored."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from giof.data.paths import checksum
from giof.study.audit.findings import FAILED, UNCHECKED, Finding, Subject, files_of, outcome, repeated, same_frame
from giof.study.provenance import DRAWING, environment
from giof.study.records import Record, job_of, read_record, report_records

#: `cost` measures times, which never repeat, and the pointers are checked as they are.
_NOT_REBUILT = ("cost", "track", "track_runs")


def check_rebuilt(subject: Subject) -> Iterator[Finding]:
    """Each report comes out the same from the files that it read."""
    sources = {"reused": f"results/{subject.plan.config['reuse']}"}
    for path in report_records(subject.results):
        record = read_record(path)
        step = record["rule"]
        if step in _NOT_REBUILT:
            continue
        if not _has_its_runs(path, subject.results / "runs"):
            yield Finding(UNCHECKED, f"{step} was not run again, since the runs that it read are not all here")
            continue
        try:
            yield from _rebuilt(path, record, sources)
        except Exception as error:  # An input that was tampered with can fail in any way.
            yield Finding(FAILED, f"{step} fails when it is run again: {error}")
    yield Finding(UNCHECKED, "the training and its measured costs; `--forcerun train` repeats them")


def _has_its_runs(record_path: Path, runs: Path) -> bool:
    """Tell whether the files under `runs` that a report read are here, and were not made again since."""
    read = {path: value for path, value in files_of(record_path, "inputs").items() if path.is_relative_to(runs)}
    return all(path.is_file() and checksum(path) == value for path, value in read.items())


def _rebuilt(record_path: Path, record: Record, sources: dict[str, str]) -> list[Finding]:
    step = record["rule"]
    stored = {path.name: path for path in files_of(record_path, "outputs")}
    with repeated(job_of(record), files_of(record_path, "inputs"), stored, sources) as (again, _):
        wrong = [path for name, path in stored.items() if not _same(again[name], path)]
    if wrong and step.endswith("figures") and not _same_software(record):
        return [Finding(UNCHECKED, f"{step}: other software draws other bytes; the pointer still holds them")]
    faults = [f"{path} is not what {step} gives" for path in wrong]
    return outcome(faults, f"{step} gives the stored files again" if stored else f"{step} passes")


def _same(new: Path, stored: Path) -> bool:
    if stored.suffix == ".parquet":
        return same_frame(pd.read_parquet(new), pd.read_parquet(stored), 1e-6)
    return new.read_bytes() == stored.read_bytes()


def _same_software(then: Record) -> bool:
    now = environment()
    same_platform = all(then["hardware"][key] == now["hardware"][key] for key in ("system", "machine"))
    return same_platform and all(then["packages"][name] == now["packages"][name] for name in DRAWING)
