"""Checks of the tidy scores: that they are whole, fair and consistent, and that the checkpoints give them."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from giof.protocol import LEVEL
from giof.report.gather import RUN
from giof.report.summary import where
from giof.study.audit.findings import UNCHECKED, Finding, Subject, files_of, outcome, repeated, same_frame
from giof.study.jobs import Job
from giof.study.records import job_of, read_record
from giof.study.runs import conditions

#: How many checkpoints are scored again, unless all are asked for.
SAMPLE = 12
#: Another processor rounds float32 differently.
ROUNDING = 1e-4
#: Training magnifies that, so on another processor it ends much as it would from another seed.
RETRAINING = 0.1
_MASK = ["pattern", "level", "mask"]
_TABLE_CONDITION = {"pattern": "regional", "level": LEVEL}


def check_masks(subject: Subject) -> Iterator[Finding]:
    """No score is missing or extra, and all methods met the same masks."""
    config = subject.plan.config
    scores = subject.tidy("scores")
    expected = {
        (*run.labels.values(), condition["pattern"], condition["level"], mask)
        for run in subject.plan.runs
        for condition in conditions(config, run.base, run.share)
        for mask in range(config["evaluation"]["masks"])
    }
    rows = scores[[*RUN, *_MASK]]
    found = set(rows.itertuples(index=False, name=None))
    twice = set(rows[rows.duplicated()].itertuples(index=False, name=None))
    faults = [
        f"scores.parquet lacks rows of {_name(row)}, or has extra ones" for row in sorted(expected ^ found | twice)
    ]
    versions = scores.groupby(["dataset", *_MASK])[["mask_digest", "cells"]].nunique().max(axis=1)
    faults += [f"the methods met different masks at {_name(key)}" for key in versions.index[versions > 1]]
    passed = f"{len(scores):,} scores are all there, and all methods met the same {len(versions)} masks"
    yield from outcome(faults, passed)


def check_sums(subject: Subject) -> Iterator[Finding]:
    """The sums by day, which the claims use, are the same errors as the scores, which the tables use."""
    keys = [*RUN, "pattern", "level"]
    scores = subject.tidy("scores")
    by_day = subject.tidy("days").groupby(keys)[["absolute", "squared"]].sum()
    by_mask = scores.assign(absolute=scores["mae"] * scores["cells"], squared=scores["rmse"] ** 2 * scores["cells"])
    by_mask = by_mask.groupby(keys)[["absolute", "squared"]].sum().reindex(by_day.index)
    wrong = by_day.index[~np.isclose(by_day, by_mask, rtol=1e-9, atol=0).all(axis=1)]
    faults = [f"scores.parquet and days.parquet disagree on {_name(key)}" for key in wrong]
    yield from outcome(faults, "the scores by mask add up to the errors by day")


def check_checkpoints(subject: Subject) -> Iterator[Finding]:
    """The checkpoints that are here give their scores: the study's own, and those made since under any settings."""
    here = [path for path in subject.run_records if path.name == "evaluate.json"]
    current = [path for path in here if job_of(read_record(path)).fingerprint == path.parent.name]
    if len(current) < len(here):
        yield Finding(UNCHECKED, f"{len(here) - len(current)} runs of earlier code; the target `prune` removes them")
    if not current:
        yield Finding(UNCHECKED, "no checkpoint was scored again, since none is here")
        return
    # Unseeded, so that nobody knows in advance which runs will be looked at.
    chosen = current if subject.thorough else random.sample(current, min(SAMPLE, len(current)))
    faults = [fault for path in chosen if (fault := _rescoring_fault(subject, path))]
    extent = "every condition" if subject.thorough else "the condition of Table 1"
    yield from outcome(faults, f"{len(chosen)} of {len(current)} checkpoints give their scores, in {extent}")


def check_retrained(subject: Subject) -> Iterator[Finding]:
    """A run of the study that was trained again here comes out near its stored scores."""
    stored = subject.tidy("scores")
    distances = {}
    for path in subject.run_records:
        if path.name == "evaluate.json" and path in subject.tracked_runs and not subject.is_original(path):
            labels = _labels(read_record(path)["settings"])
            again = pd.read_parquet(path.with_name("scores.parquet"))["mae"].mean()
            distances[_name(tuple(labels.values()))] = abs(again / where(stored, **labels)["mae"].mean() - 1)
    if distances:
        far = {run: distance for run, distance in distances.items() if not distance <= RETRAINING}
        faults = [f"{run} was made again, and is {distance:.1%} from its stored MAE" for run, distance in far.items()]
        largest = max(distances.values())
        yield from outcome(faults, f"{len(distances)} runs were made again, within {largest:.2%} of their stored MAE")


def _rescoring_fault(subject: Subject, record_path: Path) -> str | None:
    settings = read_record(record_path)["settings"]
    only = {} if subject.thorough else _TABLE_CONDITION
    chosen = [condition for condition in settings["conditions"] if only.items() <= condition.items()]
    outputs = {path.name: path for path in files_of(record_path, "outputs")}
    checkpoint = record_path.parents[2] / "checkpoint.pt"
    job = Job("evaluate", settings | {"conditions": chosen})
    try:
        with repeated(job, files_of(record_path, "inputs"), outputs) as (again, _):
            frames = {name: pd.read_parquet(path) for name, path in again.items()}
    except Exception as error:  # A file that was tampered with can fail in any way.
        return f"{checkpoint} cannot be scored: {type(error).__name__}"
    behind_the_reports = record_path in subject.tracked_runs and subject.is_original(checkpoint)
    for name, frame in frames.items():
        try:
            stored = pd.read_parquet(outputs[name])
        except (OSError, ValueError):
            return f"{outputs[name]} cannot be read"
        if not _agree(frame, stored, only):
            return f"{checkpoint} does not give the scores in its {name}"
        tidy = subject.tidy(name.removesuffix(".parquet"))
        if behind_the_reports and not _agree(frame, tidy, only | _labels(settings)):
            return f"{checkpoint} does not give the scores in {name}"
    return None


def _agree(again: pd.DataFrame, stored: pd.DataFrame, selection: dict[str, Any]) -> bool:
    if len(stored):  # A study that keeps no such rows has no columns there either.
        stored = where(stored, **selection)
    return len(again) == len(stored) == 0 or same_frame(again, stored.reindex(columns=again.columns), ROUNDING)


def _labels(settings: dict[str, Any]) -> dict[str, Any]:
    return {column: settings[column] for column in RUN}


def _name(key: tuple[object, ...]) -> str:
    return "/".join(map(str, key[:4]))
