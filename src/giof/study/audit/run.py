"""Runs every check on a study, and prints what each found."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from giof.errors import GiofError
from giof.study.audit import files, origins, rebuild, scores
from giof.study.audit.findings import FAILED, PASSED, UNCHECKED, Finding, Subject
from giof.study.config import Config, merged, read_config, resolve_config
from giof.study.records import is_former_study

Check = Callable[[Subject], Iterator[Finding]]

#: An edit to shared code makes every run stale, and a line for each would bury the rest.
_MOST_FAILURES_SHOWN = 15


def audit(config_file: Path, changes: Config, root: Path, thorough: bool) -> bool:
    """Audit the study of a config file with some `changes`, and tell whether nothing failed."""
    given = resolve_config(merged(read_config(config_file), changes), root)
    subject = Subject(given, read_config(root / "configs/published.yaml"), thorough)
    if not (subject.results / "artifacts.dvc").exists():
        raise GiofError(f"there is no {subject.results}/artifacts.dvc, so that study has not run to its end")
    print(f"Audit of {subject.results}", flush=True)
    counts = Counter[str]()
    for check in _checks(subject):
        failures = 0
        for finding in _findings(check, subject):
            counts[finding.status] += 1
            if finding.status == FAILED:
                failures += 1
            if finding.status != FAILED or failures <= _MOST_FAILURES_SHOWN:
                print(f"  {finding.status:<12} {finding.text}", flush=True)
        if failures > _MOST_FAILURES_SHOWN:
            print(f"  {FAILED:<12} and {failures - _MOST_FAILURES_SHOWN} more of this kind")
    print(f"{given['study']}: {counts[PASSED]} hold, {counts[FAILED]} fail, {counts[UNCHECKED]} could not be checked")
    return not counts[FAILED]


def _checks(subject: Subject) -> list[Check]:
    if is_former_study(subject.results):
        return [files.check_pointer, scores.check_sums, _former_release]
    return [
        files.check_pointer,
        origins.check_published_data,
        origins.check_config,
        files.check_reports,
        files.check_runs,
        origins.check_sources,
        scores.check_masks,
        scores.check_sums,
        rebuild.check_rebuilt,
        scores.check_checkpoints,
        scores.check_retrained,
    ]


def _former_release(subject: Subject) -> Iterator[Finding]:
    yield Finding(UNCHECKED, "all else: release 0.2.0 or an earlier one wrote this study, and only it can repeat it")


def _findings(check: Check, subject: Subject) -> Iterator[Finding]:
    try:
        yield from check(subject)
    except Exception as error:  # A file that is missing or damaged fails this check, and the others still run.
        yield Finding(FAILED, f"{check.__name__.replace('_', ' ')}: {type(error).__name__}: {error}")
