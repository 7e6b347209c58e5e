"""Times the command `giof fill`, from CSV to CSV, on real excerpts and on simulated networks of three sizes."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import EXCERPTS, row, table

from giof.filling.example import NAMES, write_example

GIOF = str(Path(sys.executable).with_name("giof"))


def timed(label: str, folder: Path, *arguments: str | Path) -> None:
    command, started = [GIOF, "fill", "-q", "-o", folder / "filled.csv", *arguments], time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(GIOF, command, os.environ), 0)
    assert status == 0, label
    row(label, f"{time.perf_counter() - started:.0f}", f"{usage.ru_maxrss / 1024:,.0f}")


def write_network(folder: Path, sensors: int) -> None:
    """Copies of the example's 16 sensors, each with its own place and noise."""
    rng, copies = np.random.default_rng(0), np.arange(sensors) % 16
    readings, places = (pd.read_csv(folder / name, index_col=0) for name in NAMES)
    readings = readings.iloc[:, copies].set_axis(range(sensors), axis=1)
    (readings + rng.normal(size=readings.shape)).round(1).to_csv(folder / "r.csv")
    (places.iloc[copies].reset_index(drop=True) + rng.random((sensors, 2))).to_csv(folder / "s.csv", index_label="id")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("excerpts", type=Path, help="the folder of the ready-cut excerpts")
    excerpts = parser.parse_args().excerpts
    table("Table", "Seconds", "Peak memory (MiB)")
    with tempfile.TemporaryDirectory() as name:
        write_example(folder := Path(name))
        table_file, model = folder / "r.csv", folder / "model.npz"
        pd.read_csv(folder / NAMES[0], index_col=0).iloc[:576, :5].to_csv(table_file)
        timed("simulated, 5 sensors, 2 days", folder, table_file, "--sensors", folder / NAMES[1])
        timed("`giof example`: 16 sensors, 14 days", folder, folder / NAMES[0], "--sensors", folder / NAMES[1])
        for sensors in (300, 3000):
            write_network(folder, sensors)
            timed(f"simulated, {sensors:,} sensors, 14 days", folder, table_file, "--sensors", folder / "s.csv")
        for label, files in EXCERPTS.items():
            readings, locations, distances = (excerpts / file for file in files)
            (frame := pd.read_parquet(readings)).to_csv(table_file)
            options = "--sensors", locations, "--distances", distances, "--missing", "0", "--save-model", model
            timed(f"{label} excerpt", folder, table_file, *options)
            frame[-2016:].mask(np.random.default_rng(0).random((2016, frame.shape[1])) < 0.1).to_csv(table_file)
            timed("a week of it with 10% hidden, by the saved model", folder, table_file, "--model", model)


if __name__ == "__main__":
    main()
