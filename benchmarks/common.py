"""The PEMS-BAY graph, and a timer that lets the contestants take turns."""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import torch

from giof.data.geometry import Geometry, build_geometry
from giof.data.sensors import read_distances, read_locations
from giof.experiment.hardware import device_name

FILES = "graph_sensor_locations_bay.csv", "distances_bay_2017.csv"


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
    print(f"{device_name(torch.device('cpu'))}, one thread, torch {torch.__version__}\n")
    locations = read_locations(folder / FILES[0])
    return build_geometry(locations.index, locations, read_distances(folder / FILES[1]))


def milliseconds(calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """The median time of each call. In each round a call is warmed up once, then repeated for 0.2 s."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            end = time.perf_counter() + 0.2
            while (started := time.perf_counter()) < end:
                call()
                times[name].append(1e3 * (time.perf_counter() - started))
    return {name: statistics.median(own) for name, own in times.items()}
