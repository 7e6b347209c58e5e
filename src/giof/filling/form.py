"""Puts a table of sensors by times back into the layout, the order and the spelling of the user's own."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.parts import Part
from giof.data.timeline import Timeline


@dataclass(frozen=True)
class Form:
    """The first file sets the form. Only the `kept` times of the timeline are shown."""

    parts: list[Part]
    ids: pd.Index
    timeline: Timeline
    kept: np.ndarray
    binned: bool

    @cached_property
    def wall(self) -> pd.DatetimeIndex:
        return self.timeline.wall[self.kept]

    @cached_property
    def labels(self) -> pd.Index:
        """The ids as the table has them, which may be numbers."""
        found = {name: label for part in self.parts for name, label in zip(part.ids, part.labels, strict=True)}
        return pd.Index([found[name] for name in self.ids])

    @cached_property
    def dtype(self) -> type:
        types = {part.table.columns[column].type for part in self.parts for column in part.columns.values}
        return np.float32 if types == {pa.float32()} and not self.binned else np.float64

    @cached_property
    def times(self) -> list[pd.Index]:
        """Each column of the time."""
        return [self._time(number) for number in range(len(self.parts[0].columns.time))]

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and the columns of what `arrange` returns, at most."""
        steps, wide = int(self.kept.sum()), self.parts[0].sensors is None
        return (steps, len(self.ids) + 2) if wide else (steps * len(self.ids), 4)

    def arrange(self, values: np.ndarray) -> pd.DataFrame:
        """`values` is `(sensors, kept times)`."""
        first, (sensor, time) = self.parts[0], np.divmod(self._order, values.shape[1])
        keys = {column: times[time] for column, times in zip(first.columns.time, self.times, strict=True)}
        if first.columns.id is None:
            frame = pd.DataFrame(values[:, time].T, columns=self.labels.copy(), copy=False)
        else:
            keys[first.columns.id] = self.labels[sensor]
            frame = pd.DataFrame({self._label(first.columns.values[0]): values[sensor, time]})
        frame.columns.name = first.table.columns_name
        levels = [column for column in sorted(keys) if column < first.table.index_levels]
        for place, column in enumerate(column for column in first.columns.of_readings if column not in levels):
            if column in keys:
                frame.insert(place, self._label(column), keys[column], allow_duplicates=True)
        index = [keys[column].rename(self._label(column)) for column in levels]
        return frame.set_axis(pd.MultiIndex.from_arrays(index) if index[1:] else index[0]) if index else frame

    def _label(self, column: int) -> Hashable:
        table, columns = self.parts[0].table, self.parts[0].columns
        if table.labels or any(table.names):
            return (table.labels or table.names)[column]
        times = dict(zip(columns.time, ["date", "time"] if columns.time[1:] else ["timestamp"], strict=True))
        return times.get(column, "sensor" if column == columns.id else "value")

    def _time(self, number: int) -> pd.Index:
        first, wall = self.parts[0], self.wall
        stored = first.table.columns[first.columns.time[number]].type
        if pa.types.is_date(stored) or pa.types.is_time(stored):
            return pd.Index(wall.date if pa.types.is_date(stored) else wall.time)
        if not pa.types.is_timestamp(stored):
            return self._spelled(number)
        wall, summer = (
            wall.normalize() if first.columns.time[number + 1 :] else wall,
            ~self.timeline.second_pass[self.kept],
        )
        return wall.tz_localize(first.stamps.zone, ambiguous=summer, nonexistent="shift_forward").as_unit(stored.unit)

    def _spelled(self, number: int) -> pd.Index:
        """A time that a file has keeps its text. The others are written like the first file's."""
        texts, endings = np.full((2, len(self.kept)), None, object)
        for part, slots in zip(self.parts[::-1], self.timeline.slots[::-1], strict=True):
            stamps, codes = part.stamps, np.full(len(self.kept), -1)
            # A bin takes the offset of its earliest row, and of repeated places the last stays.
            rows = stamps.instants[stamps.codes].argsort()[::-1] if self.binned else slice(None)
            codes[slots[rows]] = stamps.codes[rows]
            if stamps.endings is not None:
                written = stamps.table.columns[stamps.columns[number]].cast(pa.string()).to_numpy()
                texts[codes >= 0], endings[codes >= 0] = (
                    spellings[codes[codes >= 0]] for spellings in (written, stamps.endings)
                )
        formats, lacking = self.parts[0].stamps.formats, pd.isna(texts) | self.binned
        texts[lacking] = self.timeline.wall[lacking].strftime(formats[number])
        if number == len(formats) - 1:  # An offset holds until the clocks change, which a second pass has behind it.
            earlier, later = pd.Series(endings).ffill().fillna(""), pd.Series(endings).bfill().fillna("")
            texts[lacking] += np.where(self.timeline.second_pass, later, earlier)[lacking]
        return pd.Index(texts[self.kept], dtype=str)

    @cached_property
    def _order(self) -> np.ndarray:
        """The flat place of each row. A single file keeps its order, and an added row follows its neighbour."""
        first, slots, steps = self.parts[0], self.timeline.slots[0], int(self.kept.sum())
        sensors = (np.zeros_like(slots) if first.sensors is None else first.sensors)[self.kept[slots]].astype(np.int64)
        slots = (self.kept.cumsum() - 1)[slots[self.kept[slots]]]
        direction = -1 if np.sign(np.diff(slots)).sum() < 0 else 1
        cells = (
            np.arange(1 if first.sensors is None else len(self.ids))[:, None] * steps + np.arange(steps)[::direction]
        )
        by_time = 2 * (np.diff(sensors) != 0).sum() > len(sensors)
        cells = cells[_usual_order(sensors, slots, len(cells))].T.ravel() if by_time else cells.ravel()
        if len(self.parts) > 1:
            return cells
        rows = np.full(len(cells), -1)
        rows[(sensors * steps + slots)[::-1]] = np.arange(len(slots))[::-1]
        rows = rows[cells[np.maximum.accumulate(np.where(rows[cells] >= 0, np.arange(len(cells)), 0))]]
        in_order = by_time and (direction * np.diff(slots) >= 0).all()
        return cells[np.lexsort((rows, direction * (cells % steps))) if in_order else rows.argsort(kind="stable")]


def _usual_order(sensors: np.ndarray, slots: np.ndarray, count: int) -> np.ndarray:
    """The sensors by their mean place among the rows of one time. Those that are not in this file come last."""
    places = pd.Series(slots).groupby(slots).cumcount().groupby(sensors).mean()
    return places.reindex(range(count)).to_numpy().argsort(kind="stable")
