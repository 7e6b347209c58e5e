"""Put a file's timestamps on a regular grid, within limits that are checked before it is allocated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from giof.data.table import Table
from giof.errors import GiofError

MAX_GAP_DAYS = 1826  # five years between one row and the next
MAX_GROWTH = 20  # steps of the grid for each timestamp in the file ...
SMALL_GRID_STEPS = 10_000  # ... unless the grid has no more steps than this
MAX_CELLS = 4_000_000_000  # steps times sensors


@dataclass(frozen=True)
class Grid:
    """The regular index, and the position in it of each row of the file."""

    index: pd.DatetimeIndex
    slots: np.ndarray


def find_grid(table: Table, column: int, times: np.ndarray, sensors: int) -> Grid:
    """The grid from the first to the last of `times`, whose step is their commonest difference."""
    distinct = np.unique(times)
    if len(distinct) < 2:
        raise GiofError(f"{table.path}: the step cannot be found from fewer than two timestamps; add rows")
    gaps = np.diff(distinct)
    step = _commonest(gaps)
    slots, phases = np.divmod(times - distinct[0], step)
    steps = int(slots.max()) + 1
    if gaps.max() > np.timedelta64(MAX_GAP_DAYS, "D") or steps > max(SMALL_GRID_STEPS, MAX_GROWTH * len(distinct)):
        widest = int(gaps.argmax())
        stray = distinct[widest if 2 * (widest + 1) < len(distinct) else widest + 1]
        raise table.fault(
            int((times == stray).argmax()),
            column,
            f"is {_spell(gaps[widest])} away from the other rows, whose step is {_spell(step)}; "
            "correct it, or split the file there",
        )
    table.refuse(
        phases != _commonest(phases),
        column,
        f"is off the grid of the other rows, whose step is {_spell(step)}; correct it, or remove the row",
    )
    if steps * sensors > MAX_CELLS:
        raise GiofError(
            f"{table.path}: {steps:,} steps of {sensors:,} sensors exceed the limit of {MAX_CELLS:,} cells; "
            "use a shorter period or fewer sensors"
        )
    index = pd.date_range(distinct[0], periods=steps, freq=pd.Timedelta(step), unit="us", name="timestamp")
    return Grid(index, slots)


def _commonest(durations: np.ndarray) -> np.timedelta64:
    """The shortest of the most frequent durations."""
    values, counts = np.unique(durations, return_counts=True)
    return values[counts.argmax()]


def _spell(duration: np.timedelta64) -> str:
    seconds = duration / np.timedelta64(1, "s")
    unit, size = next((u for u in [("d", 86400), ("h", 3600), ("min", 60)] if seconds >= u[1]), ("s", 1))
    return f"{seconds / size:g} {unit}"
