"""Looks after a study's folder: removes the runs that nothing names, and keeps what an earlier release wrote."""

import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from giof.study.pointers import read_pointer
from giof.study.records import FROM_TRIALS, report_records

_FINGERPRINT = re.compile(r"[0-9a-f]{16}")
#: Where a fingerprint names a folder under `runs/`, the outer ones first.
_JOB_FOLDERS = ("*/prepared/*", "*/prepared/*/geometry/*", "*/*/*/*/*", "*/*/*/*/*/scores/*", "*/*/*/*/predictions/*")


def prune(results: Path, named: Iterable[str], log: Path) -> None:
    """Remove each job's folder that is neither `named` nor in the study's DVC pointer, and list them in `log`.

    The runs of release 0.2.0 have no fingerprint in their names, and stay.
    """
    runs = results / "runs"
    kept = {runs / folder for folder in named}
    if (results / "runs.dvc").exists():
        kept |= {path.parent for path in read_pointer(results / "runs.dvc")}
    removed = []
    for pattern in _JOB_FOLDERS:
        for folder in sorted(runs.glob(pattern)):
            if _FINGERPRINT.fullmatch(folder.name) and folder not in kept:
                shutil.rmtree(folder)
                removed.append(folder)
    log.write_text("".join(f"{folder}\n" for folder in removed), encoding="utf-8")
    print(f"prune: {len(removed)} folders removed; {log} lists them")


def lacks_its_runs(results: Path) -> bool:
    """Tell whether a study has finished, but not all of its runs are here, as in a clone."""
    pointer = results / "runs.dvc"
    return pointer.exists() and not all(path.exists() for path in read_pointer(pointer))


def keep_former_study(study: str, copy: str) -> None:
    """Copy the folders that release 0.2.0 wrote for a study to the name `copy`, before its reports are replaced.

    The study's own folder then loses the files that no job would replace: the old records, and the trials' tables.
    """
    for parent in (Path("figures"), Path("results")):
        if (parent / study).is_dir() and not (parent / copy).exists():
            with tempfile.TemporaryDirectory(dir=parent, prefix=".") as scratch:
                draft = Path(scratch, copy)
                shutil.copytree(parent / study, draft)
                for pointer in draft.glob("artifacts.dvc"):  # DVC refuses two pointers at one file.
                    text = pointer.read_text().replace(f"figures/{study}/", f"figures/{copy}/")
                    pointer.write_text(text, newline="\n")
                draft.rename(parent / copy)
    results = Path("results", study)
    for step in FROM_TRIALS:
        for table in results.glob(f"tables/{step}.*"):
            table.unlink()
    for record in set(results.glob("records/*.json")) - set(report_records(results)):
        record.unlink()
