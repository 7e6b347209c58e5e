"""What is wrong with each sensor: gaps, runs of one value, and numbers that stand for "no reading"."""

import numpy as np
import pandas as pd

from giof.filling.gaps import Runs, runs

#: A stuck run has at least this many steps, lasts at least this long, and is at most this likely by chance.
STUCK_STEPS, STUCK_TIME, STUCK_CHANCE = 12, pd.Timedelta(hours=2), 1e-8
#: What loggers write for "no reading", and how many in a row make a run.
MARKERS, MARKER_STEPS = (0, -1, -99, -99.9, -999, -9999, 999, 9999), 3


def stuck_runs(values: np.ndarray, step: pd.Timedelta) -> Runs:
    """Zero is never stuck: counts at night and rain stay there. `values` is `(sensors, times)`."""
    pairs = ~np.isnan(values[:, 1:]) & ~np.isnan(values[:, :-1]) & (values[:, 1:] != 0)
    same = pairs & (values[:, 1:] == values[:, :-1])
    shares = (same.sum(axis=1) / pairs.sum(axis=1).clip(min=1))[pairs.any(axis=1)]
    repeats = np.clip(np.quantile(shares, 0.5, method="lower") if len(shares) else 0, 0.01, 0.999)
    found = runs(same)
    long = found.length + 1 >= max(STUCK_STEPS, STUCK_TIME / step, np.log(STUCK_CHANCE) / np.log(repeats))
    return Runs(found.sensor[long], found.start[long], found.length[long] + 1)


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


def suspect_run(values: np.ndarray) -> tuple[float, int, int, int] | None:
    """One of `MARKERS` whose runs lie far from a sensor's other values; that sensor, and a run's start and length."""
    for marker in MARKERS:
        marked = (values >= marker - 1e-5 * abs(marker)) & (values <= marker + 1e-5 * abs(marker))
        for sensor in np.flatnonzero(marked.sum(axis=1) >= MARKER_STEPS):
            found = runs(marked[sensor, None])
            start, length = (own[found.length >= MARKER_STEPS] for own in (found.start, found.length))
            others = np.where(marked[sensor], np.nan, values[sensor])
            if np.isnan(others).all():  # Nothing else was ever read there, so the others must tell.
                far = marked.sum() - marked[sensor].sum() < (~np.isnan(values) & ~marked).sum()
            else:
                far = len(start) > 0 and _are_far(others - marker, start)
            if far and len(start):
                return marker, int(sensor), int(start[length.argmax()]), int(length.max())
    return None


def _are_far(series: np.ndarray, starts: np.ndarray) -> bool:
    """Whether most runs of 0, which are NaN here, begin and end with a leap. Counts sink to 0 and rise from it."""
    times = np.flatnonzero(~np.isnan(series))
    sizes, after = np.abs(series[times]), np.searchsorted(times, starts)
    leaps = np.minimum(sizes[(after - 1).clip(min=0)], sizes[after.clip(max=len(times) - 1)])
    changes = np.abs(np.diff(series[times]))
    usual = max(changes.mean(), changes[changes > 0].min()) if changes.any() else 0
    return bool(np.median(leaps) > max(3 * usual, np.median(sizes) / 4))
