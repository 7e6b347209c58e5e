"""This module reads one file of readings into times, sensors and numbers. A data set may have many such parts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.columns import Columns, find_columns, find_header
from giof.data.files import Source, read_table
from giof.data.ids import as_ids
from giof.data.numbers import as_number, as_stored, find_notation, read_column
from giof.data.options import Options, listed
from giof.data.table import Table, as_text, is_empty, is_text
from giof.data.times import Stamps, read_times
from giof.errors import GiofError


@dataclass(frozen=True)
class Part:
    """A part holds the readings of one file or frame, in the order of its rows."""

    #: It has the names, the types and the rows' numbers, but no cells: a year of files would not fit in memory.
    table: Table
    columns: Columns
    stamps: Stamps
    #: The distinct sensors, as text.
    ids: pd.Index
    #: The same sensors as the table has them, which may be as numbers.
    labels: pd.Index
    #: In a long table, the place of each row's sensor in `ids`. A wide table has None.
    sensors: np.ndarray | None
    #: One array for each column of values, NaN where missing.
    numbers: list[np.ndarray]
    decimal: str

    @property
    def is_wide(self) -> bool:
        """Tell whether each sensor has a column of its own."""
        return self.sensors is None


def read_part(source: Source, options: Options) -> Part | None:
    """Read one file or frame of readings, or return None if the option `where` leaves no row of it."""

    def choose_columns(head: Table) -> set[int]:
        return find_columns(options, head).needed

    table = read_table(source, "readings", options, partial(find_header, options), choose_columns)
    columns = find_columns(options, table)
    for condition in columns.where:
        passing_rows = np.flatnonzero(condition.holds(table, options.decimal))
        table = table.take(passing_rows, columns.needed)
    if not len(table):
        return None

    stamps = read_times(table, columns.time, options.dayfirst)
    if columns.id is None:
        columns = _without_blank_columns(table, columns)
        ids, labels = _read_wide_ids(table, columns)
        sensors = None
    else:
        ids, labels, sensors = _read_long_ids(table, columns.id)
    numbers, decimal = _read_values(table, columns, options)

    no_cells = [pa.chunked_array([], cells.type) for cells in table.columns]
    return Part(replace(table, columns=no_cells), columns, stamps, ids, labels, sensors, numbers, decimal)


def _without_blank_columns(table: Table, columns: Columns) -> Columns:
    """Leave out columns with neither a name nor a value, which a separator at the end of each line makes."""
    values = [column for column in columns.values if table.names[column] or not is_empty(table.columns[column])]
    return replace(columns, values=tuple(values))


def _read_wide_ids(table: Table, columns: Columns) -> tuple[pd.Index, pd.Index]:
    """Return the ids and the labels of a wide table's sensors."""
    if not columns.values:
        raise GiofError(f"{table.path}: there are only timestamps; give each sensor a column")
    ids = as_ids(table.names[column] for column in columns.values)
    for column, sensor, is_repeated in zip(columns.values, ids, ids.duplicated(), strict=True):
        if not sensor:
            raise GiofError(f"{table.path}, column {column + 1}: it has no sensor id; name it, or remove it")
        if is_repeated:
            raise GiofError(f"{table.path}, column {column + 1}: the id {sensor!r} appears twice; rename or remove one")
    if not table.labels:
        return ids, ids
    return ids, pd.Index([table.labels[column] for column in columns.values])


def _read_long_ids(table: Table, column: int) -> tuple[pd.Index, pd.Index, np.ndarray]:
    """Return the ids and the labels of a long table's sensors, and the place of each row's sensor among them."""
    encoded = table.columns[column].dictionary_encode(null_encoding="encode").combine_chunks()
    distinct_cells = encoded.dictionary
    cell_of_row = encoded.indices.to_numpy()
    id_of_cell = as_ids(as_text(distinct_cells).to_pylist())
    table.refuse((id_of_cell == "")[cell_of_row], column, "is no sensor id; fill it in, or remove the row")

    # Two cells are one sensor if they differ only in what `as_ids` removes.
    sensor_of_cell, ids = id_of_cell.factorize()
    labels = ids if is_text(distinct_cells) else pd.Index(distinct_cells.to_pandas())
    return ids, labels, sensor_of_cell.astype(np.int32)[cell_of_row]


def _read_values(table: Table, columns: Columns, options: Options) -> tuple[list[np.ndarray], str]:
    """Return each column of values, with NaN where the options say that there is no reading, and the decimal mark."""
    missing_words = []
    missing_numbers = []
    for marker in listed(options.missing):
        number = as_number(marker)
        if number is None:
            missing_words.append(str(marker).lower())
        else:
            missing_numbers.append(number)

    is_invalid = np.zeros(len(table), bool)
    for condition in columns.valid:
        is_invalid |= ~condition.holds(table, options.decimal)

    # These cells are emptied first, since they need not be numbers.
    table = _with_nulls(table, columns.values, is_invalid, missing_words)
    notation = find_notation(table, columns.values, options.decimal)
    all_numbers = []
    for column in columns.values:
        numbers = read_column(table, column, notation)
        if missing_numbers:
            is_marker = np.isin(numbers, as_stored(missing_numbers, table.columns[column]))
            numbers = np.where(is_marker, np.nan, numbers)
        all_numbers.append(numbers)
    return all_numbers, notation.decimal_mark


def _with_nulls(table: Table, columns: tuple[int, ...], is_invalid: np.ndarray, missing_words: list[str]) -> Table:
    """Empty the cells of these columns that are in an invalid row, or hold one of the words in any letter case."""
    words = pa.array(missing_words, pa.string())
    has_invalid_rows = is_invalid.any()
    all_cells = list(table.columns)
    for column in columns:
        cells = all_cells[column]
        if missing_words and is_text(cells):
            is_word = pc.is_in(pc.utf8_lower(cells), words)
            cells = pc.if_else(is_word, None, cells)
        if has_invalid_rows:
            cells = pc.if_else(is_invalid, None, cells)
        all_cells[column] = cells
    return replace(table, columns=all_cells)
