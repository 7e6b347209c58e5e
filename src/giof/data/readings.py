"""This module reads tables of readings, wide or long, from one file or many, into a value for each time and sensor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from giof.data.files import Source
from giof.data.grid import find_grid
from giof.data.joining import SensorSeries, gather, join_duplicates, mean_by_slot, sort_by_sensor
from giof.data.options import Options, duration, listed
from giof.data.parts import Part, read_part
from giof.data.timeline import Timeline, lay_out
from giof.errors import GiofError

#: Readings are squared and added up in float32, which ends at 3e38.
MAX_READING = 1e15


@dataclass(frozen=True)
class Readings:
    """These are the readings of all files on one timeline, with what is needed to write them back in the same form."""

    #: `(sensors, times)`, float64, NaN where missing.
    values: np.ndarray
    #: In the order in which they first appear.
    ids: pd.Index
    timeline: Timeline
    parts: list[Part]
    #: Each sensor's readings before `step` or `duplicates` joined them, if they were asked for. Else it is empty.
    unjoined: list[SensorSeries]

    def series(self, sensor: int) -> SensorSeries:
        """Give the readings of the sensor at this place in `ids`: the unjoined ones, if those were kept."""
        if self.unjoined:
            return self.unjoined[sensor]
        row = self.values[sensor]
        slots = np.flatnonzero(~np.isnan(row))
        return SensorSeries(slots, row[slots])


def read_readings(path: Source | Sequence[Source], **options: Any) -> pd.DataFrame:
    """Read into a frame with a regular, zone-less "timestamp" index and a float64 column per sensor.

    Sensor ids are text, as written. NaN marks empty cells, words such as NA, the value `missing`, and steps
    that the files lack. An hour that the clocks repeat is the mean of its two passes. `options` are those of `Options`.
    """
    readings = load_readings(path, Options(**options))
    timeline = readings.timeline
    frame = pd.DataFrame(readings.values.T, index=timeline.wall, columns=readings.ids, copy=False)
    if timeline.second_pass.any():
        frame = frame.groupby(level=0).mean()
    return frame.set_axis(pd.DatetimeIndex(frame.index, freq=timeline.step))


def load_readings(sources: Source | Sequence[Source], options: Options, *, keep_unjoined: bool = False) -> Readings:
    """Read files or frames onto a timeline that has both passes of a repeated hour.

    With the option `step` or `duplicates`, each sensor's readings are sorted in order to be joined. `keep_unjoined`
    keeps them, at 12 bytes each, for a caller that would else have to sort them again.
    """
    parts = _read_parts(sources, options)
    ids = parts[0].ids.append([part.ids for part in parts[1:]]).unique()
    grid = find_grid([part.stamps for part in parts], len(ids), duration("step", options.step))
    timeline = lay_out(parts, grid, options.timezone)
    if not options.step and not options.duplicates:
        return Readings(gather(parts, ids, timeline), ids, timeline, parts, unjoined=[])

    values = np.full((len(ids), len(timeline.wall)), np.nan)
    unjoined = []
    for sensor, (series, times) in enumerate(sort_by_sensor(parts, ids, timeline)):
        one_per_time = join_duplicates(series, times, options.duplicates)
        one_per_slot = mean_by_slot(one_per_time)
        values[sensor, one_per_slot.slots] = one_per_slot.numbers
        if keep_unjoined:
            unjoined.append(series)
    return Readings(values, ids, timeline, parts, unjoined)


def refuse_huge(values: np.ndarray) -> None:
    """Refuse readings that are too large to compute with. They are mostly a logger's way to write "no reading"."""
    highest = np.fmax.reduce(values, axis=None)
    lowest = np.fmin.reduce(values, axis=None)
    if highest > MAX_READING or lowest < -MAX_READING:
        raise GiofError(f"a reading is beyond {MAX_READING:.0e}; if it means 'no reading', set the option missing")


def _read_parts(sources: Source | Sequence[Source], options: Options) -> list[Part]:
    # These can be iterated over, but are no list of sources.
    is_one_table = isinstance(sources, pd.DataFrame | pd.Series | np.ndarray)
    parts = []
    for source in [sources] if is_one_table else listed(sources):
        part = read_part(source, options)
        if part is not None:
            parts.append(part)
    if not parts and options.where:
        raise GiofError("the readings have no rows that meet the option where")
    if not parts:
        raise GiofError("the readings have no rows")
    for part in parts[1:]:
        _refuse_unlike(part, parts[0])
    return parts


def _refuse_unlike(part: Part, first: Part) -> None:
    if part.is_wide != first.is_wide or len(part.columns.time) != len(first.columns.time):
        raise GiofError(f"{part.table.path}: its layout is not that of {first.table.path}; check the files")
    if str(part.stamps.zone) != str(first.stamps.zone):
        raise GiofError(
            f"{part.table.path}: its time zone is {part.stamps.zone}, but that of {first.table.path} is "
            f"{first.stamps.zone}; convert all to one"
        )
