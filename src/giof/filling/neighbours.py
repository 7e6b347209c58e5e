"""A sensor with next to no readings has nothing to learn from, so it gets a mean of the sensors around it."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from giof.filling.gaps import LENGTHS, Gaps
from giof.network.channels import NEAREST, projected, road_edges

#: A sensor has too few readings with less than this share of the median sensor's, and under this many.
FEW_SHARE, FEW_READINGS = 0.05, 200


def have_history(values: np.ndarray) -> np.ndarray:
    counts = (~np.isnan(values)).sum(axis=1)
    return counts >= min(FEW_READINGS, FEW_SHARE * np.median(counts[counts > 0]))


def neighbour_weights(
    ids: pd.Index, known: np.ndarray, locations: pd.DataFrame, distances: pd.DataFrame | None
) -> csr_array:
    """`(others, known)`: along the roads where one leads to a known sensor, else by inverse straight distance."""
    positions, shape = projected(locations.loc[ids]).to_numpy(), ((~known).sum(), known.sum())
    lengths, near = KDTree(positions[known]).query(positions[~known], range(1, min(NEAREST, shape[1]) + 1))
    weights = 1 / (lengths + 1e-3 * lengths[:, -1:] + 1e-12)
    links = pd.DataFrame({"row": np.indices(near.shape)[0].ravel(), "column": near.ravel(), "weight": weights.ravel()})
    if distances is not None:
        roads = road_edges(locations.index, distances)
        ends = [np.r_[roads[a], roads[b]] for a, b in (("from", "to"), ("to", "from"))]
        along = {"row": ids[~known].get_indexer(ends[0]), "column": ids[known].get_indexer(ends[1])}
        roads = pd.DataFrame(along | {"weight": np.tile(roads["weight"], 2)}).query("row >= 0 and column >= 0")
        links = pd.concat([roads, links[~links["row"].isin(roads["row"])]])
    shares = links["weight"] / links.groupby("row")["weight"].transform("sum")
    return csr_array((shares.to_numpy(), (links["row"].to_numpy(), links["column"].to_numpy())), shape)


def from_neighbours(weights: csr_array, complete: np.ndarray, readings: np.ndarray, gaps: Gaps) -> np.ndarray:
    """For the `gaps` in `readings`. Those that exist shift the estimate: by their median, or across a shorter gap."""
    estimate = weights @ complete
    for sensor in np.flatnonzero(~np.isnan(readings).all(axis=1)):
        times = np.flatnonzero(~np.isnan(readings[sensor]))
        shifts = readings[sensor, times] - estimate[sensor, times]
        cells = gaps[slice(*np.searchsorted(gaps.sensor, [sensor, sensor + 1]))]
        across = np.interp(cells.time, times, shifts)
        estimate[sensor, cells.time] += np.where(cells.length <= LENGTHS[-1], across, np.median(shifts))
    return estimate[gaps.sensor, gaps.time]
