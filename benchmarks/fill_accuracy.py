"""Scores `giof.fill` on days that it has never seen: it is fitted to the first 80% of a real excerpt's days."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import EXCERPTS, row, table

import giof
from giof.data.readings import read_readings

#: Outages: their least and most steps, and the chance that one starts at a step, for a sensor and for all at once.
OUTAGES = (1, 3, 0.02, 0.002), (4, 24, 0.003, 0.001), (25, 864, 0.0002, 0.0001)
RUSH_HOURS, NIGHT_HOURS = (7, 8, 16, 17), (0, 1, 2, 3)


def damaged(truth: pd.DataFrame) -> pd.DataFrame:
    rng, hidden = np.random.default_rng(0), np.zeros((len(truth), truth.shape[1] + 1), bool)
    for least, most, alone, together in OUTAGES:
        for start, sensor in np.argwhere(rng.random(hidden.shape) < [*[alone] * truth.shape[1], together]):
            hidden[start : start + rng.integers(least, most, endpoint=True), sensor] = True
    return truth.mask(hidden[:, :-1] | hidden[:, -1:])


def scored_cells(readings: Path, locations: Path, distances: Path) -> pd.DataFrame:
    truth = read_readings(readings, missing=0)
    days = truth.index.normalize().unique()
    new = truth.index >= days[round(0.8 * len(days))]
    model, shown = giof.fill(truth[~new], locations, distances, progress=False).model, damaged(truth[new])
    known = {"truth": truth[new].stack(), "interpolated": shown.interpolate(limit_direction="both").stack()}
    cells = giof.fill(shown, model=model, progress=False).cells
    return cells.join(pd.DataFrame(known), on=["timestamp", "sensor"]).dropna(subset="truth")


def report(name: str, cells: pd.DataFrame) -> None:
    table(name, "Cells", "Method", "MAE", "Interpolation", "90% covers", "Width, rush hour", "Width, night")
    for kind, own in [*cells.groupby("kind", observed=True), ("all", cells)]:
        errors = (f"{(own[column] - own['truth']).abs().mean():.2f}" for column in ("value", "interpolated"))
        covered = own["truth"].between(own["lower"] - 1e-4, own["upper"] + 1e-4)  # The excerpts are float32.
        time, width = own["timestamp"].dt, own["upper"] - own["lower"]
        widths = (width[time.hour.isin(hours) & (time.day_of_week < 5)].mean() for hours in (RUSH_HOURS, NIGHT_HOURS))
        method = "" if kind == "all" else own["method"].iloc[0]
        row(kind, f"{len(own):,}", method, *errors, f"{covered.mean():.1%}", *(f"{w:.1f}" for w in widths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("excerpts", type=Path, help="the folder of the ready-cut excerpts")
    folder = parser.parse_args().excerpts
    for name, files in EXCERPTS.items():
        report(name, scored_cells(*(folder / file for file in files)))


if __name__ == "__main__":
    main()
