"""Reads and checks everything that a fill is given, before any work is spent on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from giof.data.files import Source, name_of
from giof.data.ids import some_ids
from giof.data.options import Options, listed, spell
from giof.data.parts import Part
from giof.data.readings import Readings, load_readings, refuse_huge
from giof.data.sensors import read_network
from giof.errors import GiofError
from giof.filling.form import Form
from giof.filling.gaps import cells_of
from giof.filling.health import health_table, stuck_runs
from giof.filling.markers import find_suspect


@dataclass(frozen=True)
class Intake:
    #: `(sensors, times)`, NaN in the gaps. The times are one step apart, also where the clocks changed.
    values: np.ndarray
    form: Form
    health: pd.DataFrame
    options: Options
    #: What was read, in sentences.
    summary: list[str]

    @property
    def ids(self) -> pd.Index:
        return self.form.ids

    @property
    def wall(self) -> pd.DatetimeIndex:
        return self.form.wall

    @property
    def step(self) -> pd.Timedelta:
        return self.form.timeline.step

    @property
    def name(self) -> str:
        return _name(self.form.parts)

    @property
    def flags(self) -> list[str]:
        """The columns of a wide table that are tested, and so are not read as sensors."""
        wide = (part for part in self.form.parts if part.sensors is None)
        return [part.table.names[test.column] for part in wide for test in part.columns.valid + part.columns.where]


def take_in(source: Source | Sequence[Source], options: Options, drop_stuck: bool) -> Intake:
    looks_for_markers = "none" not in (str(given).lower() for given in listed(options.missing))
    readings = load_readings(source, options, keep_unjoined=looks_for_markers)
    refuse_huge(readings.values)
    if looks_for_markers:
        _refuse_markers(readings, options)
    timeline, measured = readings.timeline, ~np.isnan(readings.values).all(axis=0)
    kept = ~timeline.skipped | measured
    values = readings.values if kept.all() else readings.values.compress(kept, axis=1)
    parts = [replace(part, numbers=[]) for part in readings.parts]
    form, stuck = Form(parts, readings.ids, timeline, kept, options.step is not None), stuck_runs(values, timeline.step)
    health = health_table(values, form.labels, timeline.step, stuck)
    intake = Intake(values, form, health, options, [])
    intake.summary.extend(_summary(intake, len(stuck.length), drop_stuck))
    if drop_stuck:
        values[cells_of(stuck)] = np.nan
    if np.isnan(values).all():
        raise GiofError(f"{intake.name}: there is no reading{' that is not stuck' * drop_stuck}; check the options")
    return intake


def locate(
    intake: Intake, sensors: Source | None, distances: Source | None, unlocated: str | None
) -> tuple[pd.Index, pd.DataFrame, pd.DataFrame | None]:
    """The ids to fill, sorted so that their order in a file plays no part; the locations; and the distances."""
    if sensors is None:
        raise GiofError("set the option sensors to a table of the sensors' locations, or use a saved model")
    if unlocated not in (None, "fill", "leave"):
        raise GiofError(f"the option unlocated takes fill or leave, not {unlocated!r}")
    locations, roads = read_network(sensors, distances, [*intake.ids, *intake.flags], intake.options)
    refuse_tested_sensors(intake, locations.index)
    located, reports = intake.ids.isin(locations.index), ~np.isnan(intake.values).all(axis=1)
    lacking, name = intake.ids[~located], name_of(sensors, "sensors")
    if not (located & reports).any() or (len(lacking) and not unlocated):
        fix = "add them, or set the option unlocated to fill or leave"
        raise GiofError(
            f"{name}: {len(lacking)} of the {len(located)} sensors of {intake.name} have no location: "
            f"{some_ids(lacking)}; {fix if (located & reports).any() else 'check the ids, or set the option sensor_id'}"
        )
    if unlocated == "fill" and len(lacking):  # In the middle of the others. Their peers are found by correlation.
        middle = locations.loc[intake.ids[located]].median()
        locations = locations.reindex(locations.index.append(intake.ids[~located & reports])).fillna(middle)
    return intake.ids[intake.ids.isin(locations.index)].sort_values(), locations, roads


def refuse_tested_sensors(intake: Intake, sensors: pd.Index) -> None:
    if tested := [name for name in intake.flags if name in sensors]:
        raise GiofError(
            f"{intake.name}: {tested[0]!r} is a sensor, but a test in a wide table concerns the whole row; "
            "test a column of flags, or set the option missing"
        )


def _name(parts: list[Part]) -> str:
    return f"{parts[0].table.path}{' and the other files' * (len(parts) > 1)}"


def _refuse_markers(readings: Readings, options: Options) -> None:
    """It looks at the readings before they are averaged."""
    if suspect := find_suspect(readings.series(sensor).numbers for sensor in range(len(readings.ids))):
        marker, sensor, start, length = suspect
        time = readings.timeline.wall[readings.series(sensor).slots[start]]
        when, also = f"for {length:,} steps from" if length > 1 else "at", "also " * (options.missing is not None)
        raise GiofError(
            f"{_name(readings.parts)}: {readings.ids[sensor]!r} reads {marker} {when} {time}, far from the other "
            f"values; {also}set the option missing to {marker} if that means 'no reading', or else to none"
        )


def _summary(intake: Intake, stuck: int, dropped: bool) -> Iterator[str]:
    wall, timeline, missing = intake.wall, intake.form.timeline, np.isnan(intake.values)
    yield (
        f"Read {len(intake.ids):,} sensors from {wall[0]} to {wall[-1]}, every {spell(intake.step)}: "
        f"{missing.sum():,} of {missing.size:,} cells are missing ({missing.mean():.2%})."
    )
    jumps = np.flatnonzero(np.diff(wall) != intake.step)
    if len(jumps):
        days = ", ".join(wall[jumps[:4] + 1].strftime("%Y-%m-%d")) + ", ..." * (len(jumps) > 4)
        guess = " If they did not, set the option timezone to UTC." * timeline.inferred
        yield f"The clocks changed on {days}: no skipped hour is added, and a repeated one is kept twice.{guess}"
    if intake.options.missing is None and (zeros := np.count_nonzero(intake.values == 0)):
        yield f"{zeros:,} readings of 0 are kept. If they are gaps, set the option missing to 0."
    if stuck:
        yield f"{stuck:,} stuck runs " + (
            "count as gaps." if dropped else "are kept; the option drop_stuck fills them."
        )
