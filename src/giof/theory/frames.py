"""How every check measures and reports: its rows become a tidy frame, and no measure hides a NaN."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from giof.operators import checks

Array = NDArray[np.float64]
Rows = Iterator[dict[str, Any]]


def over_seeds(check: Callable[[np.random.Generator], Rows]) -> Callable[[int], pd.DataFrame]:
    """Turns a check that yields the rows of one seed into a function of the number of seeds, which returns a frame.

    The frame has a `seed` column. Each seed has its own generator, so its rows do not depend on the others.
    """

    def frame(seeds: int) -> pd.DataFrame:
        seeds = checks.count("seeds", seeds)
        rows = []
        for seed in range(seeds):
            rng = np.random.default_rng(seed)
            for row in check(rng):
                rows.append({"seed": seed, **row})
        return pd.DataFrame(rows)

    # `functools.wraps` would also show the signature of `check`, which is not that of `frame`.
    frame.__name__ = check.__name__
    frame.__doc__ = check.__doc__
    return frame


def deviation(actual: ArrayLike, expected: ArrayLike) -> float:
    """Returns the largest absolute difference, which is the residual of an identity."""
    difference = np.asarray(actual) - np.asarray(expected)
    return float(np.abs(difference).max())


def violation(value: ArrayLike, bound: ArrayLike) -> float:
    """Returns the most by which a value exceeds its bound, or 0 if none does, which is the residual of a bound."""
    excess = np.asarray(value) - np.asarray(bound)
    return float(np.maximum(excess, 0).max())


def squared_norm(array: Array) -> float:
    """Returns the squared Euclidean norm of a vector, or the squared Frobenius norm of a matrix."""
    return float(np.square(array).sum())


def norm(matrix: Array, order: float) -> float:
    """Returns an operator norm, or NaN if the matrix is not finite, where NumPy's 2-norm would raise."""
    if not np.isfinite(matrix).all():
        return np.nan
    return float(np.linalg.norm(matrix, order))
