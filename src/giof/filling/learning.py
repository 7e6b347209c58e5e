"""Fits `trees` and `anchored` to a user's table, with an effort that follows its size."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn

from giof.errors import RateError
from giof.experiment.masks import Mask, Masks, generator
from giof.experiment.sampling import draws
from giof.experiment.training import Training, updates
from giof.experiment.windows import Period
from giof.filling.estimates import WINDOW
from giof.filling.progress import Progress
from giof.methods import anchored, lookup, trees
from giof.methods._interface import Setup
from giof.network.geometry import Geometry
from giof.network.roads import closeness_ranks

#: The full effort, which a history of `AMPLE` readings gets. A shorter one gets the square root of its share.
UPDATES, TREE_ROWS, TREE_ROUNDS, AMPLE = 1200, 600_000, 150, 4_000_000
#: Sensors times windows in an update. A larger network takes one window, and fewer updates.
BATCH_ROWS, MOST_WINDOWS, FEWEST_UPDATES = 750, 16, 300
#: Regional outages start from at most this many sensors, so that no `n x n` array is needed.
CENTRES = 128
#: The share of the training windows in which every sensor is silent for a while.
BLACKOUTS = 0.1


class _WithBlackouts(Masks):
    def mixed(self, rng: np.random.Generator, windows: int) -> Mask:
        hidden = super().mixed(rng, windows)
        for window in np.flatnonzero(rng.random(windows) < BLACKOUTS):
            start, length = rng.integers(self.steps), round(self.steps ** rng.random())
            hidden[window] = (np.arange(self.steps) - start + length // 2) // length == 0
        return hidden


def fit_lookup(history: pd.DataFrame, geometry: Geometry) -> nn.Module:
    """It chooses its times on gaps of up to twice the window, since it is not bound to one."""
    return lookup.build(Setup(geometry, history, 1.0, 2 * WINDOW, 0))


def fit_learners(
    history: pd.DataFrame, step: pd.Timedelta, geometry: Geometry, progress: Progress
) -> dict[str, nn.Module]:
    """`history` is in standard units. A method whose training diverges is left out."""
    period, n = Period(history, step, WINDOW, torch.device("cpu")), geometry.size
    if n < 2 or not len(period.starts):
        return {}
    effort = min(1.0, (history.notna().to_numpy().sum() / AMPLE) ** 0.5)
    setup, size = Setup(geometry, history, 1.0, WINDOW, 0), int(np.clip(round(BATCH_ROWS / n), 1, MOST_WINDOWS))
    masks = _WithBlackouts("fill", closeness_ranks(geometry, stride=-(-n // CENTRES)), WINDOW)
    stream = draws(history, period, masks, size, generator("fill"))
    fitted: dict[str, Any] = {}
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        for _ in progress.over([None], "Fitting trees"):
            fitted["trees"] = trees.build(setup, rows=int(TREE_ROWS * effort), rounds=int(TREE_ROUNDS * effort**0.25))
            fitted["trees"].fit((batch.windows, batch.truth, batch.scored) for batch in stream)
        count = max(int(UPDATES * effort * min(1, BATCH_ROWS / n)), int(FEWEST_UPDATES * effort), 20)
        model, training = anchored.build(setup), Training(count, size, 0.008, 0.01, 1)
        with suppress(RateError):
            losses = list(progress.over(updates(model, stream, training, 1.0), "Training anchored", count))
            fitted |= {"anchored": model} if losses[-1].isfinite() else {}
    return fitted
