"""The readings of one file, as times, sensors and numbers."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.columns import Columns, find_columns, find_header
from giof.data.files import Source, read_table
from giof.data.ids import as_ids
from giof.data.numbers import as_number, as_stored, find_notation, read_in
from giof.data.options import Options, listed
from giof.data.table import Table, as_text, is_empty, is_text
from giof.data.times import Stamps, read_times
from giof.errors import GiofError


@dataclass(frozen=True)
class Part:
    """`table` has the names, the types and the rows' numbers, but no cells: a year of files would not fit."""

    table: Table
    columns: Columns
    stamps: Stamps
    #: The distinct sensors, as text and as the table has them.
    ids: pd.Index
    labels: pd.Index
    #: Of a long table: the place of each row's sensor in `ids`.
    sensors: np.ndarray | None
    #: One array for each column of values, NaN where missing.
    numbers: list[np.ndarray]
    decimal: str


def read_part(source: Source, options: Options) -> Part | None:
    """None if the option `where` leaves no row."""
    find = partial(find_columns, options)
    table = read_table(source, "readings", options, partial(find_header, options), lambda head: find(head).needed)
    columns = find(table)
    for condition in columns.where:
        table = table.take(np.flatnonzero(condition.holds(table, options.decimal)), columns.needed)
    if not len(table):
        return None
    stamps = read_times(table, columns.time, options.dayfirst)
    if columns.id is None:
        used = (column for column in columns.values if table.names[column] or not is_empty(table.columns[column]))
        columns = replace(columns, values=tuple(used))
    ids, labels, sensors = _wide_ids(table, columns) if columns.id is None else _long_ids(table, columns.id)
    numbers, decimal = _read_values(table, columns, options)
    bare = replace(table, columns=[pa.chunked_array([], cells.type) for cells in table.columns])
    return Part(bare, columns, stamps, ids, labels, sensors, numbers, decimal)


def _wide_ids(table: Table, columns: Columns) -> tuple[pd.Index, pd.Index, None]:
    if not columns.values:
        raise GiofError(f"{table.path}: there are only timestamps; give each sensor a column")
    ids = as_ids(table.names[column] for column in columns.values)
    for column, name, again in zip(columns.values, ids, ids.duplicated(), strict=True):
        if not name:
            raise GiofError(f"{table.path}, column {column + 1}: it has no sensor id; name it, or remove it")
        if again:
            raise GiofError(f"{table.path}, column {column + 1}: the id {name!r} appears twice; rename or remove one")
    return ids, pd.Index([table.labels[column] for column in columns.values]) if table.labels else ids, None


def _long_ids(table: Table, column: int) -> tuple[pd.Index, pd.Index, np.ndarray]:
    coded = table.columns[column].dictionary_encode("encode").combine_chunks()
    texts, codes = as_ids(as_text(coded.dictionary).to_pylist()), coded.indices.to_numpy()
    table.refuse((texts == "")[codes], column, "is no sensor id; fill it in, or remove the row")
    places, ids = texts.factorize()
    labels = ids if is_text(coded.dictionary) else pd.Index(coded.dictionary.to_pandas())
    return ids, labels, places.astype(np.int32)[codes]


def _read_values(table: Table, columns: Columns, options: Options) -> tuple[list[np.ndarray], str]:
    """A flagged cell, and one that holds a word for "missing", need not be a number."""
    markers = {str(given).lower(): as_number(given) for given in listed(options.missing)}
    words = pa.array([word for word, number in markers.items() if number is None], pa.string())
    flagged = ~np.all([condition.holds(table, options.decimal) for condition in columns.valid], axis=0)
    table = replace(table, columns=list(table.columns))
    for column in columns.values:
        cells = table.columns[column]
        if len(words) and is_text(cells):
            cells = pc.if_else(pc.is_in(pc.utf8_lower(cells), words), None, cells)
        table.columns[column] = pc.if_else(flagged, None, cells) if flagged.any() else cells
    notation = find_notation(table, columns.values, options.decimal)
    numbers, absent = [], [number for number in markers.values() if number is not None]
    for column, found in zip(columns.values, read_in(notation, table, columns.values), strict=True):
        marked = np.isin(found, as_stored(absent, table.columns[column]))
        numbers.append(np.where(marked, np.nan, found) if absent else found)
    return numbers, notation.mark
