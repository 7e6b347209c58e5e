"""Joins the files of many runs into tidy frames."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from giof.data.paths import located

#: The version of the tidy frames' columns, kept in each file's pandas attributes.
FORMAT = 1
#: The columns that name a run.
RUN = ["dataset", "share", "method", "seed"]
#: The tidy frames. Each run has a file of all but the last.
TIDY = ("scores", "days", "hops", "by_sensor", "runs")

Frames = dict[str, pd.DataFrame]


def run_frames(record_path: Path, kinds: Mapping[str, str]) -> Frames:
    """Read the scores beside a run's record, and label their rows. `kinds` says what kind each data set is."""
    record = json.loads(record_path.read_bytes())
    labels = {column: record["settings"][column] for column in RUN}
    labels["data"] = kinds[labels["dataset"]]
    frames = {name: pd.read_parquet(record_path.with_name(f"{name}.parquet")) for name in TIDY[:-1]}
    frames["days"]["window_days"] = _window_days(record, record_path.parent)
    frames["runs"] = pd.DataFrame([_summary(record["details"].get("training"))])
    return {name: pd.DataFrame({**labels, **frame}) for name, frame in frames.items()}


def joined(parts: Sequence[Frames], runs: Sequence[str]) -> Frames:
    """Stack the frames of each name, with their rows in the order of the names of the `runs`."""
    places = {run: place for place, run in enumerate(runs)}
    frames = {}
    for name in TIDY:
        filled = [part[name] for part in parts if len(part[name])]
        frame = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
        if filled:
            frame = frame.iloc[_run_names(frame).map(places).argsort(kind="stable")].reset_index(drop=True)
        frame.attrs = {"format": FORMAT}
        frames[name] = frame
    return frames


def of_runs(frame: pd.DataFrame, runs: Sequence[str]) -> pd.DataFrame:
    """Keep the rows of the runs with these names."""
    return frame[_run_names(frame).isin(runs)] if len(frame) else frame


def _run_names(frame: pd.DataFrame) -> pd.Series:
    return frame["dataset"].str.cat(frame[RUN[1:]].astype(str), sep="/")


def _window_days(record: Mapping[str, Any], folder: Path) -> int:
    """Count the days that one of a run's windows lasts. They share a mask, so the bootstrap keeps them together."""
    (readings,) = (path for path in located(record["inputs"], folder) if path.name == "readings.parquet")
    times = pd.read_parquet(readings, columns=[]).index
    duration = record["settings"]["window"] * (times[1] - times[0])
    return math.ceil(duration / pd.Timedelta(days=1))


def _summary(training: Mapping[str, Any] | None) -> dict[str, Any]:
    if training is None:  # It was trained outside giof.
        return dict.fromkeys(("parameters", "validation_mae", "best_update", "train_seconds", "device"), math.nan)
    best = min(training["curve"], key=lambda point: point["validation_mae"])
    return {
        "parameters": training["parameters"],
        "validation_mae": training["validation_mae"],
        "best_update": best["update"],
        "train_seconds": training["seconds"],
        "device": training["device"],
    }
