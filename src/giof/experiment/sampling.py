"""Draws the windows and the masks that a model is trained on."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from giof.experiment.masks import Masks, generator
from giof.experiment.task import Task
from giof.experiment.windows import Batch, Period

#: The weight that every window has on top of its own, as a share of the mean. So none is left out.
FLOOR = 0.1
_BATCHES_PER_DRAW = 32
#: How much readings vary at each hour is measured on at most this many sensors.
_MOST_SENSORS = 64


def batches(task: Task, size: int, seed: int) -> Iterator[Batch]:
    """Draw the training batches of a seed, which are the same for every method."""
    return draws(task.history, task.train, task.masks, size, generator(task.name, "training", seed))


def draws(history: pd.DataFrame, period: Period, masks: Masks, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Draw random windows of `period`, which holds `history`, with random masks, without end."""
    chances = start_chances(history, period.starts, period.steps)
    while True:
        starts = rng.choice(period.starts, (_BATCHES_PER_DRAW, size), p=chances)
        hidden = masks.mixed(rng, starts.size)
        for batch_starts, batch_hidden in zip(starts, np.split(hidden, _BATCHES_PER_DRAW), strict=True):
            yield period.batch(batch_starts, batch_hidden)


def start_chances(history: pd.DataFrame, starts: NDArray[np.int64], steps: int) -> NDArray[np.float64]:
    """Give each window a chance in proportion to how much readings vary at its hours, since the error is there.

    Only the hour and the kind of day count, which a model is told. So the best prediction stays the same.
    """
    stride = math.ceil(history.shape[1] / _MOST_SENSORS)
    sample = history.iloc[:, ::stride].astype(float)
    is_weekend = sample.index.day_of_week >= 5
    kind_of_hour = 2 * sample.index.hour.to_numpy() + is_weekend
    usual = sample.groupby(kind_of_hour).transform("mean")
    deviation = (sample - usual).abs().mean(axis=1)
    variation = deviation.groupby(kind_of_hour).transform("mean").fillna(0)
    totals = np.concatenate([[0], variation.cumsum()])
    weights = totals[starts + steps] - totals[starts]
    weights += FLOOR * weights.mean() or 1
    return weights / weights.sum()
