"""The locations and road distances that belong to a table of readings."""

from collections.abc import Collection

import pandas as pd

from giof.data.files import Source
from giof.data.ids import respellings
from giof.data.options import Options
from giof.data.sensors import read_distances, read_locations
from giof.errors import GiofError


def read_network(
    sensors: Source, roads: Source | None, ids: Collection[str], options: Options
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """With road distances, other sensors than `ids` are kept too: they set the length scale."""
    locations = read_locations(sensors, only=ids if roads is None else None, **vars(options))
    locations = locations.rename(respellings(locations.index, ids))
    if roads is None:
        return locations, None
    distances = read_distances(roads, **vars(options))
    spellings = respellings(pd.unique(distances[["from", "to"]].to_numpy().ravel()), locations.index)
    distances = distances.replace({"from": spellings, "to": spellings})
    distances = distances[distances["from"].isin(locations.index) & distances["to"].isin(locations.index)]
    if distances.empty:
        raise GiofError(
            f"{name_of(roads, 'distances')}: no pair joins two sensors of {name_of(sensors, 'sensors')}; check the ids"
        )
    return locations, distances


def name_of(source: Source, what: str) -> str:
    return what if isinstance(source, pd.DataFrame) else str(source)
