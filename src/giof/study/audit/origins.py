"""Checks of what a study was made from: the config, and the files that it names."""

from collections.abc import Iterator
from pathlib import Path

from giof.data.paths import checksum
from giof.study.audit.findings import FAILED, PASSED, UNCHECKED, Finding, Subject, outcome, repeated
from giof.study.jobs import Job, differences
from giof.study.plan import Plan, freeze
from giof.study.pointers import folder_md5, read_pointer
from giof.study.records import read_record, report_records
from giof.study.reports import Reports
from giof.study.sources import readings_files, source_files

#: The sources whose readings `data.dvc` points at.
_PUBLISHED = ("pems-bay", "metr-la")
_PREPARED = ("readings.parquet", "locations.parquet", "distances.parquet")


def check_config(subject: Subject) -> Iterator[Finding]:
    """The config that the user named asks for the study that is here."""
    if _fingerprints(subject.asked_reports) == _fingerprints(subject.reports):
        yield Finding(PASSED, "the study was made with this config")
        return
    keys = ", ".join(differences(subject.plan.config, subject.asked.config)[:8])
    folders = {subject.results / "runs" / placed.folder for placed in Plan(freeze(subject.given)).scorings.values()}
    if any(path.parent in folders and not subject.is_original(path) for path in subject.run_records):
        yield Finding(UNCHECKED, f"this config ({keys}): some of its runs are here, but the reports are not its own")
    else:
        yield Finding(FAILED, f"the study was made with other settings than this config has: {keys}")


def check_sources(subject: Subject) -> Iterator[Finding]:
    """Today's readers give the study's data from its files. A pin keeps them out of the fingerprints."""
    made = read_record(report_records(subject.results, "track_runs")[0])["details"]["data"]
    for name, placed in subject.plan.prepared.items():
        checksums = placed.job.settings["checksums"]
        if not checksums:
            continue
        files = source_files(subject.given, name) if name in subject.given["sources"] else {}
        paths = {role: file.path for role, file in files.items()}
        if paths.keys() != checksums.keys() or not all(_holds(paths[role], checksums[role]) for role in paths):
            has_copies = "ready_cut" in subject.given["sources"].get(name, ())
            hint = "; name the ready-cut copies as `excerpts`" if has_copies else ""
            yield Finding(UNCHECKED, f"{name} was not prepared again, since its source files are not here{hint}")
            continue
        unpinned = Job("prepare", placed.job.settings | {"pin": None})
        with repeated(unpinned, [], _PREPARED, paths) as (_, again):
            faults = [] if again["digest"] == made[name]["digest"] else [f"today's readers give other data for {name}"]
        yield from outcome(faults, f"today's readers give the same data for {name}")


def check_published_data(subject: Subject) -> Iterator[Finding]:
    """`data.dvc` points at the readings that the config downloads, and the copies that are here are those."""
    sources = subject.given["sources"]
    files = [file for name in _PUBLISHED for file in readings_files(sources[name]).values()]
    if not Path("data.dvc").exists() or not all(file.published for file in files):
        yield Finding(UNCHECKED, "data.dvc: it is absent, or the config does not name the published files")
        return
    published = folder_md5({Path(file.path).name: str(file.published).removeprefix("md5:") for file in files})
    here = [file for file in files if Path(file.path).exists()]
    faults = [f"{file.path} is not the published file" for file in here if not _holds(file.path, str(file.published))]
    if read_pointer(Path("data.dvc")) != {Path("data"): published}:
        faults.append("data.dvc is not the config's checksums")
    yield from outcome(
        faults, f"data.dvc holds the published checksums; {len(here)} of its {len(files)} files are here"
    )


def _fingerprints(reports: Reports) -> dict[str, str]:
    """Leave out `track`, which stores the whole config, with the keys that this study makes no use of."""
    return {step: job.fingerprint for step, job in reports.jobs.items() if step != "track"}


def _holds(path: str, expected: str) -> bool:
    return Path(path).is_file() and checksum(path, expected.partition(":")[0]) == expected
