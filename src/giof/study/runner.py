"""Runs one job, and publishes its files whole or not at all."""

import json
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from giof.errors import GiofError
from giof.stages._work import Details, Work
from giof.study import records
from giof.study.job import Job
from giof.study.provenance import environment, peak_memory


def run_stage(job: Job, folder: Path) -> tuple[dict[str, Path], Details]:
    """Makes the job's outputs in `folder`. Returns them by role, and the stage's details."""
    outputs = {role: folder / f"{role}{Path(path).suffix}" for role, path in job.outputs.items()}
    work = Work(job.settings, {role: Path(path) for role, path in job.reads.items()}, outputs, job.options)
    return outputs, import_module(f"giof.stages.{job.rule}").run(work)


def run_job(job: Job, scratch: Path) -> str:
    """Returns a line for the terminal. `scratch` belongs to this job, whatever its settings."""
    started, inputs = time.perf_counter(), records.input_checksums(job)
    recipe = {"rule": job.rule, "fingerprint": job.fingerprint, "code": job.code, "settings": job.settings}
    with _claimed(scratch) as folder:
        drafts, details = run_stage(job, folder)
        if records.input_checksums(job) != inputs:
            raise GiofError("an input changed while the job ran; run the workflow again")
        seconds, files = time.perf_counter() - started, {job.outputs[role]: path for role, path in drafts.items()}
        if job.record:
            outputs = {role: records.checksum(path) for role, path in drafts.items()}
            record = {"format": records.FORMAT, **recipe, "inputs": inputs, "outputs": outputs, "details": details}
            record |= {"places": records.source_places(job)} if job.sources else {}
            record |= {"seconds": seconds, "peak_bytes": peak_memory()}
            files[job.record] = folder / ".record"  # Last, so that a crash between two files leaves the job stale.
            files[job.record].write_text(json.dumps(record | environment(), indent=1) + "\n")
        with _lock(scratch):
            _publish(files)
    return f"{job.title}: {details['summary']} ({seconds:.0f} s)"


@contextmanager
def _claimed(scratch: Path) -> Iterator[Path]:
    """A new folder for drafts. Those of earlier attempts go: a job that outlived its workflow then cannot publish."""
    scratch.mkdir(parents=True, exist_ok=True)
    with _lock(scratch):
        for earlier in scratch.glob("draft-*"):
            shutil.rmtree(earlier, ignore_errors=True)
        folder = Path(tempfile.mkdtemp(prefix="draft-", dir=scratch))
    try:
        yield folder
    except OSError:
        if folder.exists():
            raise
        raise GiofError("a newer attempt has taken over this job") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _lock(scratch: Path) -> FileLock:
    return FileLock(scratch / "lock")


def _publish(files: Mapping[str, Path]) -> None:
    for target, draft in files.items():
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, target)  # A rename, unless the results are on another file system.
