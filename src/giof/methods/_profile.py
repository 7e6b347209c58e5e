"""Tables of each sensor's usual readings, in the form in which a model stores them and looks its windows up."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from giof.methods._calendar import MEDIAN, SATURDAY, Calendar, DayMask, Floats, fill_gaps, slot_of
from giof.methods._interface import Windows, weekday

DAYS_PER_WEEK = 7


class Profile(nn.Module):
    """Gives each cell of a window the statistics of its sensor, at its time of day and on its kind of day.

    Args:
        calendar: the history that the tables come from.
        tables: a `(statistics, n, kinds, slots)` table for each of `calendar.outside_each_fold`, or a single one for
            all days. The kinds are working days and weekends, or the seven days of the week.
    """

    #: The first day of each fold, and then the day after the history.
    starts: Tensor
    #: `(statistics, n, folds, kinds, slots)`. The last of the folds serves every day outside the history.
    table: Tensor

    def __init__(self, calendar: Calendar, tables: Sequence[Floats]) -> None:
        super().__init__()
        _, first_of_each_fold = np.unique(calendar.folds, return_index=True)
        starts = [*calendar.days[first_of_each_fold], calendar.days[-1] + 1]
        self.register_buffer("starts", torch.tensor(starts[: len(tables)]))
        self.register_buffer("table", torch.tensor(np.stack(tables, axis=2)).contiguous())

    def fold(self, day: Tensor) -> Tensor:
        """Returns the fold of each day, which is the last one for a day outside the history."""
        fold = torch.bucketize(day.contiguous(), self.starts, right=True) - 1
        return fold % len(self.starts)  # A day before the history has -1.

    def forward(self, windows: Windows) -> Tensor:
        """Looks up the statistics of every cell, as `(statistics, B, n, T)`."""
        statistics, sensors, _, kinds, slots = self.table.shape
        fold = self.fold(windows.day)
        kind = weekday(windows.day) if kinds == DAYS_PER_WEEK else windows.weekend.long()
        slot = slot_of(windows.time_of_day, slots)
        # As a matrix, the table has a row for each statistic and sensor, and a column for each fold, kind and slot.
        matrix = self.table.flatten(0, 1).flatten(1)
        column = (fold * kinds + kind) * slots + slot
        cells = matrix.index_select(1, column.flatten())
        return cells.view(statistics, sensors, *column.shape).transpose(1, 2)


def recent_medians(calendar: Calendar, medians: Sequence[Floats]) -> list[Floats]:
    """Makes a table for each fold from the fold before it alone, since habits drift. The first has the second's.

    `medians` has the usual `(n, 2, slots)` medians for each fold, which fill the gaps.
    """
    tables = []
    for fold, usual in enumerate(medians):
        neighbouring_fold = fold - 1 if fold > 0 else 1
        working_days, weekends = calendar.by_kind(calendar.folds == neighbouring_fold)
        by_kind = [
            _median_on(calendar, working_days, fallback=usual[:, 0]),
            _median_on(calendar, weekends, fallback=usual[:, 1]),
        ]
        tables.append(np.stack(by_kind, axis=2))
    return tables


def weekday_medians(calendar: Calendar, medians: Sequence[Floats]) -> list[Floats]:
    """Makes a table for each fold from the other folds, with each day of the week as a kind of its own.

    `medians` has the usual `(n, 2, slots)` medians for each fold, which fill the gaps.
    """
    weekdays = weekday(calendar.days)
    tables = []
    for days, usual in zip(calendar.outside_each_fold, medians, strict=True):
        by_weekday = []
        for day_of_week in range(DAYS_PER_WEEK):
            kind = 1 if day_of_week >= SATURDAY else 0
            alike = days & (weekdays == day_of_week)
            by_weekday.append(_median_on(calendar, alike, fallback=usual[:, kind]))
        tables.append(np.stack(by_weekday, axis=2))
    return tables


def _median_on(calendar: Calendar, days: DayMask, fallback: Floats) -> Floats:
    """Finds the medians on `days`, as `(1, n, slots)`, with `fallback` where those days have no reading."""
    return fill_gaps(calendar.quantiles(days, MEDIAN), fallback)
