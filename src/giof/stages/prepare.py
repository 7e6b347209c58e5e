"""Reads or simulates a data set, and stores its readings on a regular time grid."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from giof.data.readings import read_readings
from giof.data.sensors import read_distances, read_locations
from giof.data.simulate import simulate
from giof.errors import GiofError
from giof.stages._work import Details, Work

#: Readings are squared and added up in float32, which ends at 3e38.
MAX_READING = 1e15
#: The regional masks order all sensors by their distance from each one, which takes quadratic memory.
MAX_SENSORS = 5000


def run(work: Work) -> Details:
    readings, locations, distances = _tables(work.settings, work.inputs)
    readings = readings[_chosen(work.settings.get("sensors"), readings.columns, locations.index)]
    readings = _in_time(readings, work.settings.get("period"), work.settings.get("step"))
    if (readings.abs().max() > MAX_READING).any():
        raise GiofError(f"a reading is beyond {MAX_READING:.0e}; if that value means 'no reading', set `missing`")
    # Only the ids, times and values are stored, so that the same data give the same bytes from any file.
    time = pd.DatetimeIndex(readings.index.to_numpy("datetime64[ns]"), name="timestamp")
    pd.DataFrame(readings.to_numpy(np.float32), time, list(readings.columns)).to_parquet(work.outputs["readings"])
    locations.sort_index().to_parquet(work.outputs["locations"])
    distances.sort_values(["from", "to"]).to_parquet(work.outputs["distances"], index=False)
    missing = float(readings.isna().to_numpy().mean())
    return {"summary": f"{len(readings):,} steps of {readings.shape[1]} sensors, {missing:.1%} missing"}


def _tables(settings: Mapping[str, Any], files: Mapping[str, Path]) -> tuple[pd.DataFrame, ...]:
    if "simulate" in settings:
        network = simulate(**settings["simulate"])
        return network.readings, network.locations, network.distances
    decimal = settings.get("decimal")
    locations = read_locations(files["locations"], decimal=decimal)
    distances = pd.DataFrame(columns=["from", "to", "cost"])
    if "distances" in files:
        distances = read_distances(files["distances"], decimal=decimal)
        distances = distances[distances["from"].isin(locations.index) & distances["to"].isin(locations.index)]
        if distances.empty:
            raise GiofError(f"{files['distances']}: no pair joins two sensors of {files['locations']}; check the ids")
    options = {"missing": settings["missing"], "dayfirst": settings.get("dayfirst"), "decimal": decimal}
    return read_readings(files["readings"], **options), locations, distances


def _in_time(readings: pd.DataFrame, period: list[str] | None, step: str | None) -> pd.DataFrame:
    """The rows from the first time of `period` through its second, as means over each `step` that starts there."""
    if period:
        try:
            readings = readings.loc[period[0] : period[1]]
        except (TypeError, ValueError):
            raise GiofError(f"`period`: {' and '.join(period)} are not both times that exist") from None
        if len(readings) < 2:
            raise GiofError(f"`period`: there are no readings from {period[0]} to {period[1]}")
    if step and pd.Timedelta(step) < readings.index[1] - readings.index[0]:
        raise GiofError(f"`step`: {step} is shorter than the step of the readings")
    return readings.resample(step).mean() if step else readings


def _chosen(listed: list[str] | None, read: pd.Index, located: pd.Index) -> list[str]:
    """The ids to keep. They are sorted, so that no result depends on the order in a file."""
    ids = sorted(read if listed is None else listed)
    for known, lack in ((read, "are not in the readings"), (located, "have no location")):
        if absent := [sensor for sensor in ids if sensor not in known]:
            raise GiofError(f"{len(absent)} sensor(s) {lack}: {', '.join(map(repr, absent[:5]))}")
    if not 2 <= len(ids) <= MAX_SENSORS:
        raise GiofError(f"a study takes 2 to {MAX_SENSORS:,} sensors, not {len(ids):,}; choose some with `sensors`")
    return ids
