"""Joins the files of many runs into tidy frames."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

#: The version of the tidy frames' columns, kept in each file's pandas attributes.
FORMAT = 1


def gather(runs: Sequence[Mapping[str, Any]], files: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    """The frames `scores`, `days`, `hops` and `runs`. Each of `runs` has its labels, and the `key` of its files."""
    parts: dict[str, list[pd.DataFrame]] = {"scores": [], "days": [], "hops": [], "runs": []}
    for run in runs:
        key, labels = run["key"], {name: value for name, value in run.items() if name != "key"}
        for name, found in parts.items():
            frame = _summary(files, key) if name == "runs" else pq.read_table(files[f"{key}/{name}"]).to_pandas()
            if len(frame):
                found.append(pd.DataFrame({**labels, **frame}))
    frames = {name: pd.concat(found, ignore_index=True) if found else pd.DataFrame() for name, found in parts.items()}
    for frame in frames.values():
        frame.attrs = {"format": FORMAT}
    return frames


def _summary(files: Mapping[str, Path], key: str) -> pd.DataFrame:
    details = json.loads(files[f"{key}/train"].read_bytes())["details"]
    row = {
        "parameters": details["parameters"],
        "validation_mae": details["validation_mae"],
        "best_update": min(details["curve"], key=lambda point: point["validation_mae"])["update"],
        "train_seconds": details["seconds"],
        "device": details["device"],
    }
    return pd.DataFrame([row])
