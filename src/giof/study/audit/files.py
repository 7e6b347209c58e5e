"""Checks of the files against their pointers and their records, and of the records against today's code."""

from collections.abc import Iterator
from pathlib import Path

from giof.data.paths import checksum
from giof.study.audit.findings import UNCHECKED, Finding, Subject, files_of, outcome
from giof.study.pointers import md5, read_pointer
from giof.study.records import FROM_TRIALS, damaged_outputs, job_of, read_record, report_records
from giof.study.reuse import reused_runs


def check_pointer(subject: Subject) -> Iterator[Finding]:
    """The files that git holds are those that the study's last job saw."""
    listed = read_pointer(subject.results / "artifacts.dvc")
    faults = []
    for path, expected in listed.items():
        if not path.is_file():
            faults.append(f"{path} is missing")
        elif md5(path) != expected:
            faults.append(f"{path} differs from its pointer")
    yield from outcome(faults, f"{len(listed)} files match their DVC pointer")


def check_reports(subject: Subject) -> Iterator[Finding]:
    """Each report was made by today's code, from the files beside it, and nothing else lies among them."""
    jobs = {step: [job] for step, job in subject.reports.jobs.items()}
    for step in FROM_TRIALS:
        if report_records(subject.results, step):  # It may have been made since, under the config that is given.
            jobs[step] = [subject.reports.extras[step], subject.asked_reports.extras[step]]
    faults = []
    for step, current in jobs.items():
        if not any((subject.results / "records" / f"{step}-{job.fingerprint}.json").exists() for job in current):
            faults.append(f"{step} was never run, or was run with other settings or code")

    made: set[Path] = set()
    for path in report_records(subject.results):
        faults += _record_faults(path, skip=subject.results / "runs")
        made |= files_of(path, "outputs").keys()
    for folder in (Path("figures", subject.results.name), subject.results / "tables"):
        faults += [f"{path} was made by no job of this study" for path in sorted(set(folder.glob("[!.]*")) - made)]
    yield from outcome(faults, f"all {len(jobs)} reports were made by today's code, from the files beside them")


def check_runs(subject: Subject) -> Iterator[Finding]:
    """The study's runs are those that today's code would make, and each run that is here is whole."""
    tracked_folders = {path.parent for path in subject.tracked_runs}
    folders = {name: subject.results / "runs" / placed.folder for name, placed in subject.plan.scorings.items()}
    if subject.plan.config["reuse"]:
        for name in reused_runs(subject.results / "reused.csv"):
            del folders[name]
    stale = [f"{name} was made by other code" for name, folder in folders.items() if folder not in tracked_folders]
    yield from outcome(stale, f"all {len(folders)} runs were made by today's code")

    faults = [fault for path in subject.run_records for fault in _record_faults(path)]
    for path in subject.tracked_runs:
        if path.is_file() and not any(path.parent.glob("*.json")):
            faults.append(f"{path} has no record")
    if subject.run_records or faults:
        yield from outcome(
            faults, f"the files of the {len(subject.run_records)} jobs that are here match their records"
        )
    absent = sum(not any(folder.glob("*.json")) for folder in folders.values())
    if absent:
        yield Finding(UNCHECKED, f"{absent} of {len(folders)} runs are not here: dvc pull {subject.results}/runs.dvc")


def _record_faults(record_path: Path, skip: Path | None = None) -> Iterator[str]:
    """Hold a record to its own name, to its outputs, and to those of its inputs that are here.

    Args:
        skip: a folder whose files may have been made again since, without the job being repeated.
    """
    record = read_record(record_path)
    job = job_of(record)
    if record["code"] == job.code and job.fingerprint not in str(record_path):
        yield f"{record_path} has other settings than its name says"
    yield from damaged_outputs(record_path)
    for path, expected in files_of(record_path, "inputs").items():
        matters = path.suffix != ".json" and not (skip and path.is_relative_to(skip))
        if matters and path.is_file() and checksum(path) != expected:
            yield f"{path} is not the file that {record['rule']} read"
