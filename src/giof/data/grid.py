"""This module puts the files' timestamps on a regular grid, within limits that are checked before it is allocated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from giof.data.options import spell
from giof.data.table import refuse_size
from giof.data.times import Stamps
from giof.errors import GiofError

#: The most days between one row and the next, which is five years.
MAX_GAP_DAYS = 1826
#: The most steps of the grid for each timestamp in the files, unless it has no more steps than `SMALL_GRID_STEPS`.
MAX_GROWTH = 20
SMALL_GRID_STEPS = 10_000
#: Beyond these years lie placeholders, such as 9999-12-31.
YEARS = (1000, 9000)
#: A bin is named by a moment within it, such as 00:14, if more than this share of the times have that moment.
_USUAL_SHARE = 0.75
_SET_STEP = "set the option step, such as to 15min, to average irregular times"


@dataclass(frozen=True)
class Grid:
    """A grid is a regular index of wall-clock times, on which every row of the files has a place."""

    index: pd.DatetimeIndex
    step: pd.Timedelta
    #: For each file, each row's position in the index.
    slots: list[np.ndarray]


def find_grid(files: list[Stamps], sensor_count: int, bin_length: pd.Timedelta | None) -> Grid:
    """Find the grid from the first time to the last. Its step is `bin_length`, or else the commonest difference."""
    path = files[0].table.path
    times = np.concatenate([stamps.wall for stamps in files])
    _refuse_placeholders(files, times)
    if bin_length is not None:
        times = _binned(times, bin_length.to_timedelta64())

    distinct = np.unique(times)
    if len(distinct) < 2:
        raise GiofError(f"{path}: the step cannot be found from fewer than two timestamps; add rows")
    gaps = np.diff(distinct)
    if bin_length is None:
        step = _commonest(gaps)
    else:
        step = np.gcd.reduce(gaps.view(np.int64)).astype(gaps.dtype)
        if step > bin_length:
            raise GiofError(
                f"{path}: the option step, {spell(bin_length)}, is shorter than the step there, {spell(step)}; "
                "lengthen it"
            )

    slots, remainders = np.divmod(times - distinct[0], step)
    step_count = int(slots.max()) + 1
    _refuse_sparse_grid(files, times, distinct, step, step_count)
    off_grid = remainders != _commonest(remainders)
    problem = f"is off the grid of the other rows, whose step is {spell(step)}; correct it, or {_SET_STEP}"
    refuse_stamps(files, off_grid, problem)
    refuse_size(path, step_count, sensor_count, "steps of {:,} sensors")

    index = pd.date_range(distinct[0], periods=step_count, freq=pd.Timedelta(step), unit="us", name="timestamp")
    row_slots = []
    for stamps, stamp_slots in zip(files, _split_by_file(files, slots), strict=True):
        row_slots.append(stamp_slots.astype(np.int32)[stamps.codes])
    return Grid(index, pd.Timedelta(step), row_slots)


def refuse_stamps(files: list[Stamps], bad: np.ndarray, problem: str) -> None:
    """Raise the error of the first bad timestamp. `bad` has an item for each distinct timestamp of each file."""
    for stamps, bad_in_file in zip(files, _split_by_file(files, bad), strict=True):
        stamps.table.refuse(bad_in_file, stamps.columns[0], problem)


def _refuse_placeholders(files: list[Stamps], times: np.ndarray) -> None:
    first_year, end_year = YEARS
    too_early = times < np.datetime64(str(first_year))
    too_late = times >= np.datetime64(str(end_year))
    refuse_stamps(files, too_early | too_late, f"is not between the years {first_year} and {end_year}; correct it")


def _refuse_sparse_grid(
    files: list[Stamps], times: np.ndarray, distinct: np.ndarray, step: np.timedelta64, step_count: int
) -> None:
    """Refuse a grid that would be nearly empty, as after a mistyped year, and point to the likely cause."""
    gaps = np.diff(distinct)
    widest = int(gaps.argmax())
    widest_gap = gaps[widest]
    allowed_steps = max(SMALL_GRID_STEPS, MAX_GROWTH * len(distinct))
    if widest_gap <= np.timedelta64(MAX_GAP_DAYS, "D") and step_count <= allowed_steps:
        return

    # The stray time is on that side of the widest gap which has fewer times.
    times_before = widest + 1
    times_after = len(distinct) - times_before
    stray_time = distinct[widest] if times_before < times_after else distinct[widest + 1]
    steps_without_gap = step_count - widest_gap // step
    fix = _SET_STEP if steps_without_gap > allowed_steps else "correct it, or split the file there"
    problem = f"is {spell(widest_gap)} away from the other rows, whose step is {spell(step)}; {fix}"
    refuse_stamps(files, times == stray_time, problem)


def _split_by_file(files: list[Stamps], items: np.ndarray) -> list[np.ndarray]:
    ends = np.cumsum([len(stamps.wall) for stamps in files])
    return np.split(items, ends[:-1])


def _binned(times: np.ndarray, bin_length: np.timedelta64) -> np.ndarray:
    """Replace each time by the name of its bin: the bin's start, or the moment in it that most times have."""
    first_midnight = times.min().astype("datetime64[D]")
    time_into_bin = (times - first_midnight) % bin_length
    bin_starts = times - time_into_bin
    usual = _commonest(time_into_bin)
    if np.mean(time_into_bin == usual) > _USUAL_SHARE:
        return bin_starts + usual
    return bin_starts


def _commonest(durations: np.ndarray) -> np.timedelta64:
    """Find the most frequent duration, and the shortest if there are several."""
    values, counts = np.unique(durations, return_counts=True)
    return values[counts.argmax()]
