"""How far apart the sensors are along the road edges, whichever way the traffic runs."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from giof.network.geometry import Geometry

#: The number of hops from a sensor that no road connects to one that reports.
UNREACHABLE = -1


def closeness_ranks(geometry: Geometry, stride: int = 1) -> NDArray[np.int32]:
    """Ranks all sensors by how close they are to a centre, which is how a regional outage spreads.

    The order is by the shortest path along roads, and then by straight line for those that no road reaches. Every
    `stride`-th sensor is a centre: `[c, j]` is the rank of sensor `j` from sensor `c * stride`, which has rank 0.
    """
    centres = np.arange(0, geometry.size, stride)
    by_road = csgraph.dijkstra(_road_graph(geometry), directed=False, indices=centres)
    by_road[np.arange(len(centres)), centres] = -1  # Each centre comes first, whatever else is in the same place.
    x, y = geometry.positions.T
    by_line = np.hypot(x - x[centres, None], y - y[centres, None])
    closest_first = np.lexsort((by_line, by_road))
    return closest_first.argsort(axis=1).astype(np.int32)


def hops_to_reporting(geometry: Geometry, reporting: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Counts the road edges from each sensor to the nearest one that reports, or gives `UNREACHABLE`.

    `reporting` and the result are `(W, n)`, with one row for each window. All rows are searched at once, breadth first.
    """
    adjacency = (_road_graph(geometry) > 0).astype(np.float32)
    hops = np.where(reporting, 0, UNREACHABLE)
    frontier = reporting
    distance = 0
    while frontier.any():
        distance += 1
        beside_frontier = frontier.astype(np.float32) @ adjacency > 0
        frontier = beside_frontier & (hops == UNREACHABLE)
        hops[frontier] = distance
    return hops


def _road_graph(geometry: Geometry) -> csr_array:
    """Returns the lengths of the road edges as a matrix. It is symmetric, as each runs both downstream and upstream."""
    roads = geometry.edges.dropna(subset="road")
    lengths = np.maximum(roads["road"].to_numpy(), np.finfo(float).tiny)  # A length of 0 is still an edge.
    ends = (roads["source"], roads["target"])
    return csr_array((lengths, ends), shape=(geometry.size, geometry.size))
