"""Builds a geometry from the sensors' locations and, if there are any, the road distances.

A channel is one way in which a sensor can be related to those that it takes from. With road distances:

    0 to 2   the sensors downstream, in three bands of road weight, the strongest first
    3 to 5   the sensors upstream, in the same bands
    6        the nearest sensors by straight line
    7        the nearest sensor that no road edge links

Without them, each sensor takes from its nearest twice:

    0 to 3   in four bands, the closest first
    4 to 7   by compass sector: east, north, west and south

Here, "links" are a table with one row for each `source`, `target` and `channel`, which has its `weight`. Links
along a road also have its length, as `road`.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.spatial import KDTree

from giof.errors import GiofError
from giof.network.geometry import CHANNELS, Geometry, offsets

#: The published graph drops the roads with a lower weight than this.
MIN_ROAD_WEIGHT = 0.1
#: The lowest weight in each band of roads.
ROAD_BANDS = (MIN_ROAD_WEIGHT, 0.3, 0.7)
FIRST_UPSTREAM_CHANNEL = 3
NEAREST_CHANNEL = 6
UNLINKED_CHANNEL = 7
#: How many sensors each one takes from in `NEAREST_CHANNEL`.
NEAREST = 4

#: How many sensors each one takes from in a network without road distances.
NEAREST_WITHOUT_ROADS = 12
DISTANCE_BANDS = 4
COMPASS_SECTORS = 4

_EARTH_RADIUS_KM = 6371.0


def build_geometry(ids: pd.Index, locations: pd.DataFrame, distances: pd.DataFrame | None) -> Geometry:
    """Builds the geometry of the sensors `ids`, in that order.

    `locations` and `distances` may cover more sensors. An excerpt then keeps the road weights of the whole network.
    """
    sensors = projected(locations.loc[ids])
    positions = sensors.to_numpy()
    if distances is None:
        links = _straight_links(positions)
    else:
        roads = road_edges(locations.index, distances)
        roads = _between(roads, ids)
        links = _road_links(positions, roads, ids)
    return Geometry(sensors, _edge_table(links))


def road_edges(located: pd.Index, distances: pd.DataFrame) -> pd.DataFrame:
    """Picks the rows of `distances` that are edges in the published road graph of DCRNN, and adds their `weight`.

    The weight is `exp(-(cost / s)^2)`, where `s` is the standard deviation of the costs between `located` sensors.
    So `located` should be every sensor with a location, also those outside an excerpt.
    """
    pairs = _between(distances, located)
    length_scale = pairs["cost"].std(ddof=0)
    if not length_scale > 0:
        raise GiofError("the distances need at least two different costs between located sensors; check their ids")
    relative_cost = pairs["cost"] / length_scale
    pairs = pairs.assign(weight=np.exp(-(relative_cost**2)))
    is_strong = pairs["weight"] >= MIN_ROAD_WEIGHT
    is_loop = pairs["from"] == pairs["to"]
    return pairs[is_strong & ~is_loop]


def projected(locations: pd.DataFrame) -> pd.DataFrame:
    """Puts the sensors on a flat map, with the columns `x` and `y`. Locations that have those stay as they are.

    Latitudes and longitudes become km from the first sensor, on an equirectangular map. That is accurate over a
    region, also across the date line, but not over a continent.
    """
    if "x" in locations:
        return locations[["x", "y"]]
    latitude = np.radians(locations["latitude"])
    longitude = np.radians(locations["longitude"])
    north = latitude - latitude.iloc[0]
    east = longitude - longitude.iloc[0]
    east = (east + np.pi) % (2 * np.pi) - np.pi  # The short way round the globe.
    on_unit_sphere = pd.DataFrame({"x": east * np.cos(latitude.mean()), "y": north})
    return on_unit_sphere * _EARTH_RADIUS_KM


def _between(distances: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """Keeps the rows that have both their ends among `ids`."""
    return distances[distances["from"].isin(ids) & distances["to"].isin(ids)]


def _road_links(positions: NDArray[np.float64], roads: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """Makes the links of a network with road distances."""
    behind = ids.get_indexer(roads["from"])
    ahead = ids.get_indexer(roads["to"])
    weight = roads["weight"].to_numpy()
    length = roads["cost"].to_numpy()
    band = len(ROAD_BANDS) - np.digitize(weight, ROAD_BANDS)  # 0 is the strongest.

    downstream = pd.DataFrame({"source": ahead, "target": behind, "channel": band, "weight": weight, "road": length})
    upstream = downstream.assign(source=behind, target=ahead, channel=FIRST_UPSTREAM_CHANNEL + band)
    along_roads = pd.concat([downstream, upstream])
    nearest, nearest_unlinked = _links_beside_roads(positions, along_roads)
    return pd.concat([along_roads, nearest, nearest_unlinked])


def _links_beside_roads(positions: NDArray[np.float64], along_roads: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Links each sensor to its nearest by straight line, and to the nearest one that no road edge links it to."""
    size = len(positions)
    linked_pairs = np.unique(_pair_numbers(along_roads, size))
    linked_targets = linked_pairs % size
    most_linked = np.bincount(linked_targets, minlength=1).max()

    # With one candidate more than any sensor has road edges, each has an unlinked one among them.
    candidates = _nearest(positions, max(NEAREST, most_linked + 1))
    is_linked = np.isin(_pair_numbers(candidates, size), linked_pairs)
    nearest = candidates.groupby("target").head(NEAREST)
    nearest_unlinked = candidates[~is_linked].groupby("target").head(1)
    return (
        nearest.assign(channel=NEAREST_CHANNEL, weight=1.0),
        nearest_unlinked.assign(channel=UNLINKED_CHANNEL, weight=1.0),
    )


