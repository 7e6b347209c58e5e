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
    """`windows` goes to the method; `truth` and `scored`, both `(B, n, T)`, stay with the experiment."""

    windows: Windows
    truth: Tensor
    scored: Tensor

    def errors(self, prediction: Tensor) -> Tensor:
        """Zero in each cell that was not both hidden and measured. A prediction must be finite even there."""
        if prediction.shape != self.truth.shape:
            raise ValueError(f"a method must predict shape {tuple(self.truth.shape)}, not {tuple(prediction.shape)}")
        return (prediction - self.truth) * as_numbers(self.scored, self.truth)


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
        # Time is the last dimension, so that a window is copied in runs.
        padded = np.pad(readings.to_numpy(np.float32).T, ((0, 0), (0, steps - 1)), constant_values=np.nan)
        values = torch.from_numpy(padded).to(device).contiguous()
        parts = values.nan_to_num(0), ~values.isnan(), *(torch.tensor(part, device=device) for part in clock(time))
        self._parts = [part.unfold(-1, steps, 1).movedim(-2, 0) for part in parts]

    def batch(self, starts: NDArray[np.int64], hidden: Mask) -> Batch:
        hide = torch.from_numpy(hidden).to(self._parts[0].device, non_blocking=True)
        index = torch.from_numpy(starts).to(hide.device, non_blocking=True)
        truth, measured, *times = (part.index_select(0, index) for part in self._parts)
        # As bytes, which torch takes a vector at a time.
        scored = measured.view(torch.uint8) & hide.view(torch.uint8)
        seen = (measured.view(torch.uint8) ^ scored).view(torch.bool)
        values = (truth * as_numbers(seen, truth)).add_(0.0)  # Or -0.0 would give away a hidden value's sign.
        return Batch(Windows(values, seen, *times), truth, scored.view(torch.bool))
