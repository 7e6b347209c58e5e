"""Draws the windows and the masks that a model is trained on."""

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
_MOST_SENSORS = 64


def batches(task: Task, size: int, seed: int) -> Iterator[Batch]:
    return draws(task.history, task.train, task.masks, size, generator(task.name, "training", seed))


def draws(history: pd.DataFrame, period: Period, masks: Masks, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    """Random windows of `period`, which holds `history`, with random masks, without end."""
    chances = start_chances(history, period.starts, period.steps)
    while True:
        starts = rng.choice(period.starts, (_BATCHES_PER_DRAW, size), p=chances)
        hidden = masks.mixed(rng, starts.size)
        yield from map(period.batch, starts, np.split(hidden, _BATCHES_PER_DRAW))


def start_chances(history: pd.DataFrame, starts: NDArray[np.int64], steps: int) -> NDArray[np.float64]:
    """A window is drawn in proportion to how much readings vary at its hours, since that is where the error is.

    Only the hour and the kind of day count, which a model is told. So the best prediction stays the same.
    """
    sample = history.iloc[:, :: -(-history.shape[1] // _MOST_SENSORS)].astype(float)
    hours = 2 * sample.index.hour.to_numpy() + (sample.index.day_of_week >= 5)
    deviations = (sample - sample.groupby(hours).transform("mean")).abs().mean(axis=1)
    totals = np.concatenate([[0], deviations.groupby(hours).transform("mean").fillna(0).cumsum()])
    weights = totals[starts + steps] - totals[starts]
    weights += FLOOR * weights.mean() or 1
    return weights / weights.sum()
