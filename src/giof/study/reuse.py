"""Which runs of another study have the settings and the code of ours. The step `reuse` then compares the data."""

import csv
from pathlib import Path

from giof.errors import GiofError
from giof.study.jobs import Settings, differences
from giof.study.plan import Plan
from giof.study.records import finished_study, read_record, report_records
from giof.study.runs import Run


def reuse_settings(plan: Plan, other: Path) -> Settings:
    """Give the settings of the step `reuse`, for the study in the folder `other`."""
    finished = finished_study(other)
    if finished is None:
        raise GiofError(f"config key `reuse`: {other} holds no study that has run to its end")
    # With its data pinned as they were, that study's fingerprints change only if the code of its runs has.
    made = read_record(report_records(other, "track_runs")[0])["details"]
    config = finished["settings"]["config"]
    pinned = {name: source | {"pin": made["data"][name]["fingerprint"]} for name, source in config["sources"].items()}
    theirs = Plan(config | {"sources": pinned})
    return {
        "study": other.name,
        "obstacles": {run.name: _obstacle(run, plan, theirs, made["scorings"]) for run in plan.runs},
        "digests": {name: data["digest"] for name, data in made["data"].items()},
        "checksums": _tidy_checksums(other),
        "upstream": [placed.job.fingerprint for placed in plan.prepared.values()],
    }


def reused_runs(table: str | Path) -> set[str]:
    """Read the names of the runs that the step `reuse` has taken from the other study."""
    with Path(table).open(encoding="utf-8", newline="") as file:
        return {row["run"] for row in csv.DictReader(file) if row["reused"] == "True"}


def _obstacle(run: Run, ours: Plan, theirs: Plan, made: list[str]) -> str | None:
    """Say why the other study's scores cannot stand for this run, whatever its data are."""
    twin = next((other for other in theirs.runs if other.name == run.name), None)
    if twin is None:
        return "that study has no such run"
    if not (ours.is_trained(run) and theirs.is_trained(twin)):
        return "its predictions come from outside"
    pairs = [(ours.training(run), theirs.training(twin)), (ours.scorings[run.name], theirs.scorings[run.name])]
    for mine, other in pairs:
        changed = [key for key in differences(other.job.settings, mine.job.settings) if key != "upstream"]
        if changed:
            return f"its settings differ: {', '.join(changed)}"
    if theirs.scorings[run.name].job.fingerprint not in made:
        return "its code has changed, or that study did not score it itself"
    return None


def _tidy_checksums(study: Path) -> dict[str, str]:
    paths = [*report_records(study, "collect"), *report_records(study, "cost")]
    return {Path(name).name: value for path in paths for name, value in read_record(path)["outputs"].items()}
