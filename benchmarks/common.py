"""The graphs, and a timer that lets the contestants take turns."""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from giof.data.sensors import read_distances, read_locations
from giof.experiment.device import device_name
from giof.network.channels import build_geometry
from giof.network.geometry import Geometry

FILES = "graph_sensor_locations_bay.csv", "distances_bay_2017.csv"
#: The readings, locations and distances, in a folder of ready-cut excerpts.
EXCERPTS = {
    "BAY-94": [f"pems-bay/{name}" for name in ("speeds-5min-94.parquet", *FILES)],
    "LA-29": [
        f"metr-la/{name}" for name in ("speeds-5min-29.parquet", "graph_sensor_locations.csv", "distances-207.csv")
    ],
}
_ENOUGH_MS = 1000


def pems_bay(description: str | None) -> Geometry:
    """Reads the command line, and sets torch to one thread."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "graphs", nargs="?", type=Path, default="data/graphs", help=f"a folder with {' and '.join(FILES)}"
    )
    folder = parser.parse_args().graphs
    if not all((folder / name).is_file() for name in FILES):
        parser.error(f"put {' and '.join(FILES)} in {folder}; configs/paper.yaml has their addresses")
    torch.set_num_threads(1)
    print(f"{device_name(torch.device('cpu'))}, one thread, torch {torch.__version__}")
    locations = read_locations(folder / FILES[0])
    return build_geometry(locations.index, locations, read_distances(folder / FILES[1]))


def scattered(nodes: int) -> Geometry:
    """Sensors at random places and in random order, each with its 12 nearest in eight channels."""
    places = np.random.default_rng(0).random((nodes, 2))
    locations = pd.DataFrame(places, columns=["latitude", "longitude"])
    return build_geometry(locations.index, locations, None)


def milliseconds(calls: Mapping[str, Callable[[], object]], rounds: int = 3) -> dict[str, float]:
    """The median time of each call. In each round it is repeated for 0.1 s, after a warm-up unless it is slow."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            if sum(times[name]) > _ENOUGH_MS:
                continue
            first, end = _timed(call), time.perf_counter() + 0.1
            times[name].append(first if first > _ENOUGH_MS / rounds else _timed(call))
            while time.perf_counter() < end:
                times[name].append(_timed(call))
    return {name: statistics.median(own) for name, own in times.items()}


def _timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - started)


def table(*headers: str) -> None:
    """Starts a Markdown table."""
    print(f"\n| {' | '.join(headers)} |\n|---|{'---:|' * (len(headers) - 1)}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
