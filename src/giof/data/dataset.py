"""A prepared data set: its readings and its geometry, as the Parquet files of one folder."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from giof.data.geometry import Geometry


@dataclass(frozen=True)
class Dataset:
    """`readings` is on a regular time grid, NaN where missing, with its columns in the order of the geometry."""

    name: str
    readings: pd.DataFrame
    geometry: Geometry

    @classmethod
    def load(cls, name: str, readings: Path, sensors: Path, edges: Path) -> "Dataset":
        return cls(name, pd.read_parquet(readings), Geometry(pd.read_parquet(sensors), pd.read_parquet(edges)))
