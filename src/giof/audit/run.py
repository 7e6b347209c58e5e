"""Runs every check on a study, and prints what each found."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from giof.audit import files, rebuild, scores
from giof.audit.findings import FAILED, PASSED, UNCHECKED, Finding, Subject
from giof.errors import GiofError
from giof.study.plan import Plan

_CHECKS: tuple[Callable[[Subject], Iterator[Finding]], ...] = (
    files.check_pointers,
    files.check_published_data,
    files.check_records,
    files.check_sources,
    scores.check_masks,
    scores.check_sums,
    rebuild.check_rebuilt,
    scores.check_checkpoints,
)
#: An edit to shared code makes every run stale, and a line for each would bury the rest.
_MOST_FAILURES_SHOWN = 15


def audit(plan: Plan, thorough: bool) -> bool:
    """Whether nothing failed."""
    if not Path(plan.layout.results, "artifacts.dvc").exists():
        raise GiofError(f"there is no {plan.layout.results}/artifacts.dvc, so that study has not run to its end")
    print(f"Audit of {plan.layout.results}", flush=True)
    subject, counts = Subject(plan, thorough), Counter[str]()
    for check in _CHECKS:
        failures = 0
        for finding in _findings(check, subject):
            counts[finding.status] += 1
            failures += finding.status == FAILED
            if finding.status != FAILED or failures <= _MOST_FAILURES_SHOWN:
                print(f"  {finding.status:<12} {finding.text}", flush=True)
        if failures > _MOST_FAILURES_SHOWN:
            print(f"  {FAILED:<12} and {failures - _MOST_FAILURES_SHOWN} more of this kind")
    print(
        f"{plan.layout.study}: {counts[PASSED]} hold, {counts[FAILED]} fail, {counts[UNCHECKED]} could not be checked"
    )
    return not counts[FAILED]


def _findings(check: Callable[[Subject], Iterator[Finding]], subject: Subject) -> Iterator[Finding]:
    try:
        yield from check(subject)
    except Exception as error:  # A file that is missing or damaged fails this check, and the others still run.
        yield Finding(FAILED, f"{check.__name__.replace('_', ' ')}: {type(error).__name__}: {error}")
