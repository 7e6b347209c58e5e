"""Reads and checks everything that a fill is given, before any work is spent on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from giof.data.files import Source
from giof.data.network import name_of, read_network
from giof.data.options import Options, spell
from giof.data.readings import load_readings, refuse_huge
from giof.errors import GiofError
from giof.filling.form import Form
from giof.filling.gaps import cells_of
from giof.filling.health import health_table, stuck_runs, suspect_run


@dataclass(frozen=True)
class Intake:
    #: `(sensors, times)`, NaN in the gaps. The times are one step apart, also where the clocks changed.
    values: np.ndarray
    wall: pd.DatetimeIndex
    form: Form
    health: pd.DataFrame
    options: Options
    #: What was read, in sentences.
    summary: list[str]

    @property
    def ids(self) -> pd.Index:
        return self.form.ids

    @property
    def step(self) -> pd.Timedelta:
        return self.form.timeline.step

    @property
    def name(self) -> str:
        return f"{self.form.parts[0].table.path}{' and the other files' * (len(self.form.parts) > 1)}"


def take_in(source: Source | Sequence[Source], options: Options, drop_stuck: bool) -> Intake:
    readings = load_readings(source, options)
    timeline, measured = readings.timeline, ~np.isnan(readings.values).all(axis=0)
    kept = ~timeline.skipped | measured
    values = readings.values if kept.all() else readings.values.compress(kept, axis=1)
    form = Form(readings.parts, readings.ids, timeline, kept, options.step is not None)
    stuck = stuck_runs(values, timeline.step)
    intake = Intake(
        values, timeline.wall[kept], form, health_table(values, form.labels, timeline.step, stuck), options, []
    )
    refuse_huge(values)
    if options.missing is None and (suspect := suspect_run(values)):
        marker, sensor, start, length = suspect
        raise GiofError(
            f"{intake.name}: {intake.ids[sensor]!r} reads {marker} for {length:,} steps from {intake.wall[start]}, far "
            f"from the other values; set the option missing to {marker} if that means 'no reading', or else to none"
        )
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
    locations, roads = read_network(sensors, distances, intake.ids, intake.options)
    located, reports = intake.ids.isin(locations.index), ~np.isnan(intake.values).all(axis=1)
    lacking, name = intake.ids[~located], name_of(sensors, "sensors")
    if not (located & reports).any() or (len(lacking) and not unlocated):
        fix = "add them, or set the option unlocated to fill or leave"
        raise GiofError(
            f"{name}: {len(lacking)} of the {len(located)} sensors of {intake.name} have no location: {some(lacking)}; "
            f"{fix if (located & reports).any() else 'check the ids, or set the option sensor_id'}"
        )
    if unlocated == "fill" and len(lacking):  # In the middle of the others. Their peers are found by correlation.
        middle = locations.loc[intake.ids[located]].median()
        locations = locations.reindex(locations.index.append(intake.ids[~located & reports])).fillna(middle)
    return intake.ids[intake.ids.isin(locations.index)].sort_values(), locations, roads


def some(ids: pd.Index) -> str:
    return ", ".join(map(repr, ids[:5])) + ", ..." * (len(ids) > 5)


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
