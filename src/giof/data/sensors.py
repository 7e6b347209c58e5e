"""This module reads where the sensors are and the road distances between them, and matches both to the readings."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.files import Source, name_of, read_table
from giof.data.ids import ID_NAMES, as_ids, folded, respellings
from giof.data.numbers import read_numbers
from giof.data.options import Column, Options
from giof.data.table import Table, as_text, name_key
from giof.data.text import filled_width
from giof.errors import GiofError

#: Each column, in the order of a file without a header, and its accepted names, the preferred ones first.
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
_MOST_DEGREES = {"latitude": 90, "longitude": 180}


def read_network(
    sensors: Source, roads: Source | None, ids: Collection[str], options: Options
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Read the locations and the road distances that belong to readings with these `ids`, spelled as those are.

    With road distances, other sensors than `ids` are kept too: they set the length scale.
    """
    locations = read_locations(sensors, only=ids if roads is None else None, **vars(options))
    locations = locations.rename(respellings(locations.index, ids))
    if roads is None:
        return locations, None

    distances = read_distances(roads, **vars(options))
    road_ids = pd.unique(distances[["from", "to"]].to_numpy().ravel())
    spellings = respellings(road_ids, locations.index)
    distances = distances.replace({"from": spellings, "to": spellings})
    both_located = distances["from"].isin(locations.index) & distances["to"].isin(locations.index)
    if not both_located.any():
        raise GiofError(
            f"{name_of(roads, 'distances')}: no pair joins two sensors of {name_of(sensors, 'sensors')}; check the ids"
        )
    return locations, distances[both_located]


def read_locations(path: Source, *, only: Collection[str] | None = None, **given: Any) -> pd.DataFrame:
    """Read "latitude" and "longitude" in degrees, or "x" and "y", indexed by "sensor" (text, in the file's order).

    Rows with neither coordinate are left out, and so are those of other sensors than `only`.
    """
    options = Options(**given)
    given_id_names = [name for name in (options.sensor_id, options.id) if isinstance(name, str)]
    id_names = (*given_id_names, *ID_NAMES)
    layouts = [{"sensor": id_names, **DEGREES}, {"sensor": id_names, **PLANE}]
    table, layout = _read_columns(path, "sensors", layouts, options, options.sensor_id)
    if only is not None:
        wanted = [folded(sensor) for sensor in only]
        is_wanted = _read_ids(table.columns[0]).map(folded).isin(wanted)
        table = table.take(np.flatnonzero(is_wanted))

    frame = _to_frame(table, layout, id_count=1, decimal=options.decimal)
    coordinates = frame.drop(columns="sensor")
    located_rows = np.flatnonzero(coordinates.notna().any(axis=1))
    table = table.take(located_rows)
    frame = frame.iloc[located_rows].reset_index(drop=True)

    for column, name in enumerate(layout):
        if name in _MOST_DEGREES:
            limit = _MOST_DEGREES[name]
            problem = f"is not a {name} from -{limit} to {limit}; use degrees, and check the order of the columns"
            table.refuse(frame[name].abs().to_numpy() > limit, column, problem)
    _refuse_empty_cells(table, frame, ["sensor"])
    return _without_repeats(table, frame, ["sensor"]).set_index("sensor")


def read_distances(path: Source, **given: Any) -> pd.DataFrame:
    """Read directed pairs: "from" and "to" as text ids, and a "cost" of 0 or more. Self-pairs are kept."""
    options = Options(**given)
    table, layout = _read_columns(path, "distances", [DISTANCE_COLUMNS], options)
    frame = _to_frame(table, layout, id_count=2, decimal=options.decimal)
    cost_column = frame.columns.get_loc("cost")
    table.refuse(frame["cost"].to_numpy() < 0, cost_column, "is a negative distance; correct it, or remove the row")
    _refuse_empty_cells(table, frame, ["from", "to"])
    return _without_repeats(table, frame, ["from", "to"])


def _read_columns(
    source: Source, frame_name: str, layouts: Sequence[Layout], options: Options, id_column: Column | None = None
) -> tuple[Table, Layout]:
    """Return a table of just the columns of the layout that fits best, in that layout's order, and the layout."""

    def choose_columns(head: Table) -> list[int]:
        return _find_columns(head, _best_layout(layouts, head.names), id_column)

    options = replace(options, sheet=None)  # That option is for the readings.
    table = read_table(source, frame_name, options, partial(_find_header, layouts), choose_columns)
    layout = _best_layout(layouts, table.names)
    columns = _find_columns(table, layout, id_column)

    keys = [name_key(name) for name in table.names]
    for role, column in zip(layout, columns, strict=True):
        if table.names[column] and keys.count(keys[column]) > 1:
            raise GiofError(f"{table.path}: two columns are called {table.names[column]!r}; keep one for {role}")
    names = [table.names[column] for column in columns]
    cells = [table.columns[column] for column in columns]
    return replace(table, names=names, columns=cells), layout


