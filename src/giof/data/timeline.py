"""This module follows local time when the clocks change.

The hour that spring skips is no gap. The hour that autumn repeats has two passes, each with readings of its own.
"""

from dataclasses import dataclass
from datetime import tzinfo
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from giof.data.grid import Grid, refuse_stamps
from giof.data.parts import Part

#: Tried in turn for times with no zone. Each stands for all places whose clocks change at the same local time.
USUAL_ZONES = (
    "America/New_York",
    "Europe/Berlin",
    "Europe/London",
    "Europe/Helsinki",
    "Australia/Sydney",
    "Pacific/Auckland",
)
_HOUR = np.timedelta64(1, "h")
_DAY = np.timedelta64(1, "D")
#: Offsets that change again within this time are a mix of zones, and no clock change.
_WEEK = np.timedelta64(7, "D")


class ClockChange(NamedTuple):
    """At `instant`, in UTC, the clocks were set from `before` to `after`."""

    instant: np.datetime64
    before: np.datetime64
    after: np.datetime64

    @property
    def is_forward(self) -> bool:
        """Tell whether the clocks skipped some time, as they do in spring."""
        return bool(self.after > self.before)

    def covers(self, wall: np.ndarray) -> np.ndarray:
        """Mark the wall-clock times that this change skips or repeats."""
        start, end = sorted([self.before, self.after])
        return (wall >= start) & (wall < end)


@dataclass(frozen=True)
class Timeline:
    """A timeline is a grid with the second pass of each repeated hour put in after the first."""

    wall: pd.DatetimeIndex
    step: pd.Timedelta
    #: For each file, each row's position in `wall`.
    slots: list[np.ndarray]
    #: Which times are a second pass.
    second_pass: np.ndarray
    #: Which times the clocks skipped, or lie outside the files' period.
    skipped: np.ndarray
    #: Whether the changes were told from the times alone.
    inferred: bool


def lay_out(parts: list[Part], grid: Grid, timezone: str | None) -> Timeline:
    """Find the clock changes in the files' period, and place every row on the timeline that they give."""
    wall = grid.index.to_numpy()
    has_offsets = _have_offsets(parts)
    changes = _find_changes(parts, grid, timezone) if grid.step < _DAY else []

    skipped = np.zeros(len(wall), bool)
    repeated_hours = []
    is_second_by_file = [np.zeros(len(slots), bool) for slots in grid.slots]
    for change in changes:
        covered = change.covers(wall)
        if change.is_forward:
            skipped |= covered
        elif grid.step <= change.before - change.after:
            rows_by_file = _second_pass_rows(parts, change)
            for is_second, rows in zip(is_second_by_file, rows_by_file, strict=True):
                is_second[rows] = True
            # Some agencies publish that hour once. Their files get no second one.
            if covered.any() and (has_offsets or _any_rows(rows_by_file)):
                repeated_hours.append(np.flatnonzero(covered))

    grid_slots, second_pass = _insert_second_passes(len(wall), repeated_hours)
    slots = _place_rows(grid, is_second_by_file, grid_slots, second_pass)

    # The period may start or end within a repeated hour.
    first_slot = min(file_slots.min() for file_slots in slots)
    last_slot = max(file_slots.max() for file_slots in slots)
    skipped = skipped[grid_slots]
    skipped[:first_slot] = True
    skipped[last_slot + 1 :] = True
    inferred = not has_offsets and not timezone
    return Timeline(grid.index[grid_slots], grid.step, slots, second_pass, skipped, inferred)


def _have_offsets(parts: list[Part]) -> bool:
    return all(part.stamps.offsets is not None for part in parts)


def _any_rows(rows_by_file: list[np.ndarray]) -> bool:
    return any(len(rows) for rows in rows_by_file)


