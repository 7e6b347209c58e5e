"""Checks of the files against their pointers, and of the records against the config and the code."""

from collections.abc import Iterator
from pathlib import Path

from giof.audit.findings import FAILED, UNCHECKED, Finding, Subject, outcome
from giof.study import records
from giof.study.job import Job
from giof.study.pointers import folder_md5, md5, read_pointer
from giof.study.run_jobs import named_source, readings_files

#: The sources whose readings `data.dvc` points at.
_PUBLISHED = "pems-bay", "metr-la"

_FROM_TRIALS = "tuning", "convergence"


def check_pointers(subject: Subject) -> Iterator[Finding]:
    track = subject.job("track")
    listed = read_pointer(track.outputs["runs"]) | read_pointer(track.outputs["artifacts"])
    present = [path for path in listed if subject.at_hand(path)]
    faults = [f"{path} is in no pointer" for path in track.inputs if path not in listed]
    faults += [
        f"{path} {'differs from its pointer' if md5(path) else 'is missing'}"
        for path in present
        if md5(path) != listed[path]
    ]
    faults = [*_incomplete_runs(subject), *faults, *_strangers(subject, {*listed, *track.inputs})]
    yield from outcome(faults, f"{len(present)} files match their DVC pointers")
    if not subject.has_runs:
        absent = len(listed) - len(present)
        yield Finding(UNCHECKED, f"{absent} files of the runs are not here: dvc pull {track.outputs['runs']}")


def check_published_data(subject: Subject) -> Iterator[Finding]:
    sources = subject.plan.config["sources"]
    files = [named_source(*file) for name in _PUBLISHED for file in readings_files(sources[name]).items()]
    if not Path("data.dvc").exists() or not all(file.checksum for file in files):
        yield Finding(UNCHECKED, "data.dvc: it is absent, or the config does not name the published files")
        return
    published = folder_md5({Path(file.path).name: str(file.checksum).removeprefix("md5:") for file in files})
    faults = [] if read_pointer("data.dvc") == {"data": published} else ["data.dvc is not the config's checksums"]
    faults += [
        f"{file.path} is not the published file" for file in files if records.source_checksum(file) != file.checksum
    ]
    here = sum(Path(file.path).exists() for file in files)
    yield from outcome(faults, f"data.dvc holds the published checksums; {here} of its {len(files)} files are here")


def check_records(subject: Subject) -> Iterator[Finding]:
    track = records.read_record(str(subject.job("track").record))
    noted = track["details"]["fingerprints"] if track else {}
    faults: list[str] = []
    for job in subject.plan.jobs:
        if job.record and subject.at_hand(job.record):
            faults += _objections(job, job.record)
        elif job.record and noted.get(job.record) != job.fingerprint:
            faults.append(f"{job.name} was never run, or was run with other settings or code")
    for job in _trial_reports(subject):
        faults += _objections(job, str(job.record))
        yield Finding(UNCHECKED, f"the trials of {job.rule}, which are not kept")
    runs = len(subject.plan.runs)
    yield from outcome(faults, f"all {runs} runs and every report were made by today's code and config")


def check_sources(subject: Subject) -> Iterator[Finding]:
    """Whether each data set was prepared from the files that the config names."""
    config = subject.plan.config
    for job in (job for job in subject.plan.jobs if job.sources):
        name, record = job.key[0], records.read_record(str(job.record))
        found = records.input_checksums(job)
        if record is None or None in found.values():
            yield Finding(UNCHECKED, f"the source files of {name}: they, or the record of reading them, are not here")
        elif not (changed := records.differing(record["inputs"], found)):
            yield from outcome([], f"{name} was prepared from the files that the config names")
        elif "ready_cut" in config["sources"][name] and not config["excerpts"]:
            yield Finding(UNCHECKED, f"the source files of {name}: they were not the published ones; set `excerpts`")
        else:
            yield Finding(FAILED, f"{name} was prepared from other {' and '.join(changed)} than the config names")


def _incomplete_runs(subject: Subject) -> Iterator[str]:
    runs, folder = subject.plan.runs, subject.plan.layout.runs
    here = sum(Path(subject.job("train", run.key).outputs["checkpoint"]).exists() for run in runs)
    if subject.has_runs and here < len(runs):
        yield f"only {here} of {len(runs)} runs are here: pull or finish them, or move {folder} away"


def _trial_reports(subject: Subject) -> list[Job]:
    return [job for job in map(subject.job, _FROM_TRIALS) if Path(str(job.record)).exists()]


def _strangers(subject: Subject, tracked: set[str]) -> Iterator[str]:
    """Files among the tables and figures that are neither `tracked` nor made from trials."""
    layout, known = subject.plan.layout, tracked | {path for job in _trial_reports(subject) for path in job.products}
    for folder in (layout.figures, f"{layout.results}/tables"):
        for path in sorted(Path(folder).glob("[!.]*")):
            if path.as_posix() not in known:
                yield f"{path.as_posix()} was made by no job of this study"


def _objections(job: Job, path: str) -> Iterator[str]:
    record = records.read_record(path)
    if record is None:
        yield f"{path} is missing or damaged"
        return
    yield from records.recipe_objections(job, record)
    yield from records.output_objections(job, record)
    for role, source in job.inputs.items():
        # `track` has every file as an input, and the pointers already speak for it. Trials are scratch files.
        if (
            job.rule not in ("track", *_FROM_TRIALS)
            and Path(source).exists()
            and records.checksum(source) != record["inputs"].get(role)
        ):
            yield f"{source} is not the file that {job.name} read"
