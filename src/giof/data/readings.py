"""Read tables of readings, wide or long, from one file or many, into one row per time and one column per sensor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from giof.data.files import Source
from giof.data.grid import find_grid
from giof.data.options import DUPLICATES, Options, duration, listed
from giof.data.parts import Part, read_part
from giof.data.timeline import Timeline, lay_out
from giof.errors import GiofError

#: Readings are squared and added up in float32, which ends at 3e38.
MAX_READING = 1e15


@dataclass(frozen=True)
class Readings:
    #: `(sensors, times)`, float64, NaN where missing.
    values: np.ndarray
    #: In the order in which they first appear.
    ids: pd.Index
    timeline: Timeline
    parts: list[Part]


class Series(NamedTuple):
    """One sensor's readings in the order of time, and then of the files."""

    slots: np.ndarray
    times: np.ndarray
    numbers: np.ndarray


def read_readings(path: Source | Sequence[Source], **options: Any) -> pd.DataFrame:
    """Read into a frame with a regular, zone-less "timestamp" index and a float64 column per sensor.

    Sensor ids are text, as written. NaN marks empty cells, words such as NA, the value `missing`, and steps
    that the files lack. An hour that the clocks repeat is the mean of its two passes. `options` are those of `Options`.
    """
    readings = load_readings(path, Options(**options))
    timeline = readings.timeline
    frame = pd.DataFrame(readings.values.T, timeline.wall, readings.ids, copy=False)
    frame = frame.groupby(level=0).mean() if timeline.second.any() else frame
    return frame.set_axis(pd.DatetimeIndex(frame.index, freq=timeline.step))


def load_readings(sources: Source | Sequence[Source], options: Options) -> Readings:
    given = [sources] if isinstance(sources, pd.DataFrame | pd.Series | np.ndarray) else listed(sources)
    parts = [part for source in given if (part := read_part(source, options))]
    if not parts:
        raise GiofError(f"the readings have no rows{' that meet the option where' if options.where else ''}")
    for part in parts:
        _refuse_unlike(part, parts[0])
    ids = parts[0].ids.append([part.ids for part in parts[1:]]).unique()
    grid = find_grid([part.stamps for part in parts], len(ids), duration("step", options.step))
    timeline = lay_out(parts, grid, options.timezone)
    readings = Readings(np.full((len(ids), len(timeline.wall)), np.nan), ids, timeline, parts)
    if options.step or options.duplicates:
        for row, series in zip(readings.values, each_sensor(readings), strict=True):
            slots, numbers = _joined(series, options.duplicates)
            row[np.unique(slots)] = _means(numbers, np.flatnonzero(np.diff(slots, prepend=-1)))
    else:
        _gather(readings)
    return readings


def each_sensor(readings: Readings) -> Iterator[Series]:
    """Every reading as the files have it, before any are joined."""
    pieces = list(map(_rows_by_sensor, readings.parts))
    for sensor in readings.ids:
        found = [
            (slots[own[0]], part.stamps.instants[part.stamps.codes[own[0]]], own[1][own[0]])
            for part, slots, rows in zip(readings.parts, readings.timeline.slots, pieces, strict=True)
            if (own := rows.get(sensor))
        ]
        slots, times, numbers = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((times, slots))
        order = order[~np.isnan(numbers[order])]
        yield Series(slots[order], times[order], numbers[order])


def refuse_huge(values: np.ndarray) -> None:
    if max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)) > MAX_READING:
        raise GiofError(f"a reading is beyond {MAX_READING:.0e}; if it means 'no reading', set the option missing")


def _refuse_unlike(part: Part, first: Part) -> None:
    if (part.sensors is None, len(part.columns.time)) != (first.sensors is None, len(first.columns.time)):
        raise GiofError(f"{part.table.path}: its layout is not that of {first.table.path}; check the files")
    if str(part.stamps.zone) != str(first.stamps.zone):
        raise GiofError(
            f"{part.table.path}: its time zone is {part.stamps.zone}, but that of {first.table.path} is "
            f"{first.stamps.zone}; convert all to one"
        )


def _rows_by_sensor(part: Part) -> dict[str, tuple[np.ndarray | slice, np.ndarray]]:
    """Each sensor's rows, and its column of values."""
    if part.sensors is None:
        return {sensor: (slice(None), numbers) for sensor, numbers in zip(part.ids, part.numbers, strict=True)}
    groups = np.split(part.sensors.argsort(kind="stable"), np.bincount(part.sensors).cumsum()[:-1])
    return {sensor: (rows, part.numbers[0]) for sensor, rows in zip(part.ids, groups, strict=True)}


def _joined(series: Series, rule: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The slot and one reading for each distinct time."""
    slots, times, numbers = series
    starts = np.flatnonzero(np.diff(slots, prepend=-1).astype(bool) | (times != np.roll(times, 1)))
    chosen = {"first": starts, "last": np.roll(starts, -1) - 1}.get(rule or "")
    return slots[starts], _means(numbers, starts) if chosen is None else numbers[chosen]


def _means(numbers: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.add.reduceat(numbers, starts) / np.diff(starts, append=len(numbers))


def _columns(readings: Readings) -> Iterator[tuple[Part, int, np.ndarray, np.ndarray]]:
    """Each column of values of each file: its position, the flat places of its cells in `values`, and its numbers."""
    for part, slots in zip(readings.parts, readings.timeline.slots, strict=True):
        starts = readings.ids.get_indexer(part.ids) * readings.values.shape[1]
        for k, (column, numbers) in enumerate(zip(part.columns.values, part.numbers, strict=True)):
            yield part, column, starts[k if part.sensors is None else part.sensors] + slots, numbers


def _gather(readings: Readings) -> None:
    """Fills `values`. Cells with one time and sensor must agree."""
    flat = readings.values.reshape(-1)
    for _, _, cells, numbers in _columns(readings):
        flat[cells] = numbers
    if readings.parts[0].sensors is not None or np.bincount(np.hstack(readings.timeline.slots)).max() > 1:
        for part, column, cells, numbers in _columns(readings):
            if (differs := _differ(numbers, flat[cells])).any():
                raise _conflict(readings, part, column, int(differs.argmax()), cells, numbers)


def _differ(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))


def _conflict(
    readings: Readings, part: Part, column: int, row: int, cells: np.ndarray, numbers: np.ndarray
) -> GiofError:
    rivals = (
        (other, (own == cells[row]) & _differ(found, numbers[row])) for other, _, own, found in _columns(readings)
    )
    other, rows = next(rival for rival in rivals if rival[1].any())
    sensor, slot = divmod(int(cells[row]), readings.values.shape[1])
    table, value = part.table, "" if np.isnan(numbers[row]) else f"{numbers[row]:.15g}"
    place = ("" if other is part else f"{other.table.path}, ") + other.table.place(int(rows.argmax()))
    hint = "; for a long table, set the option id" if part.sensors is None and len(part.ids) < 30 else ""
    return GiofError(
        f"{table.path}, {table.place(row)}, column {table.title(column)}: {value!r} conflicts with {place}, which is "
        f"also {readings.ids[sensor]!r} at {readings.timeline.wall[slot]}; set the option duplicates to "
        f"{', '.join(DUPLICATES)} or, if the clocks went back then, the option timezone{hint}"
    )
