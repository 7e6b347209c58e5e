"""The outcome of one check, and the study that the checks look at."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path

import pandas as pd

from giof.data.paths import located
from giof.study.config import Config
from giof.study.jobs import Job
from giof.study.plan import Plan, freeze, stored_config
from giof.study.pointers import md5, read_pointer
from giof.study.records import ANY_FINGERPRINT, read_record
from giof.study.reports import Reports
from giof.study.runner import load_step
from giof.study.steps import Details, Work

PASSED = "ok"
FAILED = "FAILED"
UNCHECKED = "not checked"


@dataclass(frozen=True)
class Finding:
    """One line of the audit."""

    status: str
    text: str


def outcome(faults: Iterable[str], otherwise: str) -> list[Finding]:
    """Give a failure for each distinct fault, or one pass."""
    return [Finding(FAILED, fault) for fault in dict.fromkeys(faults)] or [Finding(PASSED, otherwise)]


def same_frame(first: pd.DataFrame, second: pd.DataFrame, tolerance: float) -> bool:
    """Compare within a relative `tolerance`. Numbers as small as rounding errors differ freely between processors."""
    frames = (first.reset_index(drop=True), second.reset_index(drop=True))
    try:
        pd.testing.assert_frame_equal(*frames, check_dtype=False, check_exact=False, rtol=tolerance, atol=1e-10)
    except AssertionError:
        return False
    return True


def files_of(record_path: Path, kind: str) -> dict[Path, str]:
    """Read the checksums of a job's `inputs` or `outputs` from its record."""
    return located(read_record(record_path)[kind], record_path.parent)


@contextmanager
def repeated(
    job: Job, inputs: Iterable[Path], names: Iterable[str], sources: Mapping[str, str] | None = None
) -> Iterator[tuple[dict[str, Path], Details]]:
    """Run a job again in a temporary folder. Yields its outputs by name, and its details."""
    with tempfile.TemporaryDirectory() as folder:
        outputs = {name: Path(folder, name) for name in names}
        with redirect_stdout(StringIO()):
            details = load_step(job)(Work(job.settings, list(inputs), outputs, sources or {}))
        yield outputs, details or {}


@dataclass(frozen=True)
class Subject:
    """A finished study, as its files and its stored config describe it."""

    #: The config that the user named, which the study may or may not have been made with.
    given: Config
    published: Config
    #: Whether every checkpoint is scored again, under every condition.
    thorough: bool

    @property
    def results(self) -> Path:
        return Path("results", self.given["study"])

    @cached_property
    def plan(self) -> Plan:
        """The jobs of the stored config, under today's code."""
        return Plan(stored_config(self.results))

    @cached_property
    def reports(self) -> Reports:
        return Reports(self.plan, self.published)

    @cached_property
    def asked(self) -> Plan:
        """The jobs of the given config. Unless it names ready-cut copies, an excerpt has the study's own files."""
        frozen = freeze(self.given)
        sources = dict(frozen["sources"])
        for name, stored in self.plan.config["sources"].items():
            if name in sources and "ready_cut" in self.given["sources"][name] and not self.given["excerpts"]:
                sources[name] = sources[name] | {key: stored[key] for key in ("checksums", "places", "pin")}
        return Plan({**frozen, "sources": sources})

    @cached_property
    def asked_reports(self) -> Reports:
        return Reports(self.asked, self.published)

    @cached_property
    def tracked_runs(self) -> dict[Path, str]:
        """The md5 of each file of the study's runs, whether or not it is here."""
        return read_pointer(self.results / "runs.dvc")

    @cached_property
    def run_records(self) -> list[Path]:
        """The record of each job under `runs/` that is here, under any settings."""
        return sorted((self.results / "runs").rglob(f"{ANY_FINGERPRINT}/*.json"))

    def tidy(self, name: str) -> pd.DataFrame:
        """Read one of the study's tidy files."""
        return pd.read_parquet(self.results / f"{name}.parquet")

    def is_original(self, path: Path) -> bool:
        """Tell whether a file of a run is here, and is the very one that the study was made from."""
        return path.is_file() and md5(path) == self.tracked_runs.get(path)
