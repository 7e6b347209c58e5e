"""Runs a method over a whole table, so that each cell is estimated near the middle of a window."""

import numpy as np
import pandas as pd
import torch
from torch import nn

from giof.experiment.windows import Period
from giof.filling.gaps import REACH, Gaps
from giof.filling.progress import Progress

WINDOW = 24
#: The steps of a window that are used, and those on each side that only inform them. The lookup takes any length.
_SPANS = {"lookup": (4 * REACH, REACH), "trees": (WINDOW // 2, WINDOW // 4), "anchored": (WINDOW // 2, WINDOW // 4)}
METHODS = tuple(_SPANS)


@torch.inference_mode()
def estimate(
    name: str, method: nn.Module, table: pd.DataFrame, step: pd.Timedelta, gaps: Gaps, progress: Progress, task: str
) -> np.ndarray:
    """A number for each of `gaps`. The rows of `table` are one step apart, whatever their clock says."""
    (core, margin), found = _SPANS[name], np.empty(len(gaps), np.float32)
    if not len(gaps):
        return found
    period = Period(table, step, core + 2 * margin, torch.device("cpu"))
    order = np.argsort(gaps.time // core, kind="stable")
    counts = np.bincount(gaps.time // core)
    tiles, bounds = np.flatnonzero(counts), np.r_[0, counts[counts > 0].cumsum()]
    starts = (tiles * core - margin).clip(0, max(len(table) - period.steps, 0))
    size = max(1, getattr(method, "batch_rows", 6000) * WINDOW // (table.shape[1] * period.steps))
    method.eval()
    for first in progress.over(range(0, len(tiles), size), f"{task} {name}"):
        batch_starts = starts[first : first + size]
        windows = period.batch(batch_starts, np.zeros((len(batch_starts), table.shape[1], period.steps), bool)).windows
        cells = order[bounds[first] : bounds[first + len(batch_starts)]]
        window = np.searchsorted(tiles, gaps.time[cells] // core) - first
        found[cells] = method(windows).numpy()[window, gaps.sensor[cells], gaps.time[cells] - batch_starts[window]]
    return found
