"""Read where the sensors are, and the road distances between them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from giof.data.numbers import read_numbers
from giof.data.table import Table
from giof.data.text import extent, read_text
from giof.errors import GiofError

# Each column, in the order of a file without a header, and its accepted names, the preferred ones first.
Layout = Mapping[str, tuple[str, ...]]
LOCATION_COLUMNS: Layout = {
    "sensor": ("sensor_id", "sensor", "station_id", "detector_id", "site_id", "id", "station", "detector"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
}
DISTANCE_COLUMNS: Layout = {
    "from": ("from", "from_id", "from_sensor", "source", "src", "origin"),
    "to": ("to", "to_id", "to_sensor", "target", "dst", "destination"),
    "cost": ("cost", "distance", "dist", "length"),
}


def read_locations(path: Path, *, decimal: str | None = None) -> pd.DataFrame:
    """Read "latitude" and "longitude" in degrees, indexed by "sensor" (text ids, in the file's order)."""
    table = _read_columns(Path(path), LOCATION_COLUMNS)
    frame = _to_frame(table, LOCATION_COLUMNS, ids=1, decimal=decimal)
    for column, name, limit in [(1, "latitude", 90), (2, "longitude", 180)]:
        table.refuse(
            frame[name].abs().to_numpy() > limit,
            column,
            f"is not a {name} from -{limit} to {limit}; use degrees, and check the order of the columns",
        )
    return _without_repeats(table, frame, ["sensor"]).set_index("sensor")


def read_distances(path: Path, *, decimal: str | None = None) -> pd.DataFrame:
    """Read directed pairs: "from" and "to" as text ids, and a "cost" of 0 or more. Self-pairs are kept."""
    table = _read_columns(Path(path), DISTANCE_COLUMNS)
    frame = _to_frame(table, DISTANCE_COLUMNS, ids=2, decimal=decimal)
    table.refuse(frame["cost"].to_numpy() < 0, 2, "is a negative distance; correct it, or remove the row")
    return _without_repeats(table, frame, ["from", "to"])


def _read_columns(path: Path, layout: Layout) -> Table:
    """The file's columns that the layout asks for, in the layout's order."""
    table = read_text(path, partial(_find_header, layout))
    found = _match(layout, table.names)
    for name, column in found.items():
        if [_key(other) for other in table.names].count(_key(table.names[column])) > 1:
            raise GiofError(f"{path}: two columns are called {table.names[column]!r}; keep one for {name}")
    return replace(
        table,
        names=[table.names[column] for column in found.values()],
        columns=[table.columns[column] for column in found.values()],
    )


def _key(name: str) -> str:
    """A column's name without its letter case, its punctuation and a unit in brackets."""
    return re.sub(r"[(\[].*[)\]]|[\W_]", "", name.casefold())


def _match(layout: Layout, header: list[str]) -> dict[str, int]:
    keys = [_key(name) for name in header]
    found = {name: [keys.index(key) for key in map(_key, names) if key in keys] for name, names in layout.items()}
    return {name: columns[0] for name, columns in found.items() if columns}


def _find_header(layout: Layout, path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    best = max(range(len(head)), key=lambda row: len(_match(layout, head[row])))
    found = _match(layout, head[best])
    if len(found) == len(layout):
        return head[best], best + 1
    start = next((row for row, fields in enumerate(head) if not _is_title(fields)), 0)
    if len(found) < 2 and extent(head[start]) <= len(layout) and _has_number(head[start]):
        return list(layout), start
    absent = next(name for name in layout if name not in found)
    raise GiofError(
        f"{path}: no column is called {absent!r} in {', '.join(head[best if found else start])[:80]!r}; "
        f"give the file a header with {', '.join(layout)}, or only these columns in this order"
    )


def _has_number(fields: list[str]) -> bool:
    return any(re.fullmatch(r"\W?\d[\d.,]*(e[-+]?\d+)?", field, re.IGNORECASE) for field in fields)


def _is_title(fields: list[str]) -> bool:
    return extent(fields) <= 2 and not _has_number(fields)


def _to_frame(table: Table, layout: Layout, *, ids: int, decimal: str | None) -> pd.DataFrame:
    """The first `ids` columns as text and the others as numbers. Every cell needs a value."""
    texts = [cells.to_pandas() for cells in table.columns[:ids]]
    numbers = list(read_numbers(table, range(ids, len(layout)), decimal))
    for column, absent in enumerate([*((text == "").to_numpy() for text in texts), *map(np.isnan, numbers)]):
        table.refuse(absent, column, "leaves out a needed value; fill it in, or remove the row")
    return pd.DataFrame(dict(zip(layout, [*texts, *numbers], strict=True)))


def _without_repeats(table: Table, frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    distinct = frame.drop_duplicates()
    conflicts = distinct.index[distinct.duplicated(keys)]
    if len(conflicts):
        ids = frame.loc[conflicts[0], keys]
        first = (frame[keys] == ids).all(axis=1).idxmax()
        raise GiofError(
            f"{table.path}, {table.place(conflicts[0])}: {' to '.join(map(repr, ids))} has other values on "
            f"{table.place(first)}; keep one of the rows"
        )
    return distinct.reset_index(drop=True)
