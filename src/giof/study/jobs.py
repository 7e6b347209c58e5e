"""A job is a step with its settings. Its fingerprint goes into the names of its files."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from giof.study.code import code_digest

Settings = dict[str, Any]

#: The steps in each module of `giof.study.steps`. A step is the function of that name.
_STEPS = {
    "data": ("download", "prepare", "geometry"),
    "runs": ("train", "evaluate", "cost"),
    "exchange": ("export", "score_predictions"),
    "theory": ("theory",),
    "scores": ("reuse", "collect"),
    "tables": (
        "table1", "table4", "theory_tables", "theory_verdict", "claims", "benchmark_table", "networks_table",
        "variants", "tuning", "convergence", "sweep", "ablation_row", "variant_row", "headline",
    ),
    "figures": ("theory_figures", "robustness_figures", "benchmark_figures"),
    "track": ("track_runs", "track"),
}  # fmt: skip
ENTRY_POINTS = {step: f"giof.study.steps.{module}:{step}" for module, steps in _STEPS.items() for step in steps}


@dataclass(frozen=True)
class Job:
    """One step, and all that decides its outputs.

    Three settings mean the same for every step:
        upstream: the fingerprints of the jobs whose files it reads.
        imports: the modules that it imports by name, such as a method's.
        pin: the digest that its result must have. That then stands for the code and for the other settings.
    """

    step: str
    settings: Settings

    @cached_property
    def code(self) -> str:
        return code_digest(ENTRY_POINTS[self.step], tuple(self.settings.get("imports", ())))

    @cached_property
    def fingerprint(self) -> str:
        if pin := self.settings.get("pin"):
            return pin.removeprefix("sha256:")[:16]
        return short_digest([self.code, self.settings])


def short_digest(value: Any) -> str:
    """Digest plain JSON values to 16 hex digits, which are few enough for a file's name."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def differences(old: Any, new: Any, key: str = "") -> list[str]:
    """Name the keys whose values differ between two nested mappings, as in "training.updates"."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return [] if old == new else [key]
    found = []
    for name in sorted({*old, *new}):
        found += differences(old.get(name), new.get(name), f"{key}.{name}" if key else name)
    return found
