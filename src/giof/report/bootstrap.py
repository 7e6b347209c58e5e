"""95% intervals from a paired bootstrap over test days and seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

REPLICATES = 4000
#: Fewer test days than this give no interval. Where a window lasts several days, they count as one.
MIN_BLOCKS = 5


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. Without one, `low` and `high` are NaN, so every comparison with them is false."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @classmethod
    def of(cls, statistic: pd.Series) -> "Estimate":
        """Sum up a statistic that was computed for each row of `resampled_maes`."""
        value = float(statistic.iloc[0])
        if len(statistic) == 1:
            return cls(value)
        low, high = np.quantile(statistic.iloc[1:], [0.025, 0.975])
        return cls(value, float(low), float(high))

    def interval(self, spec: str) -> str:
        """Write the interval in the format `spec`, or nothing if there is none."""
        return "" if math.isnan(self.low) else f"[{self.low:{spec}}, {self.high:{spec}}]"

    def text(self, spec: str = "+.1f") -> str:
        """Write the value, followed by its interval."""
        return f"{self.value:{spec}} {self.interval(spec)}".strip()

    def columns(self, name: str) -> dict[str, float]:
        """Give the three numbers as the columns `NAME`, `NAME_low` and `NAME_high` of a CSV file."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


def resampled_maes(days: pd.DataFrame) -> pd.DataFrame:
    """Give each method's MAE in the sample itself, and then in each replicate of the bootstrap.

    A replicate draws test days and seeds with replacement, the same ones for all methods. Where a window lasts several
    days, it draws blocks of that many days. With too few blocks there are no replicates.

    Args:
        days: the error sums by day of one data set, share and condition.

    Returns:
        A column for each method. The first row is the sample.
    """
    by_block = days.assign(block=_blocks(days)).groupby(["method", "seed", "block"])
    sums = by_block[["absolute", "cells"]].sum().unstack("block", fill_value=0)
    blocks = sums["cells"].shape[1]
    rng = np.random.default_rng(0)
    block_counts = _drawn(rng, blocks)
    # Methods with the same number of seeds share the draw. A single run, such as the lookup's, is always drawn.
    seeds = sums.groupby("method").size()
    seed_counts = {number: _drawn(rng, number) for number in sorted(set(seeds), reverse=True)}

    maes = {}
    for method, runs in sums.groupby("method"):
        absolute = block_counts @ runs["absolute"].to_numpy(float).T
        cells = block_counts @ runs["cells"].to_numpy(float).T
        maes[method] = np.average(absolute / cells, axis=1, weights=seed_counts[len(runs)])
    frame = pd.DataFrame(maes)
    return frame if blocks >= MIN_BLOCKS else frame.iloc[:1]


def gain(maes: pd.DataFrame, method: str, rivals: Sequence[str]) -> Estimate:
    """Estimate the percentage by which a method's MAE is lower than the best rival's, from `resampled_maes`.

    The best rival is chosen anew in each replicate, so the interval allows for that choice.
    """
    best = maes[list(rivals)].min(axis=1)
    return Estimate.of(100 * (1 - maes[method] / best))


def interval_note(days: pd.DataFrame) -> str:
    """Say how the intervals were made, for the notes under a table."""
    note = (
        "Brackets hold 95% intervals from a paired bootstrap over test days and seeds. "
        f"They need {MIN_BLOCKS} test days."
    )
    if (_window_days(days) > 1).any():
        note += " Where a window lasts several days, those are drawn as one block, and count as one."
    return note


def _window_days(days: pd.DataFrame) -> pd.Series:
    """Scores of release 0.2.0 lack the column, and are resampled day by day."""
    return days.reindex(columns=["window_days"])["window_days"].fillna(1)


def _blocks(days: pd.DataFrame) -> pd.Series:
    """Number the consecutive stretches of one window's length, and give each row that of its day."""
    since_first = (days["day"] - days["day"].min()).dt.days
    return since_first // _window_days(days).max()


def _drawn(rng: np.random.Generator, size: int) -> NDArray[np.float64]:
    """Count how often each of `size` items is drawn in each replicate. The first row is the sample itself."""
    counts = rng.multinomial(size, np.full(size, 1 / size), REPLICATES)
    return np.vstack([np.ones(size), counts])
