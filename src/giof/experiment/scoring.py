"""A model's errors on masked windows, as sums that do not depend on how the windows are batched."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from giof.experiment.masks import Mask
from giof.experiment.windows import Period
from giof.methods._interface import as_numbers

SUMS = ["absolute", "squared", "cells"]
#: Sensors times windows in one batch. The states of larger batches fall out of the processor's cache.
#: A model with larger states says so, as its `batch_rows`.
BATCH_ROWS = 12_000


@dataclass(frozen=True)
class Errors:
    """The sums of the absolute and of the squared errors, and the number of cells in them, in the order of `SUMS`."""

    #: `(3, windows, T)`.
    by_step: NDArray[np.float64]
    #: `(3, windows, n)`, if it was asked for.
    by_sensor: NDArray[np.float64]

    def total(self) -> dict[str, Any]:
        return named(self.by_step.sum(axis=(1, 2)))


def named(sums: NDArray[np.float64]) -> dict[str, Any]:
    return dict(zip(SUMS, (sums[0], sums[1], sums[2].astype(np.int64)), strict=True))


@torch.inference_mode()
def errors(
    model: nn.Module,
    period: Period,
    starts: NDArray[np.int64],
    hidden: Mask,
    batch_size: int | None = None,
    by_sensor: bool = False,
) -> Errors:
    model.eval()
    windows, sensors, steps = hidden.shape
    size = batch_size or max(1, getattr(model, "batch_rows", BATCH_ROWS) // sensors)
    result = Errors(np.empty((3, windows, steps)), np.empty((3, windows, sensors * by_sensor)))
    for first in range(0, windows, size):
        part = slice(first, first + size)
        batch = period.batch(starts[part], hidden[part])
        absolute = batch.errors(model(batch.windows)).abs_().double()
        for kind, cells in enumerate((absolute, absolute.square(), as_numbers(batch.scored, absolute))):
            result.by_step[kind, part] = (cells.new_ones(sensors) @ cells).numpy(force=True)
            if by_sensor:
                result.by_sensor[kind, part] = cells.sum(dim=2).numpy(force=True)
    return result
