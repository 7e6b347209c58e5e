"""The test windows as plain tables for a method outside giof, and its predictions read back.

Both have a row for each step of the test days, and a column for each sensor.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from giof.data.readings import MAX_READING, read_readings
from giof.errors import GiofError
from giof.experiment.evaluation import Condition
from giof.experiment.masks import Mask
from giof.experiment.scoring import Predictor
from giof.experiment.task import Task


def mask_name(condition: Condition, mask: int) -> str:
    """Name the file of one realization of a condition, as in "regional-0.3-7"."""
    return f"{condition.pattern}-{condition.level:g}-{mask}"


def masked_table(task: Task, hidden: Mask) -> pd.DataFrame:
    """Give the readings of the test days, with NaN in the hidden cells."""
    test = task.split.test
    by_time = hidden.transpose(0, 2, 1).reshape(-1, test.shape[1])
    return test.mask(by_time[: len(test)])


def file_predictor(path: Path, task: Task) -> Predictor:
    """Read predictions from a table that has a finite number in every cell that `masked_table` leaves empty."""

    def predict(hidden: Mask, rows: NDArray[np.int64]) -> NDArray[np.floating]:
        windows, sensors, steps = hidden.shape
        table = _completed(read_readings(path), masked_table(task, hidden), path)
        padded = np.pad(table.to_numpy(float), ((0, windows * steps - len(table)), (0, 0)))
        by_row = padded.reshape(windows, steps, sensors).transpose(0, 2, 1).reshape(-1, steps)
        return by_row[rows]

    return predict


def _completed(predicted: pd.DataFrame, given: pd.DataFrame, path: Path) -> pd.DataFrame:
    for sensor in predicted.columns.difference(given.columns, sort=False):
        raise GiofError(f"{path}: the column {sensor!r} is no sensor of this data set; remove it")
    written = predicted.dropna(how="all")  # The reader adds empty rows for the steps that a file lacks.
    for time in written.index.difference(given.index):
        raise GiofError(f"{path}: {time} is no time of the test days; remove its row")
    finite = predicted.where(predicted.abs() <= MAX_READING)
    completed = given.astype(float).fillna(finite.reindex(given.index, columns=given.columns))
    for row, column in np.argwhere(completed.isna().to_numpy())[:1]:
        raise GiofError(
            f"{path}: there is no finite number for the sensor {given.columns[column]!r} at {given.index[row]}; "
            "predict every cell that the exported file leaves empty"
        )
    return completed
