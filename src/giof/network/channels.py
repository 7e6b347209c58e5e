"""Builds a geometry from the sensors' locations and, if there are any, the road distances."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from giof.errors import GiofError
from giof.network.geometry import CHANNELS, Geometry, offsets

#: The published graph drops road weights under the first of these; the others divide the bands.
ROAD_BANDS = (0.1, 0.3, 0.7)
NEAREST = 4
NEAREST_WITHOUT_ROADS = 12
_EARTH_RADIUS_KM = 6371.0


def road_edges(located: pd.Index, distances: pd.DataFrame) -> pd.DataFrame:
    """The published road graph of DCRNN: the rows of `distances` with a `weight` of 0.1 or more.

    `located` is every sensor with a location, also those outside an excerpt: they set the length scale.
    """
    pairs = distances[distances["from"].isin(located) & distances["to"].isin(located)]
    spread = pairs["cost"].std(ddof=0)
    if not spread > 0:
        raise GiofError("the distances need at least two different costs between located sensors; check their ids")
    pairs = pairs.assign(weight=np.exp(-((pairs["cost"] / spread) ** 2)))
    return pairs[(pairs["weight"] >= ROAD_BANDS[0]) & (pairs["from"] != pairs["to"])]


def build_geometry(ids: pd.Index, locations: pd.DataFrame, distances: pd.DataFrame | None) -> Geometry:
    """The geometry of the sensors `ids`, in that order."""
    sensors = projected(locations.loc[ids])
    positions = sensors.to_numpy()
    if distances is None:
        links = _straight_links(positions)
    else:
        roads = road_edges(locations.index, distances)
        links = _road_links(positions, roads[roads["from"].isin(ids) & roads["to"].isin(ids)], ids)
    rows = pd.concat(links).reindex(columns=["source", "target", "channel", "weight", "road"])
    edges = rows.pivot(index=["source", "target"], columns="channel", values="weight")
    edges = edges.reindex(columns=range(len(CHANNELS))).fillna(0.0).set_axis(CHANNELS, axis=1)
    return Geometry(sensors, edges.assign(road=rows.groupby(["source", "target"])["road"].min()).reset_index())


def projected(locations: pd.DataFrame) -> pd.DataFrame:
    """`x` and `y` as they are, or an equirectangular map around the sensors, which is accurate over a region."""
    if "x" in locations:
        return locations[["x", "y"]]
    north, east = np.radians(locations["latitude"]), np.radians(locations["longitude"])
    east = (east - east.iloc[0] + np.pi) % (2 * np.pi) - np.pi
    return pd.DataFrame({"x": east * np.cos(north.mean()), "y": north - north.iloc[0]}) * _EARTH_RADIUS_KM


def _road_links(positions: NDArray[np.float64], roads: pd.DataFrame, ids: pd.Index) -> list[pd.DataFrame]:
    """Channels 0-2: downstream, strongest band first. 3-5: upstream. 6: the nearest. 7: the nearest unlinked."""
    size = len(ids)
    behind, ahead = ids.get_indexer(roads["from"]), ids.get_indexer(roads["to"])
    shared = {"weight": roads["weight"].to_numpy(), "road": roads["cost"].to_numpy()}
    band = len(ROAD_BANDS) - np.digitize(shared["weight"], ROAD_BANDS)
    linked = np.unique(np.concatenate([ahead * size + behind, behind * size + ahead]))
    near = _nearest(positions, max(NEAREST, np.bincount(linked % size, minlength=1).max() + 1))
    unlinked = near[~np.isin(near["source"] * size + near["target"], linked)]
    return [
        pd.DataFrame({"source": ahead, "target": behind, "channel": band, **shared}),
        pd.DataFrame({"source": behind, "target": ahead, "channel": band + 3, **shared}),
        near.groupby("target").head(NEAREST).assign(channel=6, weight=1.0),
        unlinked.groupby("target").head(1).assign(channel=7, weight=1.0),
    ]


def _straight_links(positions: NDArray[np.float64]) -> list[pd.DataFrame]:
    """Channels 0-3: bands of the nearest sensors, closest first. 4-7: those east, north, west and south."""
    near = _nearest(positions, NEAREST_WITHOUT_ROADS)
    offset, length = offsets(positions, near["source"].to_numpy(), near["target"].to_numpy())
    band = near.groupby("target").cumcount() * 4 // NEAREST_WITHOUT_ROADS
    sector = np.round(np.arctan2(offset[:, 1], offset[:, 0]) / (np.pi / 2)).astype(int) % 4
    # With equal weights in both halves, the bands and the sectors would add up to the same channel.
    decay = 1 / (1 + length / (length.mean() if length.any() else 1))
    return [near.assign(channel=band, weight=1.0), near.assign(channel=4 + sector, weight=decay)]


def _nearest(positions: NDArray[np.float64], count: int) -> pd.DataFrame:
    """For each target, its `count` nearest other sensors, nearest first."""
    _, sources = KDTree(positions).query(positions, k=range(1, min(count + 1, len(positions)) + 1))
    near = pd.DataFrame({"source": sources.ravel(), "target": np.indices(sources.shape)[0].ravel()})
    return near[near["source"] != near["target"]].groupby("target").head(count)
