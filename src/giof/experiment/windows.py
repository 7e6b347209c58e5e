"""Cuts one part of a split into windows, and keeps the hidden values from the method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from giof.experiment.masks import Mask
from giof.methods._interface import Windows, as_numbers, clock


@dataclass(frozen=True)
class Batch:
    """Masked windows for a method, and beside them the truth that stays with the experiment."""

    windows: Windows
    #: `(B, n, T)`: the readings, and 0 where there are none.
    truth: Tensor
    #: `(B, n, T)`: the cells that are both hidden and measured.
    scored: Tensor

    def checked(self, prediction: Tensor) -> Tensor:
        """Hand back a prediction, unless it has the wrong shape."""
        if prediction.shape != self.truth.shape:
            raise ValueError(f"a method must predict shape {tuple(self.truth.shape)}, not {tuple(prediction.shape)}")
        return prediction

    def errors(self, prediction: Tensor) -> Tensor:
        """Give the error of each scored cell, and zero elsewhere. A prediction must be finite even there."""
        return (self.checked(prediction) - self.truth) * as_numbers(self.scored, self.truth)


class Period:
    """Readings in time order, as windows of `steps` rows. Missing rows are appended to fill the last window."""

    def __init__(self, readings: pd.DataFrame, step: pd.Timedelta, steps: int, device: torch.device) -> None:
        self.steps = steps
        self.device = device
        time = readings.index
        last_times = time[steps - 1 :]
        #: Every start of a window with no jump in time.
        self.starts = np.flatnonzero(last_times - time[: len(last_times)] == (steps - 1) * step)
        #: The starts of windows that cover each row once.
        self.tiles = np.arange(0, len(time), steps)
        #: The time of each row, with those that were appended.
        self.times = time.append(pd.date_range(time[-1] + step, periods=steps - 1, freq=step))

        # Time is the last dimension, so that a window is copied in runs.
        padded = np.pad(readings.to_numpy(np.float32).T, ((0, 0), (0, steps - 1)), constant_values=np.nan)
        values = torch.from_numpy(padded).to(device).contiguous()
        self._truth = self._by_start(values.nan_to_num(0))
        self._measured = self._by_start(~values.isnan())
        self._clock = [self._by_start(torch.tensor(part, device=device)) for part in clock(self.times)]

    def batch(self, starts: NDArray[np.int64], hidden: Mask) -> Batch:
        """Cut the windows at `starts`, and hide some of their cells."""
        index = torch.from_numpy(starts).to(self.device, non_blocking=True)
        truth = self._truth.index_select(0, index)
        # Masks are combined as bytes, which torch takes a vector at a time.
        measured = self._measured.index_select(0, index).view(torch.uint8)
        scored = measured & torch.from_numpy(hidden).to(self.device, non_blocking=True).view(torch.uint8)
        seen = (measured ^ scored).view(torch.bool)
        values = (truth * as_numbers(seen, truth)).add_(0.0)  # Or -0.0 would give away a hidden value's sign.
        times = [part.index_select(0, index) for part in self._clock]
        return Batch(Windows(values, seen, *times), truth, scored.view(torch.bool))

    def whole(self, starts: NDArray[np.int64]) -> Windows:
        """Cut the windows at `starts`, and hide nothing."""
        return self.batch(starts, np.zeros((len(starts), *self._truth.shape[1:]), bool)).windows

    def _by_start(self, series: Tensor) -> Tensor:
        """View `(..., times)` as `(starts, ..., steps)`."""
        return series.unfold(-1, self.steps, 1).movedim(-2, 0)
