"""Each sensor's usual readings, by time of day and kind of day.

A model that trains on days which are also in its profile learns to trust the profile too much. So the history is
cut into folds, runs of whole days, and each of its days gets the profile of the other folds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from giof.methods._interface import DAY, Windows, clock, weekday

FOLDS = 5
#: A day is cut into one slot for each step, but into no more than this.
MAX_SLOTS = 288
#: How many slots on each side may be pooled with a slot.
REACHES = (0, 1, 2, 4, 8)
#: Choices are made on at most this many sensors, and tables on this many at a time.
SENSORS = 16
#: Choices are made on the last days of a longer history.
RECENT_DAYS = 120

Floats = NDArray[np.float32]
Days = NDArray[np.bool_]


@dataclass(frozen=True)
class Calendar:
    """A history by day. The days of one kind, and slots within `reach`, are taken to be alike."""

    #: `(n, slots, days)`, NaN where missing.
    readings: Floats
    days: NDArray[np.int64]
    reach: int = 0
    weekends_apart: bool = True
    steps_per_slot: float = 1.0

    @classmethod
    def of(cls, history: pd.DataFrame) -> "Calendar":
        """With the reach and the kinds of day that best predict each fold from the others."""
        steps = DAY / history.index.diff().min() if len(history) > 1 else 1.0
        history, slots = history.dropna(how="all"), int(np.clip(round(steps), 1, MAX_SLOTS))
        times = clock(history.index)
        days, day = np.unique(times.day, return_inverse=True)
        places = slot_of(torch.tensor(times.time_of_day), slots).numpy() * len(days) + day
        means = history.astype(np.float32).groupby(places).mean().reindex(range(slots * len(days)))
        readings = np.ascontiguousarray(means.to_numpy().T, np.float32).reshape(-1, slots, len(days))
        whole = cls(readings, days, steps_per_slot=max(1.0, steps / slots))
        choices = [replace(whole, reach=r, weekends_apart=apart) for r, apart in product(REACHES, (True, False))]
        choices = [choice for choice in choices if 4 * choice.reach < slots]
        # A single day would best predict itself unsmoothed.
        return min(choices, key=lambda choice: choice.sample()._error()) if len(days) > 1 else choices[-1]

    @property
    def folds(self) -> NDArray[np.int64]:
        """The fold of each day."""
        return np.arange(len(self.days)) * min(FOLDS, len(self.days)) // len(self.days)

    @property
    def outside_each_fold(self) -> list[Days]:
        """The days outside each fold, and then all days. A single day has to stand for itself."""
        return [(self.folds != fold) | (len(self.days) == 1) for fold in range(self.folds[-1] + 2)]

    @property
    def weekend(self) -> Days:
        return weekday(self.days) >= 5

    def sample(self) -> "Calendar":
        """Some of the sensors that have readings."""
        measured = np.flatnonzero(~np.isnan(self.readings).all(axis=(1, 2)))
        return replace(self, readings=self.readings[measured[:: -(-len(measured) // SENSORS)]])

    def quantiles(self, days: Days, levels: Sequence[float], otherwise: Callable[[], Any]) -> Floats:
        """`(levels, n, slots)`, of the readings on `days`. `otherwise` stands in where those hold none."""
        shifts, parts = range(-self.reach, self.reach + 1), []
        for first in range(0, len(self.readings), SENSORS):
            chosen = self.readings[first : first + SENSORS].compress(days, axis=2)
            parts.append(_quantiles(np.concatenate([np.roll(chosen, by, axis=1) for by in shifts], axis=2), levels))
        return _filled(np.concatenate(parts, axis=1), otherwise)

    def usual(self, days: Days, levels: Sequence[float] = (0.5,)) -> Floats:
        """`(levels, n, 2, slots)`: on working days and at weekends. Where readings are lacking, more are pooled."""

        def any_time() -> Floats:
            chosen = self.readings.compress(days, axis=2)
            own = _quantiles(chosen.reshape(len(chosen), 1, -1), levels)
            return _filled(own, lambda: _quantiles(self.readings.reshape(1, 1, -1).copy(), levels))

        def any_day() -> Floats:
            return self.quantiles(days, levels, any_time)

        if not self.weekends_apart:
            return np.stack([any_day()] * 2, axis=2)
        return np.stack([self.quantiles(days & (self.weekend == kind), levels, any_day) for kind in (0, 1)], axis=2)

    def expected(self, medians: Sequence[Floats]) -> Floats:
        """In the shape of `readings`: what each day's own one of `medians`, each `(n, 2, slots)`, says of it."""
        return np.stack([medians[fold][:, int(kind)] for fold, kind in zip(self.folds, self.weekend, strict=True)], 2)

    def out_of_fold(self) -> Floats:
        """In the shape of `readings`: the medians of the other folds."""
        return self.expected([self.usual(days)[0] for days in self.outside_each_fold[:-1]])

    def _error(self) -> float:
        recent = replace(self, readings=self.readings[..., -RECENT_DAYS:], days=self.days[-RECENT_DAYS:])
        return float(np.nansum(np.abs(recent.readings - recent.out_of_fold()), dtype=float))


class Profile(nn.Module):
    """Looks windows up in `table`, which has a `(statistics, n, kinds of day, slots)` for each fold.

    There are two kinds of day, or seven. The last of the folds serves every day outside the history.
    """

    table: Tensor
    starts: Tensor

    def __init__(self, calendar: Calendar, table: Sequence[Floats]) -> None:
        super().__init__()
        firsts = calendar.days[np.flatnonzero(np.diff(calendar.folds, prepend=-1))]
        self.register_buffer("starts", torch.tensor([*firsts, calendar.days[-1] + 1][: len(table)]))
        self.register_buffer("table", torch.tensor(np.stack(table, axis=2)).contiguous())

    def fold(self, day: Tensor) -> Tensor:
        return (torch.bucketize(day.contiguous(), self.starts, right=True) - 1) % len(self.starts)

    def forward(self, windows: Windows) -> Tensor:
        """`(statistics, B, n, T)`."""
        kinds, slots = self.table.shape[-2:]
        kind = weekday(windows.day) if kinds == 7 else windows.weekend.long()
        place = (self.fold(windows.day) * kinds + kind) * slots + slot_of(windows.time_of_day, slots)
        found = self.table.flatten(0, 1).flatten(1).index_select(1, place.flatten())
        return found.view(*self.table.shape[:2], *place.shape).transpose(1, 2)


def slot_of(time_of_day: Tensor, slots: int) -> Tensor:
    return (time_of_day * slots + 1e-3).long().clamp(max=slots - 1)


def _quantiles(values: Floats, levels: Sequence[float]) -> Floats:
    """Along the last axis, which is sorted in place. `np.nanquantile` would loop in Python."""
    if not values.shape[-1]:
        return np.full((len(levels), *values.shape[:-1]), np.nan, np.float32)
    values.sort(axis=-1)
    places = np.maximum(values.shape[-1] - np.isnan(values).sum(axis=-1, keepdims=True) - 1, 0) * np.array(levels)
    low, high = (np.take_along_axis(values, whole(places).astype(int), axis=-1) for whole in (np.floor, np.ceil))
    return np.moveaxis(low + (high - low) * (places % 1), -1, 0).astype(np.float32)


def _filled(values: Floats, otherwise: Callable[[], Any]) -> Floats:
    lacking = np.isnan(values)
    return np.where(lacking, otherwise(), values) if lacking.any() else values
