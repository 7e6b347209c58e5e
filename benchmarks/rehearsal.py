"""Times the `paper` study at full size: simulated readings on the real graphs, downloaded from this machine.

The protocol is unchanged, unless an option shortens it. The scores are no result, and stay in a temporary folder.
"""

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import row, table
from scipy.signal import lfilter
from scipy.special import expit

from giof import OperatorFamily
from giof.data.sensors import read_distances, read_locations
from giof.network.channels import build_geometry

#: Each data set's first and last time, its share of zeros, and its files. The last two are patterns.
SOURCES = {
    "pems-bay": ("2017-01-01", "2017-06-30 23:55", 0.0, "graph_sensor_locations_bay.csv", "distances_bay_2017.csv"),
    "metr-la": ("2012-03-01", "2012-06-27 23:55", 0.081, "graph_sensor_locations.csv", "distances[-_][2l]*.csv"),
}


def simulated(times: pd.DatetimeIndex, zeros: float, locations: Path, distances: Path) -> pd.DataFrame:
    """Rush hours and congestion that spreads along the roads, so that the models learn scales as on real data."""
    rng, located = np.random.default_rng(0), read_locations(locations)
    geometry = build_geometry(located.index, located, read_distances(distances))
    family = OperatorFamily(geometry.edge_index, geometry.channels, geometry.size)

    def field(noise: np.ndarray) -> np.ndarray:
        smooth = family.propagate(torch.tensor(noise, dtype=torch.float32), [1, 0.3, 0, 1, 0.3, 0, 0.2, 0], 1.0).numpy()
        return smooth / smooth.std()

    hour = (times.hour + times.minute / 60).to_numpy()
    rush = np.exp(-(((hour - [[8], [17.5]]) / 1.5) ** 2)) * (times.day_of_week < 5)
    load = (3 + 2 * field(rng.normal(size=(geometry.size, 2)))) @ rush
    load += 1.5 * field(lfilter([1], [1, -0.97], rng.normal(size=load.shape)))
    speeds = (66 * (1 - 0.7 * expit(load - 4.5)) + rng.normal(size=load.shape)).round(1)
    speeds[(rng.random((geometry.size, len(times) // 48 + 1)) < zeros).repeat(48, axis=1)[:, : len(times)]] = 0
    return pd.DataFrame(speeds.T, times, located.index.rename(None))


def publish(graphs: Path, folder: Path, address: str) -> dict[str, object]:
    """Writes the files in their published form, and returns the config that points at them."""
    sources = {}
    for name, (first, last, zeros, *patterns) in SOURCES.items():
        found = [next(graphs.rglob(pattern), None) or sys.exit(f"{graphs} has no {pattern}") for pattern in patterns]
        files = [folder / f"{name.upper()}.csv", *(Path(shutil.copyfile(file, folder / file.name)) for file in found)]
        times = pd.date_range(first, last, freq="5min")
        times = times[times.floor("h") != "2017-03-12 02:00"]  # The clocks went forward.
        simulated(times, zeros, *files[1:]).to_csv(files[0])
        sources[name] = {"kind": "simulated"} | {
            role: {"url": f"{address}/{file.name}", "checksum": f"md5:{hashlib.md5(file.read_bytes()).hexdigest()}"}
            for role, file in zip(("readings", "locations", "distances"), files, strict=True)
        }
    return {"study": "rehearsal", "sources": sources}


def report(folder: Path, minutes: float, cores: int) -> None:
    paths = list((folder / "results").rglob("*.json"))
    jobs = pd.DataFrame(json.loads(path.read_bytes()) for path in paths)
    jobs["stage"] = jobs["rule"].where(jobs["rule"].isin(["prepare", "train", "evaluate", "cost", "theory"]), "reports")
    jobs.loc[["lookup" in path.parts for path in paths], "stage"] = "lookup"
    table("Stage", "Jobs", "Minutes of one core", "Largest job (MiB)")
    for stage, own in jobs.groupby("stage"):
        row(stage, len(own), f"{own['seconds'].sum() / 60:.1f}", f"{own['peak_bytes'].max() / 2**20:.0f}")
    row("downloads, start-up, and a core that waits", "", f"{cores * minutes - jobs['seconds'].sum() / 60:.1f}", "")
    print(f"\n{minutes:.1f} minutes on {cores} cores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", type=Path, help="a folder with the four graph files, at any depth")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--seeds", type=int, default=3, help="how many seeds to train")
    parser.add_argument("--methods", nargs="+", help="the rows of Table 1, in place of the study's own")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="giof-rehearsal-"))
    (served := folder / "served").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = publish(arguments.graphs, served, f"http://127.0.0.1:{server.server_port}")
        config["seeds"] = list(range(arguments.seeds))
        if arguments.methods:
            config["methods"] = arguments.methods
        (folder / "config.json").write_text(json.dumps(config))
        print(f"Working in {folder}", flush=True)
        snakefile, started = Path(__file__).resolve().parents[1] / "Snakefile", time.perf_counter()
        command = ["--snakefile", snakefile, "--cores", str(arguments.cores), "--configfile", "config.json"]
        command += ["--quiet", "rules", "host"]
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        subprocess.run([sys.executable, "-m", "snakemake", *command], cwd=folder, env=environment, check=True)
        report(folder, (time.perf_counter() - started) / 60, arguments.cores)
        server.shutdown()


if __name__ == "__main__":
    main()
