"""Finds numbers that seem to stand for "no reading", so that the user can be asked about them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from giof.filling.gaps import runs

#: What loggers write, and how many readings in a row make a run.
MARKERS, RUN = (0, -1, -99, -99.9, -999, -9999, 999, 9999), 3


class Suspect(NamedTuple):
    marker: float
    sensor: int
    #: Of its longest run: the place among the sensor's readings, and their number.
    start: int
    length: int


def find_suspect(series: Iterable[np.ndarray]) -> Suspect | None:
    """`series` has each sensor's readings in order, with no NaN."""
    constant, marked, total = [], dict.fromkeys(MARKERS, 0), 0
    for sensor, readings in enumerate(series):
        low, high = readings.min(initial=np.inf), readings.max(initial=-np.inf)
        for marker in (marker for marker in MARKERS if low - 1 < marker < high + 1):
            if not (is_marker := np.abs(readings - marker) <= 1e-5 * abs(marker)).any():
                continue
            _, start, length = runs(is_marker[None])
            suspect = Suspect(marker, sensor, int(start[length.argmax()]), int(length.max()))
            if is_marker.all():
                constant += [suspect] * (suspect.length >= RUN)
            elif _are_far(readings - marker, is_marker, start[length >= RUN]) or (
                marker and _is_beyond(marker, readings[~is_marker])
            ):
                return suspect
            marked[marker] += int(is_marker.sum())
        total += len(readings)
    # Where nothing else was ever read, the other sensors must tell whether that number is usual.
    return next((suspect for suspect in constant if 2 * marked[suspect.marker] < total + suspect.length), None)


def _are_far(offsets: np.ndarray, marked: np.ndarray, starts: np.ndarray) -> bool:
    """Whether most runs begin and end with a leap. Counts sink to 0 and rise from it."""
    times = np.flatnonzero(~marked)
    sizes, after = np.abs(offsets[times]), np.searchsorted(times, starts)
    leaps = np.minimum(sizes[(after - 1).clip(min=0)], sizes[after.clip(max=len(times) - 1)])
    changes = np.abs(np.diff(offsets[times]))
    usual = max(changes.mean(), changes[changes > 0].min()) if changes.any() else 0
    return len(starts) > 0 and bool(np.median(leaps) > max(3 * usual, np.median(sizes) / 4))


def _is_beyond(marker: float, others: np.ndarray) -> bool:
    """Whether even one such reading is out of place."""
    low, high = others.min(), others.max()
    return bool(low < high and not 2 * low - high <= marker <= 2 * high - low)
