"""95% intervals from a paired bootstrap over test days and seeds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from giof.protocol import REFERENCE

REPLICATES = 4000
#: Fewer test days than this give no interval.
MIN_DAYS = 5


@dataclass(frozen=True)
class Estimate:
    """`low` and `high` are NaN where there are too few days, so every comparison with them is false."""

    value: float
    low: float
    high: float

    def interval(self, spec: str) -> str:
        return "" if np.isnan(self.low) else f"[{self.low:{spec}}, {self.high:{spec}}]"


def estimate(days: pd.DataFrame, statistic: Callable[[pd.DataFrame], Any]) -> Estimate:
    """`days` holds the error sums of one data set, share and condition.

    `statistic` gets a frame with each method's MAE as a column and each replicate as a row. A replicate draws
    days and seeds with replacement, the same ones for all methods.
    """
    sums = days.set_index(["method", "seed", "day"])[["absolute", "cells"]].unstack("day", fill_value=0)
    methods, seeds = sums.index.unique("method"), sums.index.unique("seed")
    # The reference has one run, which stands for every seed.
    once = sums.loc[REFERENCE].index[0] if REFERENCE in methods else None
    sums = sums.loc[[(method, once if method == REFERENCE else seed) for method in methods for seed in seeds]]
    absolute, cells = (sums[name].to_numpy(float) for name in ("absolute", "cells"))
    rng = np.random.default_rng(0)
    day_counts, seed_counts = _resampled(rng, cells.shape[1]), _resampled(rng, len(seeds))
    by_seed = (day_counts @ absolute.T / (day_counts @ cells.T)).reshape(-1, len(methods), len(seeds))
    maes = np.einsum("rms,rs->rm", by_seed, seed_counts) / len(seeds)
    value, *replicates = statistic(pd.DataFrame(maes, columns=methods))
    low, high = np.quantile(replicates, [0.025, 0.975]) if cells.shape[1] >= MIN_DAYS else (np.nan, np.nan)
    return Estimate(value, low, high)


def _resampled(rng: np.random.Generator, size: int) -> Any:
    """How often each item is drawn in each replicate. The first row is the sample itself."""
    return np.vstack([np.ones(size), rng.multinomial(size, np.full(size, 1 / size), REPLICATES)])
