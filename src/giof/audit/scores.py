"""Checks of the tidy scores: that they are whole, fair and consistent, and that the checkpoints give them."""

import random
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from giof.audit.findings import UNCHECKED, Finding, Subject, outcome, same_frame
from giof.protocol import LEVEL
from giof.report.summary import RUN, where
from giof.study.runner import run_stage
from giof.study.runs import Run, conditions

SAMPLE = 12
#: Another processor rounds float32 differently.
RELATIVE_TOLERANCE = 1e-4
_MASK = ["pattern", "level", "mask"]


def check_masks(subject: Subject) -> Iterator[Finding]:
    config, scores = subject.plan.config, subject.tidy("scores")
    expected = {
        (*run.labels.values(), condition["pattern"], condition["level"], mask)
        for run in subject.plan.runs
        for condition in conditions(config, run)
        for mask in range(config["evaluation"]["masks"])
    }
    rows = scores[[*RUN, *_MASK]]
    wrong = expected ^ set(rows.itertuples(index=False, name=None)) | set(
        rows[rows.duplicated()].itertuples(False, None)
    )
    faults = [f"scores.parquet lacks rows of {_name(row)}, or has extra ones" for row in sorted(wrong)]
    kinds = scores.groupby(["dataset", *_MASK])[["mask_digest", "cells"]].nunique().max(axis=1)
    faults += [f"the methods met different masks at {_name(key)}" for key in kinds.index[kinds > 1]]
    yield from outcome(faults, f"{len(scores):,} scores are all there, and all methods met the same {len(kinds)} masks")


def check_sums(subject: Subject) -> Iterator[Finding]:
    """The sums by day, which the claims use, are the same errors as the scores, which the tables use."""
    keys, scores = [*RUN, "pattern", "level"], subject.tidy("scores")
    by_day = subject.tidy("days").groupby(keys)[["absolute", "squared"]].sum()
    by_mask = scores.assign(absolute=scores["mae"] * scores["cells"], squared=scores["rmse"] ** 2 * scores["cells"])
    by_mask = by_mask.groupby(keys)[["absolute", "squared"]].sum().reindex(by_day.index)
    wrong = by_day.index[~np.isclose(by_day, by_mask, rtol=1e-9, atol=0).all(axis=1)]
    faults = (f"scores.parquet and days.parquet disagree on {_name(key)}" for key in wrong)
    yield from outcome(faults, "the scores by mask add up to the errors by day")


def check_checkpoints(subject: Subject) -> Iterator[Finding]:
    if not subject.has_runs:
        yield Finding(UNCHECKED, "no checkpoint was scored again, since the runs are not here")
        return
    runs = [run for run in subject.plan.runs if all(map(Path.exists, map(Path, _inputs(subject, run))))]
    # Unseeded, so that nobody knows in advance which runs will be looked at.
    chosen = runs if subject.thorough else random.sample(runs, min(SAMPLE, len(runs)))
    faults = (fault for run in chosen if (fault := _rescoring_fault(subject, run)))
    extent = "every condition" if subject.thorough else "the condition of Table 1"
    yield from outcome(faults, f"{len(chosen)} of {len(subject.plan.runs)} checkpoints give their scores, in {extent}")


def _inputs(subject: Subject, run: Run) -> list[str]:
    return list(subject.job("evaluate", run.key).inputs.values())


def _rescoring_fault(subject: Subject, run: Run) -> str | None:
    job = subject.job("evaluate", run.key)
    only = {} if subject.thorough else {"pattern": "regional", "level": LEVEL}
    chosen = [condition for condition in job.settings["conditions"] if only.items() <= condition.items()]
    job = replace(job, settings=job.settings | {"conditions": chosen})
    try:
        with tempfile.TemporaryDirectory() as folder:
            frames = {name: pd.read_parquet(path) for name, path in run_stage(job, Path(folder))[0].items()}
    except Exception as error:  # A file that was tampered with can fail in any way.
        return f"{job.inputs['checkpoint']} cannot be scored: {type(error).__name__}"
    for name, again in frames.items():
        tidy = subject.tidy(name)  # A study that keeps no such rows has no columns there either.
        stored = where(tidy, **run.labels, **only) if len(tidy) else tidy
        stored = stored.reindex(columns=again.columns)
        if (len(stored) or len(again)) and not same_frame(again, stored, RELATIVE_TOLERANCE):
            return f"{job.inputs['checkpoint']} does not give the scores in {name}.parquet"
    return None


def _name(key: tuple[object, ...]) -> str:
    return "/".join(map(str, key[:4]))
