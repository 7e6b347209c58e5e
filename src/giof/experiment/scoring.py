"""The errors of predictions on masked windows, as sums that do not depend on how the windows are batched.

A row is one sensor in one window. Only the rows that a mask touches are predicted and scored.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from giof.experiment.masks import Mask
from giof.experiment.windows import Period
from giof.methods._backbone import Backbone, EncodedWindows
from giof.methods._interface import Method
from giof.operators.native import Array, as_array, jit

#: What is added up: the absolute errors, the squared errors, and the number of cells in them.
SUMS = ["absolute", "squared", "cells"]

#: From a mask and the rows that it touches to a prediction of those rows, `(rows, T)`.
Predictor = Callable[[Mask, NDArray[np.int64]], NDArray[np.floating]]


@dataclass(frozen=True)
class Errors:
    """The `SUMS` of one mask."""

    #: `(3, windows, T)`.
    by_step: NDArray[np.float64]
    #: `(3, windows, n)`.
    by_row: NDArray[np.float64]

    def total(self) -> NDArray[np.float64]:
        """Give the three sums over all cells."""
        return self.by_step.sum(axis=(1, 2))


class Scorer:
    """Holds the truth of the windows at `starts`, and scores predictions of them under any mask."""

    def __init__(self, period: Period, starts: NDArray[np.int64]) -> None:
        self._period = period
        self._starts = starts
        whole = period.whole(starts)
        self._sensors = whole.values.shape[1]
        self._truth = as_array(whole.values.flatten(0, 1))
        self._measured = as_array(whole.seen.flatten(0, 1))

    def errors(self, hidden: Mask, predict: Predictor) -> Errors:
        """Add up the errors of the cells that are both hidden and measured."""
        windows, sensors, steps = hidden.shape
        by_row = hidden.reshape(-1, steps)
        rows = _touched_rows(by_row)
        errors = Errors(np.zeros((len(SUMS), windows, steps)), np.zeros((len(SUMS), windows, sensors)))
        _add_errors(predict(hidden, rows), rows, self._truth, self._measured, by_row, errors.by_step, errors.by_row)
        return errors

    def predictor(self, model: nn.Module, batch_size: int | None = None, many_masks: bool = False) -> Predictor:
        """Let a model predict, a batch of windows at a time.

        Args:
            many_masks: whether it pays to encode the windows once, for a model that allows it.
        """
        model.eval()
        batch_rows = model.batch_rows if isinstance(model, Method) else Method.batch_rows
        size = batch_size or max(1, batch_rows // self._sensors)
        batches = [slice(first, first + size) for first in range(0, len(self._starts), size)]
        encoded = []
        if many_masks and type(model) is Backbone:  # A subclass may have a `forward` of its own.
            with torch.inference_mode():
                encoded = [EncodedWindows(model, self._period.whole(self._starts[batch])) for batch in batches]

        @torch.inference_mode()
        def predict(hidden: Mask, rows: NDArray[np.int64]) -> NDArray[np.floating]:
            first_rows = np.array([batch.start * self._sensors for batch in batches])
            rows_by_batch = np.split(rows, np.searchsorted(rows, first_rows[1:]))
            predictions = []
            for number, (batch, batch_rows) in enumerate(zip(batches, rows_by_batch, strict=True)):
                places = self._tensor(batch_rows - first_rows[number])
                if encoded:
                    values, seen = _masked(batch_rows, self._truth, self._measured, hidden.reshape(self._truth.shape))
                    predictions.append(encoded[number].predict(places, self._tensor(values), self._tensor(seen)))
                else:
                    masked = self._period.batch(self._starts[batch], hidden[batch])
                    predictions.append(masked.checked(model(masked.windows)).flatten(0, 1).index_select(0, places))
            return as_array(torch.cat(predictions).float())

        return predict

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self._period.device)


@jit
def _touched_rows(hidden: Array) -> Array:
    touched = np.zeros(len(hidden), np.bool_)
    for row in range(len(hidden)):
        count = 0
        for step in range(hidden.shape[1]):
            count += hidden[row, step]
        touched[row] = count > 0
    return np.flatnonzero(touched)


@jit
def _masked(rows: Array, truth: Array, measured: Array, hidden: Array) -> tuple[Array, Array]:
    """Give what a method may know of some rows: their values, and as 0 and 1 which of those it sees."""
    values = np.empty((len(rows), truth.shape[1]), np.float32)
    seen = np.empty_like(values)
    for place, row in enumerate(rows):
        for step in range(truth.shape[1]):
            is_seen = measured[row, step] & ~hidden[row, step]
            seen[place, step] = is_seen
            values[place, step] = truth[row, step] * np.float32(is_seen) + np.float32(0)  # Never -0.0.
    return values, seen


@jit
def _add_errors(
    prediction: Array, rows: Array, truth: Array, measured: Array, hidden: Array, by_step: Array, by_row: Array
) -> None:
    for place, row in enumerate(rows):
        window, sensor = divmod(row, by_row.shape[2])
        absolute = squared = cells = 0.0
        for step in range(truth.shape[1]):
            scored = np.float64(measured[row, step] & hidden[row, step])
            error = abs(prediction[place, step] - truth[row, step]) * scored
            by_step[0, window, step] += error
            by_step[1, window, step] += error * error
            by_step[2, window, step] += scored
            absolute += error
            squared += error * error
            cells += scored
        by_row[0, window, sensor] = absolute
        by_row[1, window, sensor] = squared
        by_row[2, window, sensor] = cells
