"""The graph that every method gets: its edges, their eight channels, and their features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CHANNELS = [f"channel_{number}" for number in range(8)]


@dataclass(frozen=True)
class Geometry:
    """`sensors` has the ids as its index, and `x` (east) and `y` (north), in km or in the user's own unit.

    `edges` has one row for each distinct pair, sorted: `source` and `target` are positions in `sensors`, the
    target takes from the source, and `road` is the length of the road edge between them, if there is one.
    """

    sensors: pd.DataFrame
    edges: pd.DataFrame

    @property
    def size(self) -> int:
        return len(self.sensors)

    @property
    def positions(self) -> NDArray[np.float64]:
        return self.sensors[["x", "y"]].to_numpy()

    @property
    def edge_index(self) -> NDArray[np.int64]:
        return np.array(self.edges[["source", "target"]].to_numpy(np.int64).T, order="C")

    @property
    def channels(self) -> NDArray[np.float64]:
        return self.edges[CHANNELS].to_numpy(copy=True)

    @property
    def features(self) -> NDArray[np.float64]:
        """`(E, 11)`: the channels, the straight-line length over its mean, and the direction to the source."""
        offset, length = offsets(self.positions, *self.edge_index)
        direction = offset / np.where(length > 0, length, 1)[:, None]
        return np.column_stack([self.channels, length / (length.mean() or 1), direction])


def offsets(
    positions: NDArray[np.float64], source: NDArray[np.int64], target: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    offset = positions[source] - positions[target]
    return offset, np.hypot(offset[:, 0], offset[:, 1])
