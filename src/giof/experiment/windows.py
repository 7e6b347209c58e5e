"""Cuts one part of a split into windows, and keeps the hidden values from the method."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from giof.data.masks import Mask
from giof.methods._interface import Windows


@dataclass(frozen=True)
class Batch:
    """`windows` goes to the method; `truth` and `scored`, both `(B, n, T)`, stay with the experiment."""

    windows: Windows
    truth: Tensor
    scored: Tensor

    def errors(self, prediction: Tensor) -> Tensor:
        """Zero in each cell that was not both hidden and measured."""
        if prediction.shape != self.truth.shape:
            raise ValueError(f"a method must predict shape {tuple(self.truth.shape)}, not {tuple(prediction.shape)}")
        return torch.where(self.scored, prediction - self.truth, 0)


class Period:
    """Readings in time order, as windows of `steps` rows. Missing rows are appended to fill the last window."""

    def __init__(self, readings: pd.DataFrame, step: pd.Timedelta, steps: int, device: torch.device) -> None:
        self.steps = steps
        time = readings.index
        #: Every start of a window with no jump in time.
        self.starts = np.flatnonzero(time[steps - 1 :] - time[: max(len(time) - steps + 1, 0)] == (steps - 1) * step)
        #: The starts of windows that cover each row once.
        self.tiles = np.arange(0, len(time), steps)
        time = time.append(pd.date_range(time[-1] + step, periods=steps - 1, freq=step))
        self.days = time.normalize()
        values = torch.tensor(readings.reindex(time).to_numpy(np.float32), device=device).contiguous()
        clock = np.column_stack([(time - self.days) / pd.Timedelta(days=1), time.day_of_week >= 5])
        parts = values.nan_to_num(0), ~values.isnan(), torch.tensor(clock, dtype=torch.float32, device=device)
        self._values, self._measured, self._clock = (part.unfold(0, steps, 1) for part in parts)

    def batch(self, starts: NDArray[np.int64], hidden: Mask) -> Batch:
        device = self._values.device
        index, hide = torch.as_tensor(starts, device=device), torch.as_tensor(hidden, device=device)
        truth, measured, clock = (part.index_select(0, index) for part in (self._values, self._measured, self._clock))
        seen = measured & ~hide
        return Batch(Windows(torch.where(seen, truth, 0), seen, clock[:, 0], clock[:, 1]), truth, measured & hide)
