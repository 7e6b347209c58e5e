"""Turns one seed's rows into a tidy frame, and measures in a way that never hides a NaN."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from giof.operators import checks

Array = NDArray[np.float64]
Rows = Iterator[dict[str, Any]]


def over_seeds(rows: Callable[[np.random.Generator], Rows]) -> Callable[[int], pd.DataFrame]:
    """Makes a function of the number of seeds, which stacks the rows of each under a `seed` column."""

    def frame(seeds: int) -> pd.DataFrame:
        numbers = range(checks.count("seeds", seeds))
        return pd.DataFrame({"seed": seed, **row} for seed in numbers for row in rows(np.random.default_rng(seed)))

    frame.__name__, frame.__doc__ = rows.__name__, rows.__doc__
    return frame


def deviation(actual: ArrayLike, expected: ArrayLike) -> float:
    """The largest absolute difference."""
    return float(np.abs(np.asarray(actual) - np.asarray(expected)).max())


def violation(value: ArrayLike, bound: ArrayLike) -> float:
    """The most by which a value exceeds its bound, or 0 where none does."""
    return float(np.maximum(np.asarray(value) - np.asarray(bound), 0).max())


def squared(array: Array) -> float:
    """The squared Euclidean or Frobenius norm."""
    return float(np.square(array).sum())


def norm(matrix: Array, order: float) -> float:
    """An operator norm. NumPy's 2-norm would raise on a NaN."""
    return float(np.linalg.norm(matrix, order)) if np.isfinite(matrix).all() else np.nan
