"""Read tables of readings, wide or long, from one file or many, into one row per time and one column per sensor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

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
    #: What each file looked like, without its numbers.
    parts: list[Part]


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
        if (part.sensors is None, len(part.columns.time)) != (parts[0].sensors is None, len(parts[0].columns.time)):
            raise GiofError(f"{part.table.path}: its layout is not that of {parts[0].table.path}; check the files")
    ids = parts[0].ids.append([part.ids for part in parts[1:]]).unique()
    grid = find_grid([part.stamps for part in parts], len(ids), duration("step", options.step))
    timeline = lay_out(parts, grid, options.timezone)
    readings = Readings(np.full((len(ids), len(timeline.wall)), np.nan), ids, timeline, parts)
    _gather(readings, "mean" if options.step else options.duplicates)
    return replace(readings, parts=[replace(part, numbers=[]) for part in parts])


def refuse_huge(values: np.ndarray) -> None:
    if max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None)) > MAX_READING:
        raise GiofError(f"a reading is beyond {MAX_READING:.0e}; if it means 'no reading', set the option missing")


def _columns(readings: Readings) -> Iterator[tuple[Part, int, np.ndarray, np.ndarray]]:
    """Each column of values of each file: its position, the flat places of its cells in `values`, and its numbers."""
    for part, slots in zip(readings.parts, readings.timeline.slots, strict=True):
        starts = readings.ids.get_indexer(part.ids) * readings.values.shape[1]
        for k, (column, numbers) in enumerate(zip(part.columns.values, part.numbers, strict=True)):
            yield part, column, starts[k if part.sensors is None else part.sensors] + slots, numbers


def _gather(readings: Readings, rule: str | None) -> None:
    """Fills `values`. Cells with one time and sensor are joined by `rule`, or else must agree."""
    flat = readings.values.reshape(-1)
    counts = np.zeros(len(flat) * (rule == "mean"), np.float32)
    for _, _, cells, numbers in _columns(readings):
        if rule:
            measured = ~np.isnan(numbers) & (np.isnan(flat[cells]) if rule == "first" else True)
            cells, numbers = (own[measured][:: -1 if rule == "first" else 1] for own in (cells, numbers))
        if rule == "mean":
            flat[cells] = np.nan_to_num(flat[cells])
            np.add.at(flat, cells, numbers)
            np.add.at(counts, cells, np.float32(1))
        else:
            flat[cells] = numbers  # Of repeated places, the last stays.
    if rule == "mean":
        flat /= np.maximum(counts, 1, out=counts)
    elif not rule and (
        readings.parts[0].sensors is not None or np.bincount(np.hstack(readings.timeline.slots)).max() > 1
    ):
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
