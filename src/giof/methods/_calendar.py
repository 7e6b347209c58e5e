"""A history arranged by day, and what each sensor usually reads by time of day and kind of day.

A day is cut into slots, and there are two kinds of day: working days and weekends.

A model that trains on days which are also behind its usual values learns to trust those too much. So the history is
cut into folds, which are runs of whole days, and each of its days gets the usual values of the other folds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from giof.methods._interface import DAY, clock, weekday

FOLDS = 5
#: A day is cut into one slot for each step, but into no more than this.
MAX_SLOTS = 288
#: The numbers of slots on each side that may be pooled with a slot.
REACHES = (0, 1, 2, 4, 8)
#: A reach stays under this share of the day.
MAX_REACH_SHARE = 0.25
#: Settings are chosen on at most this many sensors, and on the last days of a longer history.
SAMPLED_SENSORS = 16
RECENT_DAYS = 120
#: Quantiles are found for this many sensors at a time, which bounds the memory that pooling takes.
SENSORS_PER_CHUNK = 16
#: The quantile levels that ask for the median alone.
MEDIAN = (0.5,)
SATURDAY = 5

#: This share of a slot keeps a rounded time of day from falling into the slot before its own.
_SLOT_MARGIN = 1e-3

Floats = NDArray[np.float32]
#: One flag for each day of a calendar.
DayMask = NDArray[np.bool_]


@dataclass(frozen=True)
class Calendar:
    """A history by sensor, time of day and day, with the settings that say which of its readings are alike."""

    #: `(n, slots, days)`, NaN where missing.
    readings: Floats
    #: The days that have readings, as whole days since 1970-01-01.
    days: NDArray[np.int64]
    #: Slots that are at most this far apart are alike.
    reach: int = 0
    #: Whether weekends differ from working days. If not, all days are alike.
    weekends_apart: bool = True
    steps_per_slot: float = 1.0

    @classmethod
    def of(cls, history: pd.DataFrame) -> "Calendar":
        """Arranges a history by day, with the settings that best predict each fold from the others."""
        steps_per_day = DAY / history.index.diff().min() if len(history) > 1 else 1.0
        slots = int(np.clip(round(steps_per_day), 1, MAX_SLOTS))
        steps_per_slot = max(1.0, steps_per_day / slots)
        readings, days = _by_slot_and_day(history, slots)

        candidates = [
            cls(readings, days, reach, weekends_apart, steps_per_slot)
            for reach in REACHES
            for weekends_apart in (True, False)
            if reach < MAX_REACH_SHARE * slots
        ]
        if len(days) == 1:  # It would best predict itself with no pooling, so it gets the most.
            return candidates[-1]
        return min(candidates, key=lambda candidate: candidate.sample()._out_of_fold_error())

    @property
    def folds(self) -> NDArray[np.int64]:
        """The fold of each day."""
        day_count = len(self.days)
        fold_count = min(FOLDS, day_count)
        return np.arange(day_count) * fold_count // day_count

    @property
    def all_days(self) -> DayMask:
        """A mask that takes every day."""
        return np.ones(len(self.days), bool)

    @property
    def outside_each_fold(self) -> list[DayMask]:
        """For each fold, the days that are not in it. A last entry has all days, for use outside the history."""
        if len(self.days) == 1:  # There is no other day, so it has to stand for itself.
            return [self.all_days, self.all_days]
        folds = self.folds
        return [*(folds != fold for fold in np.unique(folds)), self.all_days]

    @property
    def weekend(self) -> DayMask:
        """Whether each day is a Saturday or a Sunday."""
        return weekday(self.days) >= SATURDAY

    def by_kind(self, days: DayMask) -> list[DayMask]:
        """Splits `days` into those that stand for working days and for weekends. If all are alike, both get all."""
        if not self.weekends_apart:
            return [days, days]
        return [days & ~self.weekend, days & self.weekend]

    def sample(self) -> "Calendar":
        """Keeps at most `SAMPLED_SENSORS` sensors, evenly spaced among those that have readings."""
        is_empty = np.isnan(self.readings).all(axis=(1, 2))
        measured = np.flatnonzero(~is_empty)
        stride = math.ceil(len(measured) / SAMPLED_SENSORS)
        return replace(self, readings=self.readings[measured[::stride]])

    def quantiles(self, days: DayMask, levels: Sequence[float]) -> Floats:
        """Finds quantiles of each sensor's readings on `days`, for each slot together with those within reach.

        The result is `(levels, n, slots)`, and NaN where there is no reading.
        """
        shifts = range(-self.reach, self.reach + 1)
        chunks = []
        for first in range(0, len(self.readings), SENSORS_PER_CHUNK):
            readings = self.readings[first : first + SENSORS_PER_CHUNK].compress(days, axis=2)
            pooled = np.concatenate([np.roll(readings, shift, axis=1) for shift in shifts], axis=2)
            chunks.append(_quantiles_in_place(pooled, levels))
        return np.concatenate(chunks, axis=1)

    def usual(self, days: DayMask, levels: Sequence[float] = MEDIAN) -> Floats:
        """Finds what each sensor usually reads on `days`: quantiles by kind of day and slot, with no gaps.

        The result is `(levels, n, 2, slots)`, with the working days first.
        """
        if self.weekends_apart:
            tables = [self._usual_on(alike, days, levels) for alike in self.by_kind(days)]
        else:
            table = self._usual_on(days, days, levels)
            tables = [table, table]
        return np.stack(tables, axis=2)

    def expected(self, medians: Sequence[Floats]) -> Floats:
        """Lays out what is expected of each day, in the shape of `readings`.

        `medians` has an `(n, 2, slots)` table for each fold. A day gets the part for its kind, from that of its fold.
        """
        kinds = np.where(self.weekend, 1, 0)
        by_day = [medians[fold][:, kind] for fold, kind in zip(self.folds, kinds, strict=True)]
        return np.stack(by_day, axis=2)

    def out_of_fold(self) -> Floats:
        """Predicts each reading by the median of the other folds, in the shape of `readings`."""
        medians = [self.usual(days)[0] for days in self.outside_each_fold[:-1]]
        return self.expected(medians)

    def _usual_on(self, alike: DayMask, days: DayMask, levels: Sequence[float]) -> Floats:
        """Finds the quantiles on the `alike` days, and fills their gaps from ever wider pools of readings."""
        table = self.quantiles(alike, levels)
        if np.isnan(table).any() and self.weekends_apart:
            any_kind_of_day = self.quantiles(days, levels)
            table = fill_gaps(table, any_kind_of_day)
        if np.isnan(table).any():
            by_sensor = self.readings.compress(days, axis=2).reshape(len(self.readings), 1, -1)
            any_time_of_day = _quantiles_in_place(by_sensor, levels)
            table = fill_gaps(table, any_time_of_day)
        if np.isnan(table).any():
            whole_history = self.readings.reshape(1, 1, -1).copy()
            any_sensor = _quantiles_in_place(whole_history, levels)
            table = fill_gaps(table, any_sensor)
        return table

    def _out_of_fold_error(self) -> float:
        """Sums the absolute errors of `out_of_fold`, on the last `RECENT_DAYS` days alone."""
        recent = replace(self, readings=self.readings[..., -RECENT_DAYS:], days=self.days[-RECENT_DAYS:])
        errors = np.abs(recent.readings - recent.out_of_fold())
        return float(np.nansum(errors, dtype=float))


def slot_of(time_of_day: Tensor, slots: int) -> Tensor:
    """Returns the slot of each time of day, from 0 to 1, in a day that is cut into `slots`."""
    slot = (time_of_day * slots + _SLOT_MARGIN).long()
    return slot.clamp(max=slots - 1)


def fill_gaps(values: Floats, fallback: Floats) -> Floats:
    """Returns `values`, with `fallback` in the place of each NaN."""
    return np.where(np.isnan(values), fallback, values)


def _by_slot_and_day(history: pd.DataFrame, slots: int) -> tuple[Floats, NDArray[np.int64]]:
    """Returns a calendar's `readings` and `days`. Readings that share a slot are averaged."""
    history = history.dropna(how="all")
    times = clock(history.index)
    days, day_of_row = np.unique(times.day, return_inverse=True)
    slot_of_row = slot_of(torch.tensor(times.time_of_day), slots).numpy()
    cell_of_row = slot_of_row * len(days) + day_of_row
    means = history.astype(np.float32).groupby(cell_of_row).mean()
    means = means.reindex(range(slots * len(days)))
    by_sensor = np.ascontiguousarray(means.to_numpy().T, np.float32)
    return by_sensor.reshape(-1, slots, len(days)), days


def _quantiles_in_place(values: Floats, levels: Sequence[float]) -> Floats:
    """Finds quantiles along the last axis, leaving out NaN, and puts the levels first. It sorts `values` to do so.

    `np.nanquantile` gives the same, but loops in Python.
    """
    if values.shape[-1] == 0:
        return np.full((len(levels), *values.shape[:-1]), np.nan, np.float32)
    values.sort(axis=-1)  # NaN goes last.
    counts = values.shape[-1] - np.isnan(values).sum(axis=-1, keepdims=True)
    ranks = np.maximum(counts - 1, 0) * np.array(levels)
    below = np.take_along_axis(values, np.floor(ranks).astype(int), axis=-1)
    above = np.take_along_axis(values, np.ceil(ranks).astype(int), axis=-1)
    quantiles = below + (above - below) * (ranks % 1)
    return np.moveaxis(quantiles, -1, 0).astype(np.float32)