def _insert_second_passes(grid_length: int, repeated_hours: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return, for each time of the timeline, its slot in the grid and whether it is a second pass."""
    positions: list[int] = []
    repeated_slots: list[int] = []
    for hour in repeated_hours:
        after_first_pass = hour[-1] + 1
        positions.extend([after_first_pass] * len(hour))
        repeated_slots.extend(hour)
    grid_slots = np.insert(np.arange(grid_length), positions, repeated_slots)
    second_pass = np.insert(np.zeros(grid_length, bool), positions, True)
    return grid_slots, second_pass


def _place_rows(
    grid: Grid, is_second_by_file: list[np.ndarray], grid_slots: np.ndarray, second_pass: np.ndarray
) -> list[np.ndarray]:
    """Turn each row's slot in the grid into its slot in the timeline."""
    slot_in_first_pass = np.flatnonzero(~second_pass).astype(np.int32)
    slot_in_second_pass = slot_in_first_pass.copy()
    slot_in_second_pass[grid_slots[second_pass]] = np.flatnonzero(second_pass)

    slots_by_file = []
    for row_slots, is_second in zip(grid.slots, is_second_by_file, strict=True):
        slots = slot_in_first_pass[row_slots]
        slots[is_second] = slot_in_second_pass[row_slots[is_second]]
        slots_by_file.append(slots)
    return slots_by_file


def _find_changes(parts: list[Part], grid: Grid, timezone: str | None) -> list[ClockChange]:
    """Take the changes from the files' zone or offsets, or else from the option `timezone`, or else infer them."""
    if not _have_offsets(parts):
        return _changes_of_zone(timezone, grid) if timezone else _infer_changes(parts, grid)

    files = [part.stamps for part in parts]
    offsets = np.concatenate([np.asarray(stamps.offsets) for stamps in files])
    instants = np.concatenate([stamps.instants for stamps in files])
    order = instants.argsort(kind="stable")
    changes = _changes_of_offsets(instants[order], offsets[order])
    for change, following in pairwise(changes):
        if following.instant - change.instant < _WEEK:
            problem = "and the times around it mix offsets; write all in one zone"
            refuse_stamps(files, instants == change.instant, problem)
    zone = files[0].zone
    return _changes_of_zone(zone, grid) if zone else changes


def _changes_of_offsets(instants: np.ndarray, offsets: np.ndarray) -> list[ClockChange]:
    """Find where the offset from UTC changes, along sorted `instants`."""
    changes = []
    for position in np.flatnonzero(offsets[1:] != offsets[:-1]) + 1:
        instant = instants[position]
        changes.append(ClockChange(instant, before=instant + offsets[position - 1], after=instant + offsets[position]))
    return changes


def _changes_of_zone(zone: str | tzinfo, grid: Grid) -> list[ClockChange]:
    """Find a zone's changes in the grid's period, by looking at its clocks every half hour."""
    start = grid.index[0].normalize() - _DAY
    end = grid.index[-1] + _DAY
    instants = pd.date_range(start, end, freq="30min", unit="us")
    wall = instants.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    offsets = wall - instants
    return _changes_of_offsets(instants.to_numpy(), offsets.to_numpy())


def _infer_changes(parts: list[Part], grid: Grid) -> list[ClockChange]:
    """Take the first usual zone that has no row in a skipped hour, and that explains an absent or a repeated one."""
    wall = grid.index.to_numpy()
    has_row = np.zeros(len(wall), bool)
    for slots in grid.slots:
        has_row[slots] = True

    for zone in USUAL_ZONES:
        changes = _changes_of_zone(zone, grid)
        skipped_hours = [np.flatnonzero(change.covers(wall)) for change in changes if change.is_forward]
        if any(has_row[hour].any() for hour in skipped_hours):
            continue
        if any(_lies_between_rows(hour, has_row) for hour in skipped_hours):
            return changes
        if any(_any_rows(_second_pass_rows(parts, change)) for change in changes if not change.is_forward):
            return changes
    return []


def _lies_between_rows(hour: np.ndarray, has_row: np.ndarray) -> bool:
    """Tell whether the slots just before and just after this hour have rows, so that it is no part of an outage."""
    return len(hour) > 0 and has_row[hour[0] - 1] and has_row[hour[-1] + 1]


def _second_pass_rows(parts: list[Part], change: ClockChange) -> list[np.ndarray]:
    """Find each file's rows in the second pass of a repeated hour: by their offsets, or else by their order."""
    if _have_offsets(parts):
        rows_by_file = []
        for part in parts:
            stamps = part.stamps
            is_second = change.covers(stamps.wall) & (stamps.instants >= change.instant)
            rows_by_file.append(np.flatnonzero(is_second[stamps.codes]))
        return rows_by_file

    near_by_file = {number: _rows_near(part, change) for number, part in enumerate(parts)}
    near = pd.concat(near_by_file, names=["file", "row"]).reset_index()
    in_hour = pd.Series(change.covers(near["wall"].to_numpy()))
    second = near[_is_second_by_order(near["wall"], near["sensor"], in_hour)]
    return [second.loc[second["file"] == number, "row"].to_numpy() for number in near_by_file]


def _rows_near(part: Part, change: ClockChange) -> pd.DataFrame:
    """Give the `wall` time and the `sensor` of each row within an hour of a repeated hour, in the order of writing."""
    stamps = part.stamps
    is_near = (stamps.wall >= change.after - _HOUR) & (stamps.wall < change.before + _HOUR)
    rows = np.flatnonzero(is_near[stamps.codes]) if is_near.any() else np.empty(0, int)
    newest_comes_first = stamps.wall[0] > stamps.wall[-1]
    if newest_comes_first:
        rows = rows[::-1]
    # A wide table counts as one sensor.
    sensors = part.ids.min() if part.sensors is None else part.ids[part.sensors[rows]]
    return pd.DataFrame({"wall": stamps.wall[stamps.codes[rows]], "sensor": sensors}, index=rows)


def _is_second_by_order(wall: pd.Series, sensor: pd.Series, in_hour: pd.Series) -> pd.Series:
    """Tell which rows around a repeated hour are its second pass. Each rule overrides those before it."""
    # In any order, a row that repeats a time of its sensor is a second pass. But if the rows around the hour
    # are repeated as often, the files merely overlap.
    repeats = wall.groupby([wall, sensor]).cumcount()
    repeats_in_hour = repeats[in_hour].max()
    repeats_around = repeats[~in_hour].to_numpy().max(initial=0)
    is_second = (repeats % 2 == 1) & (repeats_in_hour > repeats_around)

    # If a sensor's time fails to advance just once, what follows is its second pass.
    steps_back = wall <= wall.groupby(sensor).shift()
    is_second = _override_by_step_back(is_second, steps_back, in_hour, groups=sensor)

    # If the time of all rows together steps back just once, what follows is the second pass of all.
    steps_back = wall < wall.shift()
    is_second = _override_by_step_back(is_second, steps_back, in_hour, groups=pd.Series(0, wall.index))
    return is_second & in_hour


def _override_by_step_back(
    is_second: pd.Series, steps_back: pd.Series, in_hour: pd.Series, groups: pd.Series
) -> pd.Series:
    """In each group whose only step back is within the repeated hour, let the second pass start at that step."""
    previous_in_hour = in_hour.groupby(groups).shift(fill_value=False)
    steps_back_in_hour = steps_back & in_hour & previous_in_hour
    has_one_step_back = steps_back.groupby(groups).transform("sum") == 1
    has_it_in_hour = steps_back_in_hour.groupby(groups).transform("any")
    follows_step_back = steps_back.groupby(groups).cummax()
    return is_second.mask(has_one_step_back & has_it_in_hour, follows_step_back)
