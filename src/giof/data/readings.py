"""Read a wide table of readings, one row per time and one column per sensor, from CSV, Parquet or HDF5."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.grid import Grid, find_grid
from giof.data.hdf import read_hdf
from giof.data.numbers import read_numbers
from giof.data.parquet import read_parquet
from giof.data.table import Table
from giof.data.text import extent, read_text
from giof.data.times import EXAMPLE, holds_times, looks_like_time, read_times
from giof.errors import GiofError

_BINARY_READERS = {
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".h5": read_hdf,
    ".hdf": read_hdf,
    ".hdf5": read_hdf,
}
_NO_TIMES = f"no column holds timestamps; give each row one, like {EXAMPLE}, and each sensor a column"


def read_readings(
    path: Path, *, missing: float | None = None, dayfirst: bool | None = None, decimal: str | None = None
) -> pd.DataFrame:
    """Read a file into a frame with a regular, zone-less "timestamp" index and a float64 column per sensor.

    Sensor ids are text, as written. NaN marks empty cells, words such as NA, the value `missing`, and steps
    that the file lacks. `dayfirst` and `decimal` ("." or ",") settle what the file leaves ambiguous.
    """
    table = _read_table(Path(path))
    time_column = _find_time_column(table)
    columns = [column for column in range(len(table.names)) if column != time_column]
    ids = _sensor_ids(table, columns)
    grid = find_grid(table, time_column, read_times(table, time_column, dayfirst), len(ids))
    values = np.full((len(ids), len(grid.index)), np.nan)
    for series, column, numbers in zip(values, columns, read_numbers(table, columns, decimal), strict=True):
        numbers = _without(missing, numbers, table.columns[column].type)
        series[grid.slots] = numbers
        _refuse_conflicts(table, column, grid, numbers, kept=series[grid.slots])
    return pd.DataFrame(values.T, index=grid.index, columns=ids, copy=False)


def _read_table(path: Path) -> Table:
    reader = _BINARY_READERS.get(path.suffix.lower())
    return reader(path) if reader else read_text(path, _find_header)


def _find_header(path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    """The header is the widest row above the first timestamp; what precedes it is a title."""
    stamps = [(r, c) for r, row in enumerate(head) for c, field in enumerate(row) if looks_like_time(field)]
    if not stamps:
        raise GiofError(f"{path}: {_NO_TIMES}")
    votes = Counter(column for _, column in stamps)
    most = max(votes.values())
    dated = [row for row, column in stamps if votes[column] == most]
    first = next((row for row in dated if extent(head[row]) > 1), dated[0])  # a lone date may be a title
    if first == 0:
        raise GiofError(f"{path}: the first row holds a timestamp; put a row of sensor ids above the readings")
    header = max(range(first), key=lambda row: extent(head[row]))
    return head[header], header + 1


def _find_time_column(table: Table) -> int:
    for column, cells in enumerate(table.columns):
        if holds_times(cells):
            return column
    raise GiofError(f"{table.path}: {_NO_TIMES}")


def _sensor_ids(table: Table, columns: list[int]) -> pd.Index:
    if not columns:
        raise GiofError(f"{table.path}: there are only timestamps; give each sensor a column")
    seen: set[str] = set()
    for column in columns:
        name = table.names[column]
        if not name:
            raise GiofError(f"{table.path}, column {column + 1}: it has no sensor id; name it, or remove it")
        if name in seen:
            raise GiofError(f"{table.path}, column {column + 1}: the id {name!r} appears twice; rename or remove one")
        seen.add(name)
    return pd.Index([table.names[column] for column in columns], dtype=str)


def _without(missing: float | None, numbers: np.ndarray, stored_as: pa.DataType) -> np.ndarray:
    if missing is None:
        return numbers
    marker = np.float32(missing) if stored_as == pa.float32() else missing  # -99.9 is rounded there too
    return np.where(numbers == marker, np.nan, numbers)


def _refuse_conflicts(table: Table, column: int, grid: Grid, numbers: np.ndarray, kept: np.ndarray) -> None:
    """Rows with the same time share a slot, so they agree only if each finds its own value there."""
    differs = (numbers != kept) & ~(np.isnan(numbers) & np.isnan(kept))
    if differs.any():
        row = int(differs.argmax())
        other = int(((grid.slots == grid.slots[row]) & ~differs).argmax())
        raise table.fault(
            row,
            column,
            f"conflicts with {table.place(other)}, which is also at {grid.index[grid.slots[row]]}; "
            "keep one of the rows or, if the clocks went back then, write the times in a fixed offset",
        )
