"""Timestamps as the numbers that methods see."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DAY = pd.Timedelta(days=1)


class Clock(NamedTuple):
    #: The part of the day that has passed, from 0 to 1.
    time_of_day: NDArray[np.float32]
    #: 1 on Saturday and Sunday, else 0.
    weekend: NDArray[np.float32]
    #: Whole days since 1970-01-01.
    day: NDArray[np.int64]


def clock(time: pd.DatetimeIndex) -> Clock:
    return Clock(
        ((time - time.normalize()) / DAY).to_numpy(np.float32),
        (time.day_of_week >= 5).astype(np.float32),
        time.to_numpy("datetime64[D]").astype(np.int64),
    )


def weekday(day: Any) -> Any:
    """0 for Monday, from an array or a tensor of days since 1970-01-01."""
    return (day + 3) % 7
