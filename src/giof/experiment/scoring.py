"""A model's errors on masked windows, as sums that do not depend on how the windows are batched."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from giof.data.masks import Mask
from giof.experiment.windows import Period

#: Sensors times windows in one batch. The states of larger batches fall out of the processor's cache.
BATCH_ROWS = 3000


@dataclass(frozen=True)
class Errors:
    """Both `(windows, n, T)`. `signed` is 0 in the cells that are not `scored`."""

    signed: NDArray[np.float32]
    scored: Mask

    def sums(self, axis: int | None = None) -> dict[str, Any]:
        """The sums of the absolute and the squared errors, and the number of cells in them."""
        return {
            "absolute": np.abs(self.signed).sum(axis, np.float64),
            "squared": np.square(self.signed).sum(axis, np.float64),
            "cells": self.scored.sum(axis),
        }


@torch.inference_mode()
def errors(
    model: nn.Module, period: Period, starts: NDArray[np.int64], hidden: Mask, batch_size: int | None = None
) -> Errors:
    model.eval()
    size = batch_size or max(1, BATCH_ROWS // hidden.shape[1])
    result = Errors(np.empty(hidden.shape, np.float32), np.empty_like(hidden))
    for first in range(0, len(starts), size):
        part = slice(first, first + size)
        batch = period.batch(starts[part], hidden[part])
        result.signed[part] = batch.errors(model(batch.windows)).numpy(force=True)
        result.scored[part] = batch.scored.numpy(force=True)
    return result
