"""What is wrong with each sensor: gaps, and runs of one value."""

import numpy as np
import pandas as pd

from giof.filling.gaps import Runs, runs

#: A stuck run has at least this many readings, lasts at least this long, and is at most this likely by chance.
STUCK_STEPS, STUCK_TIME, STUCK_CHANCE = 12, pd.Timedelta(hours=2), 1e-8
#: Counts rest at 0 for a night, or for a long weekend.
STUCK_ZERO_TIME = pd.Timedelta(days=4)


def stuck_runs(values: np.ndarray, step: pd.Timedelta) -> Runs:
    """`values` is `(sensors, times)`. A run goes on across missing cells."""
    shares = [np.mean(np.diff(nonzero) == 0) for row in values if len(nonzero := row[np.abs(row) > 0]) > 1]
    repeats = np.clip(np.quantile(shares, 0.5, method="lower") if shares else 0, 0.01, 0.999)
    least = max(STUCK_STEPS, STUCK_TIME / step, np.log(STUCK_CHANCE) / np.log(repeats))
    found = [_stuck(row, least, max(least, STUCK_ZERO_TIME / step)) for row in values]
    return Runs(np.repeat(np.arange(len(values)), [stuck.shape[1] for stuck in found]), *np.hstack(found))


def _stuck(row: np.ndarray, least: float, least_zeros: float) -> np.ndarray:
    """The starts and the lengths. Zero is never stuck where it is the rule, as for rain."""
    readings = row[times := np.flatnonzero(~np.isnan(row))]
    _, first, pairs = runs(np.diff(readings)[None] == 0)
    zero = readings[first] == 0
    dead = zero & (pairs + 1 >= least_zeros)
    usual = np.count_nonzero(readings == 0) - (pairs[dead] + 1).sum() > np.count_nonzero(readings)
    long = np.where(zero, dead & (not usual), pairs + 1 >= least)
    return np.stack([times[first], times[first + pairs] - times[first] + 1])[:, long]


def health_table(values: np.ndarray, labels: pd.Index, step: pd.Timedelta, stuck: Runs) -> pd.DataFrame:
    missing = np.isnan(values)

    def longest(found: Runs) -> np.ndarray:
        steps = np.zeros(len(values), np.int64)
        np.maximum.at(steps, found.sensor, found.length)
        return (steps * (step / pd.Timedelta(hours=1))).round(4)

    columns = {
        "share_missing": missing.mean(axis=1).round(6),
        "longest_gap_hours": longest(runs(missing)),
        "stuck_runs": np.bincount(stuck.sensor, minlength=len(values)),
        "longest_stuck_hours": longest(stuck),
        "never_reported": missing.all(axis=1),
    }
    return pd.DataFrame(columns, labels.rename("sensor"))
