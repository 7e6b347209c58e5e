"""Reads or simulates a data set, and stores its readings on a regular time grid."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from giof.data.options import Options
from giof.data.readings import read_readings, refuse_huge
from giof.data.sensors import read_network
from giof.errors import GiofError
from giof.network.simulate import simulate
from giof.stages._work import Details, Work

#: The regional masks order all sensors by their distance from each one, which takes quadratic memory.
MAX_SENSORS = 5000


def run(work: Work) -> Details:
    readings, locations, distances = _tables(work.settings, work.inputs)
    readings = readings[_chosen(work.settings.get("sensors"), readings.columns, locations.index)]
    readings = _in_period(readings, work.settings.get("period"))
    refuse_huge(readings.to_numpy())
    # Only the ids, times and values are stored, so that the same data give the same bytes from any file.
    time = pd.DatetimeIndex(readings.index.to_numpy("datetime64[ns]"), name="timestamp")
    pd.DataFrame(readings.to_numpy(np.float32), time, list(readings.columns)).to_parquet(work.outputs["readings"])
    locations.sort_index().to_parquet(work.outputs["locations"])
    distances.sort_values(["from", "to"]).to_parquet(work.outputs["distances"], index=False)
    missing = float(readings.isna().to_numpy().mean())
    return {"summary": f"{len(readings):,} steps of {readings.shape[1]} sensors, {missing:.1%} missing"}


def _tables(settings: Mapping[str, Any], files: Mapping[str, Path]) -> tuple[pd.DataFrame, ...]:
    options = {field.name: settings[field.name] for field in fields(Options) if field.name in settings}
    if "simulate" in settings:
        network = simulate(**settings["simulate"])
        return read_readings(network.readings, step=options.get("step")), network.locations, network.distances
    readings = read_readings([path for role, path in files.items() if role.startswith("readings")], **options)
    locations, distances = read_network(
        files["locations"], files.get("distances"), readings.columns, Options(**options)
    )
    return readings, locations, pd.DataFrame(columns=["from", "to", "cost"]) if distances is None else distances


def _in_period(readings: pd.DataFrame, period: list[str] | None) -> pd.DataFrame:
    """The rows from the first time of `period` through its second."""
    if not period:
        return readings
    try:
        readings = readings.loc[period[0] : period[1]]
    except (TypeError, ValueError):
        raise GiofError(f"`period`: {' and '.join(period)} are not both times that exist") from None
    if len(readings) < 2:
        raise GiofError(f"`period`: there are no readings from {period[0]} to {period[1]}")
    return readings


def _chosen(listed: list[str] | None, read: pd.Index, located: pd.Index) -> list[str]:
    """The ids to keep. They are sorted, so that no result depends on the order in a file."""
    ids = sorted(read if listed is None else listed)
    for known, lack in ((read, "are not in the readings"), (located, "have no location")):
        if absent := [sensor for sensor in ids if sensor not in known]:
            raise GiofError(f"{len(absent)} sensor(s) {lack}: {', '.join(map(repr, absent[:5]))}")
    if not 2 <= len(ids) <= MAX_SENSORS:
        raise GiofError(f"a study takes 2 to {MAX_SENSORS:,} sensors, not {len(ids):,}; choose some with `sensors`")
    return ids