def _pair_numbers(pairs: pd.DataFrame, size: int) -> pd.Series:
    """Gives each pair of `source` and `target` one number, by which it can be looked up."""
    return pairs["source"] * size + pairs["target"]


def _straight_links(positions: NDArray[np.float64]) -> pd.DataFrame:
    """Makes the links of a network without road distances."""
    nearest = _nearest(positions, NEAREST_WITHOUT_ROADS)
    rank = nearest.groupby("target").cumcount()
    band = rank * DISTANCE_BANDS // NEAREST_WITHOUT_ROADS
    by_band = nearest.assign(channel=band, weight=1.0)

    offset, length = offsets(positions, nearest["source"].to_numpy(), nearest["target"].to_numpy())
    angle = np.arctan2(offset[:, 1], offset[:, 0])
    sector_width = 2 * np.pi / COMPASS_SECTORS
    sector = np.round(angle / sector_width).astype(int) % COMPASS_SECTORS
    # These weights fall with distance. If they were 1 too, the bands and the sectors would add up to the same channel.
    mean_length = length.mean() if length.any() else 1
    weight = 1 / (1 + length / mean_length)
    by_sector = nearest.assign(channel=DISTANCE_BANDS + sector, weight=weight)
    return pd.concat([by_band, by_sector])


def _nearest(positions: NDArray[np.float64], count: int) -> pd.DataFrame:
    """Lists the `count` nearest other sensors of each `target`, as its `source`, the nearest first."""
    # The search finds the sensor itself too, and not always first, since others may be in the same place.
    searched = min(count + 1, len(positions))
    _, sources = KDTree(positions).query(positions, k=range(1, searched + 1))
    targets = np.repeat(np.arange(len(positions)), searched)
    pairs = pd.DataFrame({"source": sources.ravel(), "target": targets})
    others = pairs[pairs["source"] != pairs["target"]]
    return others.groupby("target").head(count)


def _edge_table(links: pd.DataFrame) -> pd.DataFrame:
    """Gathers the links into `Geometry.edges`: one row for each pair of sensors, and one column for each channel."""
    links = links.reindex(columns=["source", "target", "channel", "weight", "road"])
    edges = links.pivot(index=["source", "target"], columns="channel", values="weight")
    edges = edges.reindex(columns=range(len(CHANNELS))).fillna(0.0)
    edges = edges.set_axis(CHANNELS, axis=1)
    shortest_road = links.groupby(["source", "target"])["road"].min()
    return edges.assign(road=shortest_road).reset_index()
