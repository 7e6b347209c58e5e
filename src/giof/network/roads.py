"""Distances along the road edges, in either direction."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from giof.network.geometry import Geometry


def closeness_ranks(geometry: Geometry, stride: int = 1) -> NDArray[np.int32]:
    """`[c, j]` is the place of sensor `j` in the order outward from sensor `c * stride`, which has place 0.

    The order is by the shortest path along roads, then by straight line for those that no road reaches.
    """
    centres = np.arange(0, geometry.size, stride)
    by_road = csgraph.dijkstra(_graph(geometry), directed=False, indices=centres)
    by_road[np.arange(len(centres)), centres] = -1
    x, y = geometry.positions.T
    by_line = np.hypot(x - x[centres, None], y - y[centres, None])
    return np.lexsort((by_line, by_road)).argsort(axis=1).astype(np.int32)


def hops_to_reporting(geometry: Geometry, reporting: NDArray[np.bool_]) -> NDArray[np.int64]:
    """For each row of `reporting`, `(W, n)`, the road edges from each sensor to one that reports; -1 if none."""
    links = (_graph(geometry) > 0).astype(np.float32)
    hops, reached, step = np.where(reporting, 0, -1), reporting, 0
    while reached.any():
        step += 1
        reached = (reached.astype(np.float32) @ links > 0) & (hops < 0)
        hops[reached] = step
    return hops


def _graph(geometry: Geometry) -> csr_array:
    """Symmetric, since each road edge is both a downstream and an upstream edge."""
    roads = geometry.edges.dropna(subset="road")
    lengths = np.maximum(roads["road"].to_numpy(), np.finfo(float).tiny)  # A length of 0 is still an edge.
    return csr_array((lengths, (roads["source"], roads["target"])), shape=(geometry.size,) * 2)