def _best_layout(layouts: Sequence[Layout], header: list[str]) -> Layout:
    """Choose the layout of which the header names most columns, and the first if there are several."""
    return max(layouts, key=lambda layout: len(_match_names(layout, header)))


def _match_names(layout: Layout, header: list[str]) -> dict[str, int]:
    """Give the position of each of the layout's columns that the header names."""
    keys = [name_key(name) for name in header]
    positions = {}
    for role, accepted_names in layout.items():
        for name in accepted_names:
            if name_key(name) in keys:
                positions[role] = keys.index(name_key(name))
                break
    return positions


def _find_columns(table: Table, layout: Layout, id_column: Column | None) -> list[int]:
    """Give the position of each of the layout's columns, and refuse a table that lacks one."""
    positions = _match_names(layout, table.names)
    if id_column is not None:
        positions["sensor"] = table.find(id_column, "sensor_id")
    elif "sensor" in layout and table.index_levels == 1:
        positions.setdefault("sensor", 0)  # A frame's index holds the ids, whatever its name.

    absent = [role for role in layout if role not in positions]
    if absent:
        fix = "set the option sensor_id" if absent == ["sensor"] else f"name the columns {', '.join(layout)}"
        raise GiofError(f"{table.path}: no column is called {absent[0]!r} in {', '.join(table.names)[:80]!r}; {fix}")
    return [positions[role] for role in layout]


def _find_header(layouts: Sequence[Layout], path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    """Take the row with most of a layout's names for the header. A file with none must have the first layout."""
    match_counts = []
    for fields in head:
        match_counts.append(len(_match_names(_best_layout(layouts, fields), fields)))
    best_row = int(np.argmax(match_counts))
    if match_counts[best_row] >= 2:
        return head[best_row], best_row + 1

    layout = layouts[0]
    below_title = next((row for row, fields in enumerate(head) if not _is_title(fields)), 0)
    if filled_width(head[below_title]) <= len(layout) and _has_number(head[below_title]):
        return list(layout), below_title

    matched = _match_names(layout, head[best_row])
    absent = [role for role in layout if role not in matched]
    likely_header = head[best_row] if match_counts[best_row] else head[below_title]
    raise GiofError(
        f"{path}: no column is called {absent[0]!r} in {', '.join(likely_header)[:80]!r}; "
        f"give the file a header with {', '.join(layout)}, or only these columns in this order"
    )


def _has_number(fields: list[str]) -> bool:
    return any(re.fullmatch(r"\W?\d[\d.,]*(e[-+]?\d+)?", field, re.IGNORECASE) for field in fields)


def _is_title(fields: list[str]) -> bool:
    return filled_width(fields) <= 2 and not _has_number(fields)


def _read_ids(cells: pa.ChunkedArray) -> pd.Index:
    codes, distinct = as_text(cells).to_pandas().factorize()
    return as_ids(distinct)[codes]


def _to_frame(table: Table, layout: Layout, *, id_count: int, decimal: str | None) -> pd.DataFrame:
    """Read the first `id_count` columns as text, and the others as numbers.

    `decimal` may be meant for the readings, so it settles only what this file leaves open.
    """
    number_columns = range(id_count, len(layout))
    try:
        numbers = list(read_numbers(table, number_columns, None))
    except GiofError:
        numbers = list(read_numbers(table, number_columns, decimal))
    ids = [_read_ids(cells) for cells in table.columns[:id_count]]
    return pd.DataFrame(dict(zip(layout, ids + numbers, strict=True)))


def _refuse_empty_cells(table: Table, frame: pd.DataFrame, id_names: list[str]) -> None:
    for column, name in enumerate(frame.columns):
        is_empty = frame[name] == "" if name in id_names else frame[name].isna()
        table.refuse(is_empty.to_numpy(), column, "leaves out a needed value; fill it in, or remove the row")


def _without_repeats(table: Table, frame: pd.DataFrame, id_names: list[str]) -> pd.DataFrame:
    """Drop repeated rows, and refuse rows that have the same ids but other values."""
    distinct = frame.drop_duplicates()
    conflicting_rows = distinct.index[distinct.duplicated(id_names)]
    if len(conflicting_rows):
        row = conflicting_rows[0]
        ids = frame.loc[row, id_names]
        earlier_row = (frame[id_names] == ids).all(axis=1).idxmax()
        subject = " to ".join(repr(sensor) for sensor in ids)
        raise GiofError(
            f"{table.path}, {table.describe_row(row)}: {subject} has other values on "
            f"{table.describe_row(earlier_row)}; keep one of the rows"
        )
    return distinct.reset_index(drop=True)
