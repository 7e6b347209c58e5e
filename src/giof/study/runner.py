"""Runs one job: checks what it reads, and publishes its files whole or not at all, with its record last."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from giof.data.paths import checksum, located, relative
from giof.errors import GiofError
from giof.study import records
from giof.study.code import closure
from giof.study.jobs import ENTRY_POINTS, Job
from giof.study.modules import is_users, source_file
from giof.study.provenance import environment, peak_memory
from giof.study.steps import Details, Work

Step = Callable[[Work], Details | None]


def load_step(job: Job) -> Step:
    """Import all the code that a job runs."""
    module, _, function = ENTRY_POINTS[job.step].partition(":")
    step = getattr(import_module(module), function)
    for name in job.settings.get("imports", ()):
        import_module(name)
    return step


def run_job(job: Job, work: Work, record_path: Path | None, scratch: Path) -> None:
    """Make the files `work.outputs`, and the record if the job has one.

    Args:
        scratch: a folder for this job's drafts, which no other job uses.
    """
    with _claimed(scratch) as folder:
        step = load_step(job)
        if record_path:
            _check_fingerprint(job, record_path)
        started = time.perf_counter()
        inputs = _checked_inputs(job, work.inputs)
        drafts = {name: folder / name for name in work.outputs}
        details = step(replace(work, outputs=drafts)) or {}
        _check_imports(job)
        if inputs != _checksums(work.inputs):
            raise GiofError("an input changed while the job ran; run the workflow again")

        moves = {work.outputs[name]: draft for name, draft in drafts.items()}
        if record_path:
            home = record_path.parent
            written = {path: checksum(draft) for path, draft in moves.items() if draft.is_file()}
            record = {
                "format": records.FORMAT,
                "rule": job.step,
                "fingerprint": job.fingerprint,
                "code": job.code,
                "settings": job.settings,
                "inputs": {relative(path, home): value for path, value in inputs.items()},
                "outputs": {relative(path, home): value for path, value in written.items()},
                "details": details,
                "seconds": time.perf_counter() - started,
                "peak_bytes": peak_memory(),
                **environment(),
            }
            moves[record_path] = folder / ".record"
            moves[record_path].write_text(json.dumps(record, indent=1) + "\n")
        with FileLock(scratch / "lock"):
            if record_path and folder.exists():
                _remove_earlier_records(job, record_path)
            _publish(moves)


def _check_fingerprint(job: Job, record_path: Path) -> None:
    """Never store a result under the name of other code or settings. The code is imported by now."""
    if job.fingerprint not in (record_path.parent.name, record_path.stem.rpartition("-")[2]):
        raise GiofError("its code or settings have changed since its files were named; run the workflow again")


def _checked_inputs(job: Job, paths: Sequence[Path]) -> dict[Path, str]:
    """Give each input's checksum, after holding it to the record of the job that wrote it."""
    found = _checksums(paths)
    for record_path in (path for path in paths if path.suffix == ".json"):
        record = records.read_record(record_path)
        if record["fingerprint"] not in job.settings["upstream"]:
            raise GiofError(f"{record_path} is from other code or settings than this job expects")
        for path, expected in located(record["outputs"], record_path.parent).items():
            if found.get(path, expected) != expected:
                raise GiofError(f"{path} is damaged; delete it, and the workflow makes it again")
    return found


def _checksums(paths: Sequence[Path]) -> dict[Path, str]:
    return {path: checksum(path) for path in paths}


def _check_imports(job: Job) -> None:
    """Refuse a result that rests on a module of the user's which the fingerprint could not see."""
    plugins = [name for name in job.settings.get("imports", ()) if not name.startswith("giof.")]
    if not plugins:
        return
    known = closure(plugins, plugins)
    packages = {name.partition(".")[0] for name in known} - {"giof"}
    for name in sys.modules.keys() - known - {"__main__", "__mp_main__"}:
        top_level = name.partition(".")[0]
        path = source_file(name)
        if path is None or top_level == "giof":
            continue
        if top_level in packages or (is_users(name) and path.is_relative_to(Path.cwd())):
            raise GiofError(
                f"the module {name} was loaded by no `import` statement, so an edit to it would go unnoticed; "
                f"add `import {name}` to {plugins[0]}"
            )


@contextmanager
def _claimed(scratch: Path) -> Iterator[Path]:
    """Make a folder for drafts, and remove those of earlier attempts, which then cannot publish."""
    scratch.mkdir(parents=True, exist_ok=True)
    with FileLock(scratch / "lock"):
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


def _remove_earlier_records(job: Job, record_path: Path) -> None:
    """A report keeps its plain name, so only one of its records may exist: that of the files in place."""
    if record_path.parent.name == "records":
        for earlier in records.report_records(record_path.parents[1], job.step):
            earlier.unlink()


def _publish(moves: Mapping[Path, Path]) -> None:
    for target, draft in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(draft, target)  # A rename, unless the results are on another file system.
