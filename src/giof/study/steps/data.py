"""The steps from a data set's files to its readings on a regular time grid, and to its graph."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from giof.data.download import RemoteFile, fetch_all
from giof.data.ids import some_ids
from giof.data.options import Options
from giof.data.paths import checksum
from giof.data.readings import read_readings, refuse_huge
from giof.data.recipes import RECIPES
from giof.data.sensors import read_network
from giof.errors import GiofError
from giof.network.channels import build_geometry
from giof.network.simulate import simulate
from giof.study.steps import Details, Work


def download(work: Work) -> None:
    """Make sure that a data set's files are in place. They are no outputs, so Snakemake never deletes them."""
    files = work.settings["files"]
    absent = [file["path"] for file in files if not file["url"] and not Path(file["path"]).is_file()]
    if absent:
        raise GiofError(f"there is no file {', '.join(absent)}; paths are relative to {Path.cwd()}")
    fetch_all([RemoteFile(file["url"], file["published"], Path(file["path"])) for file in files if file["url"]])
    for stamp in work.outputs.values():
        stamp.touch()
    print(f"{len(files)} files in place")


def prepare(work: Work) -> Details:
    """Read or simulate a data set. Only ids, times and values are kept, so the same data give the same files."""
    options = work.settings["options"]
    readings, locations, distances = _tables(options, work.sources)
    _check_sources(work)
    readings = readings[_chosen(options.get("sensors"), readings.columns, locations.index)]
    readings = _in_period(readings, options.get("period"))
    refuse_huge(readings.to_numpy())
    time = pd.DatetimeIndex(readings.index.to_numpy("datetime64[ns]"), name="timestamp")
    readings = pd.DataFrame(readings.to_numpy(np.float32), time, list(readings.columns))
    locations = locations.sort_index()
    distances = distances.sort_values(["from", "to"])

    digest = _digest(readings, locations, distances)
    pin = work.settings["pin"]
    if pin and pin != digest:
        raise GiofError(
            f"these files and options now give the data {digest}, but the config pins {pin}; a reader has changed. "
            "If the new data are right, put their digest into the source's `pin`, which repeats every run on them"
        )
    readings.to_parquet(work.outputs["readings.parquet"])
    locations.to_parquet(work.outputs["locations.parquet"])
    distances.to_parquet(work.outputs["distances.parquet"], index=False)
    missing = readings.isna().to_numpy().mean()
    print(f'pin: {{ given: "{work.settings["given"]}", prepared: "{digest}" }}')
    print(f"{len(readings):,} steps of {readings.shape[1]} sensors, {missing:.1%} missing")
    return {"digest": digest}


def geometry(work: Work) -> None:
    """Build a data set's edges and their channels."""
    ids = pq.read_schema(work.input("readings.parquet")).empty_table().to_pandas().columns
    locations = pd.read_parquet(work.input("locations.parquet"))
    distances = pd.read_parquet(work.input("distances.parquet"))
    built = build_geometry(ids, locations, None if distances.empty else distances)
    built.sensors.to_parquet(work.outputs["sensors.parquet"])
    built.edges.to_parquet(work.outputs["edges.parquet"], index=False)
    roads = 0 if distances.empty else np.count_nonzero(built.channels[:, :3])
    rank = np.linalg.matrix_rank(built.channels)
    print(f"{len(built.edges):,} edges from {roads:,} road edges, channels of rank {rank}")


def _tables(options: Mapping[str, Any], files: Mapping[str, str]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Give the readings, the locations and the road distances, which may be empty."""
    for_readers = {field.name: options[field.name] for field in fields(Options) if field.name in options}
    paths = [Path(path) for role, path in files.items() if role.startswith("readings")]
    no_roads = pd.DataFrame(columns=["from", "to", "cost"])
    if "simulate" in options:
        network = simulate(**options["simulate"])
        return read_readings(network.readings, step=options.get("step")), network.locations, network.distances
    if "recipe" in options:
        readings, locations = RECIPES[options["recipe"]](paths)
        return read_readings(readings, step=options.get("step")), locations, no_roads
    readings = read_readings(paths, **for_readers)
    locations, distances = read_network(
        files["locations"], files.get("distances"), readings.columns, Options(**for_readers)
    )
    return readings, locations, no_roads if distances is None else distances


def _check_sources(work: Work) -> None:
    for role, path in work.sources.items():
        expected = work.settings["checksums"][role] or "sha256:"
        if checksum(path, expected.partition(":")[0]) != expected:
            raise GiofError(f"{path} has changed since the workflow started; run it again")


def _chosen(listed: list[str] | None, read: pd.Index, located: pd.Index) -> list[str]:
    """Give the ids to keep. They are sorted, so that no result depends on the order in a file."""
    # The regional masks order all sensors by their distance from each one, which takes quadratic memory.
    most_sensors = 5000
    ids = sorted(read if listed is None else listed)
    if unread := [sensor for sensor in ids if sensor not in read]:
        raise GiofError(f"{len(unread)} sensor(s) are not in the readings: {some_ids(unread)}")
    if unlocated := [sensor for sensor in ids if sensor not in located]:
        raise GiofError(f"{len(unlocated)} sensor(s) have no location: {some_ids(unlocated)}")
    if not 2 <= len(ids) <= most_sensors:
        raise GiofError(f"a study takes 2 to {most_sensors:,} sensors, not {len(ids):,}; choose some with `sensors`")
    return ids


def _in_period(readings: pd.DataFrame, period: list[str] | None) -> pd.DataFrame:
    """Keep the rows from the first time of `period` through its second."""
    if not period:
        return readings
    first, last = period
    try:
        readings = readings.loc[first:last]
    except (TypeError, ValueError):
        raise GiofError(f"`period`: {first} and {last} are not both times that exist") from None
    if len(readings) < 2:
        raise GiofError(f"`period`: there are no readings from {first} to {last}")
    return readings


def _digest(readings: pd.DataFrame, locations: pd.DataFrame, distances: pd.DataFrame) -> str:
    """Digest the prepared ids, times, values, locations and distances, whichever library would store them."""
    texts = [readings.columns, locations.index, locations.columns, distances["from"], distances["to"]]
    digest = hashlib.sha256(json.dumps([list(text) for text in texts]).encode())
    digest.update(readings.index.to_numpy().astype("<i8").tobytes())
    for table, kind in ((readings, "<f4"), (locations, "<f8"), (distances["cost"], "<f8")):
        numbers = np.nan_to_num(table.to_numpy(kind), nan=np.inf)  # NaN has many patterns of bits.
        digest.update(numbers.tobytes(order="C"))
    return f"sha256:{digest.hexdigest()}"
