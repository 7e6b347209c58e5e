"""Training, validation and test days, in time order."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from giof.errors import GiofError

VALIDATION_SHARE = 0.1
TEST_SHARE = 0.2


@dataclass(frozen=True)
class Split:
    """The readings of each part. `train` holds only the days that are used, so it may have jumps in time."""

    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame


def split_days(readings: pd.DataFrame, share: float) -> Split:
    """Take 70%, 10% and 20% of the days, and an evenly spaced `share` of the first part: 0.2 is every fifth day."""
    day, dates = pd.factorize(readings.index.normalize())
    if len(dates) < 3:
        raise GiofError(f"the readings span {len(dates)} day(s), but training, validation and test need one each")
    first_test = len(dates) - max(1, round(TEST_SHARE * len(dates)))
    first_validation = first_test - max(1, round(VALIDATION_SHARE * len(dates)))
    used_days = np.floor(np.arange(first_validation) / share + 1e-9)
    return Split(
        train=readings[(day < first_validation) & np.isin(day, used_days)],
        validation=readings[(day >= first_validation) & (day < first_test)],
        test=readings[day >= first_test],
    )
