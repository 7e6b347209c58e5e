"""Scores a model on the test days, under the masks that every method shares."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from giof.errors import GiofError
from giof.experiment.masks import Mask
from giof.experiment.scoring import SUMS, Errors, errors, named
from giof.experiment.task import Task
from giof.network.roads import hops_to_reporting


@dataclass(frozen=True)
class Condition:
    """`by_day` and `by_hops` ask for the error sums of each test day, and of each distance from a reading."""

    pattern: str
    level: float
    by_day: bool = False
    by_hops: bool = False


@dataclass(frozen=True)
class Scores:
    """Rows for each condition and: mask; day, summed over the masks; mask and number of hops (-1: no road)."""

    scores: pd.DataFrame
    days: pd.DataFrame
    hops: pd.DataFrame


def evaluate(
    model: nn.Module, task: Task, conditions: Iterable[Condition], masks: int, batch_size: int | None = None
) -> Scores:
    scores, days, hops = [], [], []
    for condition in conditions:
        key = {"pattern": condition.pattern, "level": float(condition.level)}
        for mask in range(masks):
            hidden = task.masks.shared(condition.pattern, condition.level, mask, len(task.test.tiles))
            found = errors(model, task.test, task.test.tiles, hidden, batch_size, condition.by_hops)
            digest = hashlib.sha256(np.packbits(hidden).tobytes()).hexdigest()[:16]
            scores.append({**key, "mask": mask, **_score(found, condition), "mask_digest": digest})
            if condition.by_day:
                days.append(_grouped(named(found.by_step), day=task.test.days[: hidden[:, 0].size]).assign(**key))
            if condition.by_hops:
                hops.append(_by_hops(found, hidden, task).assign(**key, mask=mask))
    return Scores(pd.DataFrame(scores), _total(days, "day"), _total(hops, "mask", "hops"))


def _score(found: Errors, condition: Condition) -> dict[str, float]:
    absolute, squared, cells = map(found.total().__getitem__, SUMS)
    if not cells:
        raise GiofError(f"a {condition.pattern} mask at level {condition.level} hides no reading of the test days")
    if not np.isfinite(squared):
        raise GiofError(f"a prediction is not finite under the {condition.pattern} mask at level {condition.level}")
    return {"mae": absolute / cells, "rmse": np.sqrt(squared / cells), "cells": cells}


def _by_hops(found: Errors, hidden: Mask, task: Task) -> pd.DataFrame:
    """A sensor reports if the method saw at least one of its readings in the window."""
    reporting = task.test.batch(task.test.tiles, hidden).windows.seen.any(dim=2).numpy(force=True)
    return _grouped(named(found.by_sensor), hops=hops_to_reporting(task.geometry, reporting).ravel())


def _grouped(sums: dict[str, Any], **group: Any) -> pd.DataFrame:
    cells = pd.DataFrame({name: values.ravel() for name, values in sums.items()} | group)
    return cells[cells["cells"] > 0].groupby(list(group), as_index=False).sum()


def _total(parts: list[pd.DataFrame], *keys: str) -> pd.DataFrame:
    columns = ["pattern", "level", *keys]
    if not parts:
        return pd.DataFrame(columns=[*columns, *SUMS])
    return pd.concat(parts).groupby(columns, as_index=False)[SUMS].sum()
