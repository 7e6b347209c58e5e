"""How large the error of an estimate is likely to be, from what can be seen around it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
import xgboost

from giof.filling.gaps import Gaps

_OPTIONS = {"objective": "reg:gamma", "max_depth": 5, "eta": 0.15, "min_child_weight": 100, "max_delta_step": 1}
_ROUNDS, _CHUNK = 60, 500_000
#: In standard units. The gamma loss takes no error of 0.
_LEAST_ERROR = 1e-4


def habits_of(history: pd.DataFrame) -> np.ndarray:
    """`(3, n, 48)`: for each hour of a working day and of a weekend, the median, the spread and the change per step."""
    hours = _hours(history.index)
    usual = history.groupby(hours).median().reindex(range(48))
    spread, change = (history - usual.to_numpy()[hours]).abs(), history.diff().abs()
    tables = [usual, *(sizes.groupby(hours).mean().reindex(range(48)) for sizes in (spread, change))]
    return np.stack([table.to_numpy(np.float32).T for table in tables])


def describe(habits: np.ndarray, complete: pd.DataFrame, gaps: Gaps, lookup: np.ndarray) -> np.ndarray:
    """A row of features for each of `gaps`, whose estimates are in `complete`, and the lookup's in `lookup`."""
    values = complete.to_numpy().T
    value, (usual, spread, change) = (
        values[gaps.sensor, gaps.time],
        habits[:, gaps.sensor, _hours(complete.index)[gaps.time]],
    )
    features = [gaps.kind, gaps.distance, gaps.silent, value, value - usual, np.abs(value - lookup), spread, change]
    for lags in ((-1, 1), (-3, -2, 2, 3), (-12, -6, 6, 12)):
        around = [value, *(values[gaps.sensor, (gaps.time + lag).clip(0, len(complete) - 1)] for lag in lags)]
        features.append(np.fmax.reduce(around) - np.fmin.reduce(around))
    return np.column_stack([feature.astype(np.float32) for feature in features])


def fit_error_model(features: np.ndarray, errors: np.ndarray) -> xgboost.Booster:
    sizes, threads = np.abs(errors) + _LEAST_ERROR, torch.get_num_threads()
    options = _OPTIONS | {"base_score": float(sizes.mean()), "nthread": threads}
    return xgboost.train(options, xgboost.QuantileDMatrix(features, sizes, nthread=threads), _ROUNDS)


def expected_errors(
    error_models: Sequence[xgboost.Booster], habits: np.ndarray, complete: pd.DataFrame, gaps: Gaps, lookup: np.ndarray
) -> np.ndarray:
    """The mean of what the `error_models` expect."""
    found = np.empty(len(gaps), np.float32)
    for part in (slice(first, first + _CHUNK) for first in range(0, len(gaps), _CHUNK)):
        features = describe(habits, complete, gaps[part], lookup[part])
        found[part] = np.mean([error_model.inplace_predict(features) for error_model in error_models], axis=0)
    return found


def with_estimates(table: pd.DataFrame, gaps: Gaps, estimates: np.ndarray) -> pd.DataFrame:
    values = table.to_numpy().T.copy()
    values[gaps.sensor, gaps.time] = estimates
    return pd.DataFrame(values.T, table.index, copy=False)


def _hours(time: pd.DatetimeIndex) -> np.ndarray:
    return time.hour.to_numpy() + 24 * (time.day_of_week >= 5)
