"""Times the layers and the readers on a small input, a usual one, and ten times that."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import milliseconds, pems_bay, row, scattered, table

import giof
from giof.data.readings import read_readings
from giof.network.geometry import Geometry

LAYERS = giof.PropagationLayer, giof.BalancedTransportLayer, giof.ResidualAdapter
SHAPES = (2016, 30), (52_116, 325), (52_116, 3250)


def update(layer: torch.nn.Module, x: torch.Tensor) -> None:
    layer(x).sum().backward()


def layers(geometry: Geometry) -> None:
    build = partial(giof.OperatorFamily, geometry.edge_index, geometry.channels)
    x = torch.randn(16, geometry.size, 64, requires_grad=True)
    ms = milliseconds({"family": build} | {kind.__name__: partial(update, kind(build(), 64), x) for kind in LAYERS})
    row(f"{geometry.size:,}", *(f"{time:.1f}" for time in ms.values()))


def readers(folder: Path, steps: int, sensors: int) -> None:
    day = pd.DataFrame(np.random.default_rng(0).uniform(5, 70, (288, sensors)).round(1)).rename(columns=str)
    time, lines = pd.date_range("2017-01-01", periods=steps, freq="5min"), day.to_csv(index=False).splitlines(True)
    with (folder / "r.csv").open("w") as file:
        file.write(f",{lines[0]}")
        file.writelines(f"{stamp},{lines[1 + step % 288]}" for step, stamp in enumerate(time))
    day.iloc[np.arange(steps) % 288].set_axis(time).to_parquet(folder / "r.parquet")
    calls = {kind: partial(read_readings, folder / f"r.{kind}") for kind in ("csv", "parquet")}
    ms = milliseconds(calls | {"pandas": partial(pd.read_csv, folder / "r.csv", index_col=0, parse_dates=True)})
    row(f"{steps:,} x {sensors:,}", *(f"{time / 1e3:.2f}" for time in ms.values()))


def main() -> None:
    usual = pems_bay(__doc__)
    table("Nodes", "Building the family (ms)", *(f"`{kind.__name__}` (ms)" for kind in LAYERS))
    for geometry in (scattered(30), usual, scattered(3250)):
        layers(geometry)
    table("Steps x sensors", "CSV (s)", "Parquet (s)", "`pandas.read_csv`, with no checks (s)")
    with tempfile.TemporaryDirectory() as folder:
        for shape in SHAPES:
            readers(Path(folder), *shape)


if __name__ == "__main__":
    main()
