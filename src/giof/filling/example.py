"""`giof example`: simulated files for trying `giof fill`."""

import shlex
from pathlib import Path

import numpy as np

from giof.errors import GiofError
from giof.network.simulate import simulate

NAMES = "simulated-speeds.csv", "simulated-locations.csv"


def write_example(folder: Path) -> str:
    """Two weeks of 16 detectors, with failures, scattered gaps and an hour of silence. Returns what to do next."""
    network = simulate(seed=0, days=14, freeways=1, stations=8)
    readings = network.readings.mask(np.random.default_rng(0).random(network.readings.shape) < 0.02)
    readings = readings.drop(readings.loc["2024-01-09 07:30":"2024-01-09 08:25"].index)
    paths = [folder / name for name in NAMES]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, table in zip(paths, (readings, network.locations), strict=True):
            table.to_csv(path, mode="x")
    except OSError as error:
        raise GiofError(f"{error.filename}: {error.strerror}; name a new folder") from None
    command = shlex.join(["giof", "fill", str(paths[0]), "--sensors", str(paths[1]), "-o", str(folder / "filled.csv")])
    return f"Wrote simulated freeway speeds and their locations. Now run:\n{command}"
