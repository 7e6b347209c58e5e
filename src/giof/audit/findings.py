"""The outcome of one check, and the study that the checks look at."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from giof.study.job import Job
from giof.study.plan import Plan

PASSED, FAILED, UNCHECKED = "ok", "FAILED", "not checked"


@dataclass(frozen=True)
class Finding:
    status: str
    text: str


def outcome(faults: Iterable[str], otherwise: str) -> list[Finding]:
    """A failure for each distinct fault, or one pass."""
    return [Finding(FAILED, fault) for fault in dict.fromkeys(faults)] or [Finding(PASSED, otherwise)]


def same_frame(first: pd.DataFrame, second: pd.DataFrame, tolerance: float) -> bool:
    """Within a relative `tolerance`. Numbers at the level of rounding errors differ freely between processors."""
    try:
        frames = first.reset_index(drop=True), second.reset_index(drop=True)
        pd.testing.assert_frame_equal(*frames, check_dtype=False, check_exact=False, rtol=tolerance, atol=1e-10)
    except AssertionError:
        return False
    return True


@dataclass(frozen=True)
class Subject:
    """`thorough` asks for every checkpoint to be scored again, under every condition."""

    plan: Plan
    thorough: bool
    _frames: dict[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def has_runs(self) -> bool:
        """False in a clone before `dvc pull`. Once any file of a run is here, all must be."""
        return any(Path(path).exists() for path in self.plan.products() if self.in_runs(path))

    def tidy(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            self._frames[name] = pd.read_parquet(self.job("collect").outputs[name])
        return self._frames[name]

    def job(self, rule: str, key: Iterable[str] = ()) -> Job:
        job = self.plan.job(rule, key)
        assert job is not None
        return job

    def in_runs(self, path: str) -> bool:
        return path.startswith(f"{self.plan.layout.runs}/")

    def at_hand(self, path: str) -> bool:
        """Whether the file ought to be here."""
        return self.has_runs or not self.in_runs(path)
