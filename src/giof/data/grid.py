"""Put the files' timestamps on a regular grid, within limits that are checked before it is allocated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from giof.data.options import spell
from giof.data.table import refuse_size
from giof.data.times import Stamps
from giof.errors import GiofError

MAX_GAP_DAYS = 1826  # five years between one row and the next
MAX_GROWTH = 20  # steps of the grid for each timestamp in the file ...
SMALL_GRID_STEPS = 10_000  # ... unless the grid has no more steps than this
YEARS = 1000, 9000  # beyond them lie placeholders, such as 9999-12-31
_BIN = "set the option step, such as to 15min, to average irregular times"


@dataclass(frozen=True)
class Grid:
    """The regular index of wall-clock times, and the position in it of each row of each file."""

    index: pd.DatetimeIndex
    step: pd.Timedelta
    slots: list[np.ndarray]


def find_grid(files: list[Stamps], sensors: int, bins: pd.Timedelta | None) -> Grid:
    """From the first time to the last. The step is `bins`, or else the commonest difference."""
    path, times = files[0].table.path, np.concatenate([stamps.wall for stamps in files])
    outside = (times < np.datetime64(str(YEARS[0]))) | (times >= np.datetime64(str(YEARS[1])))
    refuse(files, outside, f"is not between the years {YEARS[0]} and {YEARS[1]}; correct it")
    times = times if bins is None else _binned(times, bins.to_timedelta64())
    distinct = np.unique(times)
    if len(distinct) < 2:
        raise GiofError(f"{path}: the step cannot be found from fewer than two timestamps; add rows")
    gaps = np.diff(distinct)
    step = _commonest(gaps) if bins is None else np.gcd.reduce(gaps.view(np.int64)).astype(gaps.dtype)
    if bins is not None and step > bins:
        raise GiofError(
            f"{path}: the option step, {spell(bins)}, is shorter than the step there, {spell(step)}; lengthen it"
        )
    slots, phases = np.divmod(times - distinct[0], step)
    steps, widest = int(slots.max()) + 1, int(gaps.argmax())
    allowed = max(SMALL_GRID_STEPS, MAX_GROWTH * len(distinct))
    if gaps[widest] > np.timedelta64(MAX_GAP_DAYS, "D") or steps > allowed:
        stray = times == distinct[widest if 2 * (widest + 1) < len(distinct) else widest + 1]
        fix = _BIN if steps - gaps[widest] // step > allowed else "correct it, or split the file there"
        refuse(files, stray, f"is {spell(gaps[widest])} away from the other rows, whose step is {spell(step)}; {fix}")
    off_grid = phases != _commonest(phases)
    refuse(files, off_grid, f"is off the grid of the other rows, whose step is {spell(step)}; correct it, or {_BIN}")
    refuse_size(path, steps, sensors, "steps of {:,} sensors")
    index = pd.date_range(distinct[0], periods=steps, freq=pd.Timedelta(step), unit="us", name="timestamp")
    by_row = [own.astype(np.int32)[stamps.codes] for stamps, own in zip(files, _by_file(files, slots), strict=True)]
    return Grid(index, pd.Timedelta(step), by_row)


def refuse(files: list[Stamps], bad: np.ndarray, problem: str) -> None:
    """`bad` has an item for each distinct timestamp of each file."""
    for stamps, own in zip(files, _by_file(files, bad), strict=True):
        stamps.table.refuse(own, stamps.columns[0], problem)


def _by_file(files: list[Stamps], items: np.ndarray) -> list[np.ndarray]:
    return np.split(items, np.cumsum([len(stamps.wall) for stamps in files])[:-1])


def _binned(times: np.ndarray, step: np.timedelta64) -> np.ndarray:
    """Bins start at midnight. They are named by their start, or by the moment in them that most times have."""
    phases = (times - times.min().astype("datetime64[D]")) % step
    usual = _commonest(phases)
    return times - phases + usual * (np.mean(phases == usual) > 0.75)


def _commonest(durations: np.ndarray) -> np.timedelta64:
    """The shortest of the most frequent durations."""
    values, counts = np.unique(durations, return_counts=True)
    return values[counts.argmax()]
