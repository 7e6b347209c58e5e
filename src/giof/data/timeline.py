"""Local time when the clocks change: the hour that spring skips is no gap, and the one that autumn repeats is two."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import tzinfo
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from giof.data.grid import Grid, refuse
from giof.data.parts import Part

#: Tried in turn for times with no zone. Each stands for all places whose clocks change at the same local time.
USUAL_ZONES = (
    "America/New_York", "Europe/Berlin", "Europe/London", "Europe/Helsinki", "Australia/Sydney", "Pacific/Auckland",
)  # fmt: skip
_HOUR, _DAY = np.timedelta64(1, "h"), np.timedelta64(1, "D")


class Change(NamedTuple):
    """At `instant`, in UTC, the clocks were set from `before` to `after`."""

    instant: np.datetime64
    before: np.datetime64
    after: np.datetime64

    def covers(self, wall: np.ndarray) -> np.ndarray:
        return (wall >= min(self.before, self.after)) & (wall < max(self.before, self.after))


@dataclass(frozen=True)
class Timeline:
    """A grid with the second pass of each repeated hour put in after the first."""

    wall: pd.DatetimeIndex
    step: pd.Timedelta
    #: The position of each row of each file.
    slots: list[np.ndarray]
    #: Which times are a second pass, and which are no times of the files' period at all.
    second: np.ndarray
    skipped: np.ndarray
    #: Whether the changes were told from the times alone.
    inferred: bool


def lay_out(parts: list[Part], grid: Grid, timezone: str | None) -> Timeline:
    stamped = all(part.stamps.offsets is not None for part in parts)
    inferred, wall = not stamped and not timezone, grid.index.to_numpy()
    changes = [] if grid.step >= _DAY else _find_changes(parts, grid, stamped, timezone)
    skipped, again = np.zeros(len(wall), bool), []
    seconds = [np.zeros(len(slots), bool) for slots in grid.slots]
    for change in changes:
        if change.after > change.before:
            skipped |= change.covers(wall)
        elif grid.step <= change.before - change.after:
            found = _second_pass(parts, change)
            for second, rows in zip(seconds, found, strict=True):
                second[rows] = True
            # Some agencies publish that hour once. Their files get no second one.
            if change.covers(wall).any() and (stamped or any(map(len, found))):
                again.append(np.flatnonzero(change.covers(wall)))
    source = np.concatenate([np.arange(len(wall)), *again])
    order = np.concatenate([np.arange(len(wall)), *(np.full(len(run), run[-1]) for run in again)]).argsort(
        kind="stable"
    )
    places = np.tile(order.argsort()[: len(wall)].astype(np.int32), (2, 1))
    places[1, source[len(wall) :]] = order.argsort()[len(wall) :]
    slots = [places[second.view(np.uint8), own] for second, own in zip(seconds, grid.slots, strict=True)]
    skipped = skipped[source[order]]
    skipped[: min(own.min() for own in slots)] = skipped[max(own.max() for own in slots) + 1 :] = True
    return Timeline(grid.index[source[order]], grid.step, slots, order >= len(wall), skipped, inferred)


def _find_changes(parts: list[Part], grid: Grid, stamped: bool, timezone: str | None) -> list[Change]:
    if not stamped:
        return _of_zone(timezone, grid) if timezone else next(_plausible(parts, grid), [])
    files = [part.stamps for part in parts]
    offsets = np.concatenate([np.asarray(stamps.offsets) for stamps in files])
    instants = np.concatenate([stamps.instants for stamps in files])
    order = instants.argsort(kind="stable")
    changes = _changes(instants[order], offsets[order])
    for change, following in pairwise(changes):
        if following.instant - change.instant < 7 * _DAY:
            refuse(files, instants == change.instant, "and the times around it mix offsets; write all in one zone")
    return _of_zone(files[0].zone, grid) if files[0].zone else changes


def _changes(instants: np.ndarray, offsets: np.ndarray) -> list[Change]:
    places = np.flatnonzero(offsets[1:] != offsets[:-1]) + 1
    return [Change(instants[i], instants[i] + offsets[i - 1], instants[i] + offsets[i]) for i in places]


def _of_zone(zone: str | tzinfo, grid: Grid) -> list[Change]:
    instants = pd.date_range(grid.index[0].normalize() - _DAY, grid.index[-1] + _DAY, freq="30min", unit="us")
    offsets = instants.tz_localize("UTC").tz_convert(zone).tz_localize(None) - instants
    return _changes(instants.to_numpy(), offsets.to_numpy())


def _plausible(parts: list[Part], grid: Grid) -> Iterator[list[Change]]:
    """The changes of each zone that has no row in a skipped hour, and that explains an absent or a repeated one."""
    wall, present = grid.index.to_numpy(), np.zeros(len(grid.index), bool)
    for slots in grid.slots:
        present[slots] = True
    for changes in (_of_zone(zone, grid) for zone in USUAL_ZONES):
        holes = [np.flatnonzero(change.covers(wall)) for change in changes if change.after > change.before]
        if not any(present[hole].any() for hole in holes):
            absent = any(len(hole) and present[hole[0] - 1] and present[hole[-1] + 1] for hole in holes)
            backward = [change for change in changes if change.after < change.before]
            if absent or any(len(rows) for change in backward for rows in _second_pass(parts, change)):
                yield changes


def _second_pass(parts: list[Part], change: Change) -> list[np.ndarray]:
    """Each file's rows after the clocks went back: by their offsets, or else by their order."""
    files = [part.stamps for part in parts]
    if all(stamps.offsets is not None for stamps in files):
        return [np.flatnonzero((change.covers(s.wall) & (s.instants >= change.instant))[s.codes]) for s in files]
    near = pd.concat(dict(enumerate(_rows_near(part, change) for part in parts)), names=["file", "row"]).reset_index()
    second = near[_come_again(near["wall"], near["sensor"], pd.Series(change.covers(near["wall"].to_numpy())))]
    return [second.loc[second["file"] == number, "row"].to_numpy() for number in range(len(parts))]


def _rows_near(part: Part, change: Change) -> pd.DataFrame:
    """The `wall` time and the `sensor` of each row within an hour of the change. A wide table counts as one sensor."""
    stamps = part.stamps
    near = (stamps.wall >= change.after - _HOUR) & (stamps.wall < change.before + _HOUR)
    rows = np.flatnonzero(near[stamps.codes]) if near.any() else np.empty(0, int)
    rows = rows[::-1] if stamps.wall[0] > stamps.wall[-1] else rows  # The newest first.
    sensors = part.ids.min() if part.sensors is None else part.ids[part.sensors[rows]]
    return pd.DataFrame({"wall": stamps.wall[stamps.codes[rows]], "sensor": sensors}, rows)


def _come_again(wall: pd.Series, sensor: pd.Series, inside: pd.Series) -> pd.Series:
    """What follows the only step back, of all rows or else of a sensor's. In any other order, what repeats a time."""
    repeats = wall.groupby([wall, sensor]).cumcount()
    # Where the rows around that hour are repeated too, only the repeats beyond theirs can be a second pass.
    second = (repeats % 2 == 1) & (repeats[inside].max() > repeats[~inside].to_numpy().max(initial=0))
    for group, compare in ((sensor, wall.le), (pd.Series(0, wall.index), wall.lt)):
        back = compare(wall.groupby(group).shift())
        within = back & inside & inside.groupby(group).shift(fill_value=False)
        once = (back.groupby(group).transform("sum") == 1) & within.groupby(group).transform("any")
        second = second.mask(once, back.groupby(group).cummax())
    return second & inside
