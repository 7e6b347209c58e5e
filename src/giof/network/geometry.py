"""The graph that every method gets: its sensors, its edges, and the eight channels of each edge."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

#: The columns of `Geometry.edges` that hold the weights. `channels.py` says what each one means.
CHANNELS = [f"channel_{number}" for number in range(8)]


@dataclass(frozen=True)
class Geometry:
    """A sensor network as a directed graph, in which each edge has a weight in each channel.

    Attributes:
        sensors: one row for each sensor, with the ids as its index. `x` runs east and `y` north, in km or in the
            user's own unit.
        edges: one row for each linked pair, sorted. `source` and `target` are positions in `sensors`, and the target
            takes from the source. The `CHANNELS` hold the weights. `road` is the length of the road edge between
            the two, or NaN if there is none.
    """

    sensors: pd.DataFrame
    edges: pd.DataFrame

    @property
    def size(self) -> int:
        """The number of sensors, `n`."""
        return len(self.sensors)

    @property
    def positions(self) -> NDArray[np.float64]:
        """The place of each sensor on the map, as `(n, 2)`."""
        return self.sensors[["x", "y"]].to_numpy()

    @property
    def edge_index(self) -> NDArray[np.int64]:
        """The source and then the target of each edge, as `(2, E)`, which is PyG's layout."""
        ends = self.edges[["source", "target"]].to_numpy(np.int64)
        return np.array(ends.T, order="C")

    @property
    def channels(self) -> NDArray[np.float64]:
        """A copy of each edge's weights, as `(E, 8)`."""
        return self.edges[CHANNELS].to_numpy(copy=True)

    @property
    def features(self) -> NDArray[np.float64]:
        """What a method with edge features knows about each edge, as `(E, 11)`.

        The columns are the channels, the straight-line length over its mean, and the unit vector from the target
        to the source. That vector is 0 for two sensors in the same place.
        """
        source, target = self.edge_index
        offset, length = offsets(self.positions, source, target)
        direction = offset / np.where(length > 0, length, 1)[:, None]
        mean_length = length.mean() or 1
        return np.column_stack([self.channels, length / mean_length, direction])


def offsets(
    positions: NDArray[np.float64], source: NDArray[np.int64], target: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Returns the straight line from each target to its source, as `(E, 2)`, and the length of that line."""
    offset = positions[source] - positions[target]
    length = np.hypot(offset[:, 0], offset[:, 1])
    return offset, length
