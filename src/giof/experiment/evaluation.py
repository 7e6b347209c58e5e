"""Scores a method on the test days, under the masks that every method shares."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import nn

from giof.errors import GiofError
from giof.experiment.masks import Mask
from giof.experiment.scoring import SUMS, Errors, Predictor, Scorer
from giof.experiment.task import Task
from giof.network.roads import hops_to_reporting


@dataclass(frozen=True)
class Condition:
    """A pattern at a level. The flags ask for the errors of each sensor, and for those by distance from a reading."""

    pattern: str
    level: float
    by_sensor: bool = False
    by_hops: bool = False


@dataclass(frozen=True)
class Scores:
    """The tidy frames of one run. Each has rows for each condition and..."""

    #: mask.
    scores: pd.DataFrame
    #: day, summed over the masks.
    days: pd.DataFrame
    #: mask and number of hops to a sensor that reports, which is -1 where no road leads to one.
    hops: pd.DataFrame
    #: mask and sensor, and under `by_hops` number of hops too.
    sensors: pd.DataFrame


def evaluate(
    model: nn.Module, task: Task, conditions: Iterable[Condition], masks: int, batch_size: int | None = None
) -> Scores:
    """Score a model under `masks` realizations of each condition."""
    scorer = Scorer(task.test, task.test.tiles)
    predict = scorer.predictor(model, batch_size, many_masks=True)
    return score(lambda condition, mask: predict, scorer, task, conditions, masks)


def score(
    predictor_of: Callable[[Condition, int], Predictor],
    scorer: Scorer,
    task: Task,
    conditions: Iterable[Condition],
    masks: int,
) -> Scores:
    """Score whatever predicts the test windows of each condition and mask."""
    scores = []
    by_day = []
    by_sensor = []
    days = task.test.times.normalize()[: len(task.test.tiles) * task.steps]
    for condition in conditions:
        key = {"pattern": condition.pattern, "level": float(condition.level)}
        by_step = np.zeros((len(SUMS), len(task.test.tiles), task.steps))
        for mask in range(masks):
            hidden = shared_mask(task, condition, mask)
            errors = scorer.errors(hidden, predictor_of(condition, mask))
            digest = hashlib.sha256(np.packbits(hidden).tobytes()).hexdigest()[:16]
            scores.append({**key, "mask": mask, **_metrics(errors, condition), "mask_digest": digest})
            by_step += errors.by_step
            if condition.by_sensor or condition.by_hops:
                by_sensor.append(_by_sensor(errors, hidden, task, condition.by_hops).assign(**key, mask=mask))
        by_day.append(_grouped(by_step, day=days).assign(**key))

    sensors = _joined(by_sensor, "mask", "sensor", "hops").astype({"hops": "Int64"})
    hops = sensors.dropna(subset="hops").groupby(["pattern", "level", "mask", "hops"], as_index=False)[SUMS].sum()
    # There are many rows by sensor, and only the figures use them.
    sensors = sensors.drop(columns="squared").astype({"absolute": np.float32})
    return Scores(pd.DataFrame(scores), _joined(by_day, "day"), hops.astype({"hops": np.int64}), sensors)


def shared_mask(task: Task, condition: Condition, mask: int) -> Mask:
    """Draw one realization of a condition over all the test windows."""
    return task.masks.shared(condition.pattern, condition.level, mask, len(task.test.tiles))


def _metrics(errors: Errors, condition: Condition) -> dict[str, float]:
    absolute, squared, cells = errors.total()
    if not cells:
        raise GiofError(f"a {condition.pattern} mask at level {condition.level} hides no reading of the test days")
    if not np.isfinite(squared):
        raise GiofError(f"a prediction is not finite under the {condition.pattern} mask at level {condition.level}")
    return {"mae": absolute / cells, "rmse": np.sqrt(squared / cells), "cells": int(cells)}


def _by_sensor(errors: Errors, hidden: Mask, task: Task, by_hops: bool) -> pd.DataFrame:
    ids = task.geometry.sensors.index
    if not by_hops:
        return _grouped(errors.by_row.sum(axis=1), sensor=ids).assign(hops=np.nan)
    # A sensor reports if the method saw at least one of its readings in the window.
    reporting = task.test.batch(task.test.tiles, hidden).windows.seen.any(dim=2).numpy(force=True)
    hops = hops_to_reporting(task.geometry, reporting)
    numbers = np.broadcast_to(np.arange(len(ids)), hops.shape)
    sums = _grouped(errors.by_row, sensor=numbers.ravel(), hops=hops.ravel())
    return sums.assign(sensor=ids[sums["sensor"]])


def _grouped(sums: NDArray[np.float64], **groups: Any) -> pd.DataFrame:
    """Add up `(3, ...)` sums within groups that are given for each item, and leave out the empty ones."""
    items = pd.DataFrame({name: values.ravel() for name, values in zip(SUMS, sums, strict=True)} | groups)
    scored = items[items["cells"] > 0].astype({"cells": np.int64})
    return scored.groupby(list(groups), as_index=False).sum()


def _joined(parts: list[pd.DataFrame], *keys: str) -> pd.DataFrame:
    columns = ["pattern", "level", *keys, *SUMS]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)
