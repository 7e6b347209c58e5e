"""This module joins the readings of all files into one array of sensors by times.

Several readings may fall into one cell of it. They must then agree, unless the option `step` or `duplicates` says how
to make one of them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from giof.data.options import DUPLICATES
from giof.data.parts import Part
from giof.data.timeline import Timeline
from giof.errors import GiofError

#: A wide table with fewer sensors than this may be a long one whose column of ids was not recognised.
_FEW_SENSORS = 30


class SensorSeries(NamedTuple):
    """These are one sensor's readings, with no NaN, in the order of time and then of the files."""

    #: Each reading's position in the timeline.
    slots: np.ndarray
    numbers: np.ndarray


class _ValueColumn(NamedTuple):
    """This is one column of values of one file."""

    part: Part
    column: int
    #: Where each of its numbers belongs in the flattened array of sensors by times.
    cells: np.ndarray
    numbers: np.ndarray


def sort_by_sensor(parts: list[Part], ids: pd.Index, timeline: Timeline) -> Iterator[tuple[SensorSeries, np.ndarray]]:
    """Yield each sensor's readings as the files have them, sorted, with the exact time of each reading."""
    readings_by_file = [_readings_by_sensor(part) for part in parts]
    for sensor in ids:
        slot_pieces = []
        time_pieces = []
        number_pieces = []
        for part, file_slots, readings in zip(parts, timeline.slots, readings_by_file, strict=True):
            if sensor in readings:
                rows, file_numbers = readings[sensor]
                slot_pieces.append(file_slots[rows])
                time_pieces.append(part.stamps.instants[part.stamps.codes[rows]])
                number_pieces.append(file_numbers[rows])
        slots = np.concatenate(slot_pieces)
        times = np.concatenate(time_pieces)
        numbers = np.concatenate(number_pieces)

        order = np.lexsort((times, slots))
        order = order[~np.isnan(numbers[order])]
        yield SensorSeries(slots[order], numbers[order]), times[order]


def _readings_by_sensor(part: Part) -> dict[str, tuple[np.ndarray | slice, np.ndarray]]:
    """Give each sensor's rows in a file, and the column of values that they are rows of."""
    if part.sensors is None:
        all_rows = slice(None)
        return {sensor: (all_rows, numbers) for sensor, numbers in zip(part.ids, part.numbers, strict=True)}
    sorted_rows = part.sensors.argsort(kind="stable")
    ends = np.bincount(part.sensors).cumsum()
    rows_by_sensor = np.split(sorted_rows, ends[:-1])
    return {sensor: (rows, part.numbers[0]) for sensor, rows in zip(part.ids, rows_by_sensor, strict=True)}


def join_duplicates(series: SensorSeries, times: np.ndarray, rule: str | None) -> SensorSeries:
    """Make one reading of those that have the same exact time: the first, the last or, by default, their mean."""
    starts = np.flatnonzero(_differs_from_previous(series.slots) | _differs_from_previous(times))
    if rule == "first":
        numbers = series.numbers[starts]
    elif rule == "last":
        lengths = np.diff(starts, append=len(times))
        numbers = series.numbers[starts + lengths - 1]
    else:
        numbers = _means_of_runs(series.numbers, starts)
    return SensorSeries(series.slots[starts], numbers)


def mean_by_slot(series: SensorSeries) -> SensorSeries:
    """Average the readings that fall into one step."""
    starts = np.flatnonzero(_differs_from_previous(series.slots))
    return SensorSeries(series.slots[starts], _means_of_runs(series.numbers, starts))


def _differs_from_previous(items: np.ndarray) -> np.ndarray:
    differs = np.ones(len(items), bool)
    differs[1:] = items[1:] != items[:-1]
    return differs


def _means_of_runs(numbers: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lengths = np.diff(starts, append=len(numbers))
    return np.add.reduceat(numbers, starts) / lengths


def gather(parts: list[Part], ids: pd.Index, timeline: Timeline) -> np.ndarray:
    """Put every reading into an array of sensors by times, and refuse readings of one cell that disagree.

    Nothing is sorted. All readings are written, and one that does not read back has been overwritten by a rival.
    """
    values = np.full((len(ids), len(timeline.wall)), np.nan)
    flat_values = values.reshape(-1)
    for column in _value_columns(parts, ids, timeline):
        flat_values[column.cells] = column.numbers

    if parts[0].is_wide:
        rows_per_slot = np.bincount(np.concatenate(timeline.slots))
        if rows_per_slot.max() == 1:
            return values
    for column in _value_columns(parts, ids, timeline):
        overwritten = _disagree(column.numbers, flat_values[column.cells])
        if overwritten.any():
            raise _conflict(parts, ids, timeline, column, row=int(overwritten.argmax()))
    return values


def _value_columns(parts: list[Part], ids: pd.Index, timeline: Timeline) -> Iterator[_ValueColumn]:
    for part, slots in zip(parts, timeline.slots, strict=True):
        first_cell_of_sensor = ids.get_indexer(part.ids) * len(timeline.wall)
        for position, column in enumerate(part.columns.values):
            sensors = position if part.sensors is None else part.sensors
            cells = first_cell_of_sensor[sensors] + slots
            yield _ValueColumn(part, column, cells, part.numbers[position])


def _disagree(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
    both_missing = np.isnan(numbers) & np.isnan(others)
    return (numbers != others) & ~both_missing


def _conflict(parts: list[Part], ids: pd.Index, timeline: Timeline, column: _ValueColumn, row: int) -> GiofError:
    """Make the error for a reading that another contradicts, with the places of both."""
    cell = int(column.cells[row])
    number = column.numbers[row]
    for rival in _value_columns(parts, ids, timeline):
        contradicts = (rival.cells == cell) & _disagree(rival.numbers, number)
        if contradicts.any():
            break
    rival_place = rival.part.table.describe_row(int(contradicts.argmax()))
    if rival.part is not column.part:
        rival_place = f"{rival.part.table.path}, {rival_place}"

    table = column.part.table
    place = f"{table.path}, {table.describe_row(row)}, column {table.describe_column(column.column)}"
    text = "" if np.isnan(number) else f"{number:.15g}"
    sensor, slot = divmod(cell, len(timeline.wall))
    fix = f"set the option duplicates to {', '.join(DUPLICATES)} or, if the clocks went back then, the option timezone"
    if column.part.is_wide and len(column.part.ids) < _FEW_SENSORS:
        fix += "; for a long table, set the option id"
    return GiofError(
        f"{place}: {text!r} conflicts with {rival_place}, which is also {ids[sensor]!r} at {timeline.wall[slot]}; {fix}"
    )
