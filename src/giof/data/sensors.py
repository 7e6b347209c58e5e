"""Read where the sensors are, and the road distances between them."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.files import Source, read_table
from giof.data.ids import ID_NAMES, as_ids, folded
from giof.data.numbers import read_numbers
from giof.data.options import Column, Options
from giof.data.table import Table, as_text, key
from giof.data.text import extent
from giof.errors import GiofError

# Each column, in the order of a file without a header, and its accepted names, the preferred ones first.
Layout = Mapping[str, tuple[str, ...]]
DEGREES: Layout = {
    "latitude": ("latitude", "lat", "latitud"),
    "longitude": ("longitude", "lon", "lng", "long", "longitud"),
}
PLANE: Layout = {"x": ("x", "easting", "utm_x"), "y": ("y", "northing", "utm_y")}
DISTANCE_COLUMNS: Layout = {
    "from": ("from", "from_id", "from_sensor", "source", "src", "origin"),
    "to": ("to", "to_id", "to_sensor", "target", "dst", "destination"),
    "cost": ("cost", "distance", "dist", "length"),
}


def read_locations(path: Source, *, only: Collection[str] | None = None, **given: Any) -> pd.DataFrame:
    """Read "latitude" and "longitude" in degrees, or "x" and "y", indexed by "sensor" (text, in the file's order).

    Rows with neither coordinate are left out, and so are those of other sensors than `only`.
    """
    options = Options(**given)
    names = (*(name for name in (options.sensor_id, options.id) if isinstance(name, str)), *ID_NAMES)
    layouts = [{"sensor": names, **axes} for axes in (DEGREES, PLANE)]
    table, layout = _read_columns(path, "sensors", layouts, options, options.sensor_id)
    if only is not None:
        table = table.take(np.flatnonzero(_ids(table.columns[0]).map(folded).isin([*map(folded, only)])))
    frame = _to_frame(table, layout, ids=1, decimal=options.decimal)
    located = np.flatnonzero(frame.iloc[:, 1:].notna().any(axis=1))
    table, frame = table.take(located), frame.iloc[located].reset_index(drop=True)
    for column, name, limit in [(1, "latitude", 90), (2, "longitude", 180)] if "latitude" in layout else []:
        table.refuse(
            frame[name].abs().to_numpy() > limit,
            column,
            f"is not a {name} from -{limit} to {limit}; use degrees, and check the order of the columns",
        )
    return _checked(table, frame, ["sensor"]).set_index("sensor")


def read_distances(path: Source, **given: Any) -> pd.DataFrame:
    """Read directed pairs: "from" and "to" as text ids, and a "cost" of 0 or more. Self-pairs are kept."""
    options = Options(**given)
    table, layout = _read_columns(path, "distances", [DISTANCE_COLUMNS], options)
    frame = _to_frame(table, layout, ids=2, decimal=options.decimal)
    table.refuse(frame["cost"].to_numpy() < 0, 2, "is a negative distance; correct it, or remove the row")
    return _checked(table, frame, ["from", "to"])


def _read_columns(
    source: Source, what: str, layouts: Sequence[Layout], options: Options, sensor: Column | None = None
) -> tuple[Table, Layout]:
    """The first of the layouts that fits best, and its columns in its order."""

    def find(table: Table) -> tuple[Layout, dict[str, int]]:
        layout = max(layouts, key=lambda layout: len(_match(layout, table.names)))
        found = _match(layout, table.names)
        if sensor is not None:
            found["sensor"] = table.find(sensor, "sensor_id")
        elif "sensor" in layout and table.levels == 1:
            found.setdefault("sensor", 0)
        if absent := [name for name in layout if name not in found]:
            fix = "set the option sensor_id" if absent == ["sensor"] else f"name the columns {', '.join(layout)}"
            raise GiofError(
                f"{table.path}: no column is called {absent[0]!r} in {', '.join(table.names)[:80]!r}; {fix}"
            )
        return layout, {name: found[name] for name in layout}

    options = replace(options, sheet=None)
    table = read_table(source, what, options, partial(_find_header, layouts), lambda head: find(head)[1].values())
    layout, found = find(table)
    for name, column in found.items():
        if table.names[column] and [key(other) for other in table.names].count(key(table.names[column])) > 1:
            raise GiofError(f"{table.path}: two columns are called {table.names[column]!r}; keep one for {name}")
    names, columns = ([own[column] for column in found.values()] for own in (table.names, table.columns))
    return replace(table, names=names, columns=columns), layout


def _match(layout: Layout, header: list[str]) -> dict[str, int]:
    keys = [key(name) for name in header]
    found = {name: [keys.index(own) for own in map(key, names) if own in keys] for name, names in layout.items()}
    return {name: columns[0] for name, columns in found.items() if columns}


def _find_header(layouts: Sequence[Layout], path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    matches = [max(len(_match(layout, fields)) for layout in layouts) for fields in head]
    best, layout = int(np.argmax(matches)), layouts[0]
    if matches[best] >= 2:
        return head[best], best + 1
    start = next((row for row, fields in enumerate(head) if not _is_title(fields)), 0)
    if extent(head[start]) <= len(layout) and _has_number(head[start]):
        return list(layout), start
    absent = next(name for name in layout if name not in _match(layout, head[best]))
    raise GiofError(
        f"{path}: no column is called {absent!r} in {', '.join(head[best if matches[best] else start])[:80]!r}; "
        f"give the file a header with {', '.join(layout)}, or only these columns in this order"
    )


def _has_number(fields: list[str]) -> bool:
    return any(re.fullmatch(r"\W?\d[\d.,]*(e[-+]?\d+)?", field, re.IGNORECASE) for field in fields)


def _is_title(fields: list[str]) -> bool:
    return extent(fields) <= 2 and not _has_number(fields)


def _ids(cells: pa.ChunkedArray) -> pd.Index:
    codes, distinct = as_text(cells).to_pandas().factorize()
    return as_ids(distinct)[codes]


def _to_frame(table: Table, layout: Layout, *, ids: int, decimal: str | None) -> pd.DataFrame:
    """The first `ids` columns as text and the others as numbers.

    `decimal` may be meant for the readings, so it settles only what this file leaves open.
    """
    try:
        numbers = list(read_numbers(table, range(ids, len(layout)), None))
    except GiofError:
        numbers = list(read_numbers(table, range(ids, len(layout)), decimal))
    columns = [*map(_ids, table.columns[:ids]), *numbers]
    return pd.DataFrame(dict(zip(layout, columns, strict=True)))


def _checked(table: Table, frame: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Every cell needs a value, and rows with the same `keys` must agree."""
    for column, (name, cells) in enumerate(frame.items()):
        absent = cells == "" if name in keys else cells.isna()
        table.refuse(absent.to_numpy(), column, "leaves out a needed value; fill it in, or remove the row")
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
