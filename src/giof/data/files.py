"""This module opens a pandas frame, or a file of any format, compressed or not, as a `Table`.

Frames and Parquet files have typed columns already, and are read here. The other formats have a module each.
"""

import bz2
import gzip
import lzma
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from giof.data.hdf import read_hdf
from giof.data.options import Options
from giof.data.table import ChooseColumns, FindHeader, Table, is_text, refuse_size, reporting_errors
from giof.data.text import read_text
from giof.data.xlsx import read_xlsx
from giof.errors import GiofError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

PARQUET = (".parquet", ".pq")
HDF = (".h5", ".hdf", ".hdf5")
XLSX = (".xlsx", ".xlsm")
_NOT_READ = (".xls", ".ods", ".json")
_DECOMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}
COMPRESSED = (*_DECOMPRESSORS, ".zip")
_UNPACKING_ERRORS = (EOFError, ValueError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


def read_table(
    source: Source, frame_name: str, options: Options, find_header: FindHeader, choose_columns: ChooseColumns
) -> Table:
    """Open a frame or a file as a table, by the file's suffix.

    Messages call a frame `frame_name`. Only text is read faster for having fewer columns chosen.
    """
    if isinstance(source, pd.DataFrame):
        return _read_frame(frame_name, source)
    if not isinstance(source, str | os.PathLike):
        raise GiofError(f"{frame_name} must be a pandas DataFrame or a path, not {type(source).__name__}")
    path = Path(source)
    suffix, content = _unpack(path)
    if suffix in PARQUET:
        return _read_parquet(path, content)
    if suffix in HDF:
        return read_hdf(path, content)
    if suffix in XLSX:
        return read_xlsx(path, content, find_header, options)
    if suffix in _NOT_READ:
        raise GiofError(f"{path}: {suffix} files are not read; save the table as CSV or xlsx")
    return read_text(path, content, find_header, choose_columns, options.encoding)


def name_of(source: Source, frame_name: str) -> str:
    """Say what a source is called in messages: a file by its path, and a frame by `frame_name`."""
    return frame_name if isinstance(source, pd.DataFrame) else str(source)


def _unpack(path: Path) -> tuple[str, pa.Buffer]:
    """Return the suffix that gives the format, and the uncompressed bytes."""
    if path.is_dir():
        raise GiofError(f"{path}: it is a folder; check the path")
    if not path.is_file():
        raise GiofError(f"{path}: there is no such file; check the path")
    suffix = path.suffix.lower()
    with reporting_errors(path, f"a {suffix} file", *_UNPACKING_ERRORS):
        if suffix == ".zip":
            return _unzip(path)
        if suffix in _DECOMPRESSORS:
            inner_suffix = Path(path.stem).suffix.lower()
            content = _DECOMPRESSORS[suffix](path.read_bytes())
            return inner_suffix, pa.py_buffer(content)
        with pa.memory_map(str(path)) as file:
            return suffix, file.read_buffer()


def _unzip(path: Path) -> tuple[str, pa.Buffer]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise GiofError(f"{path}: it holds {len(names)} files, not one; unpack it, and name the tables")
        content = archive.read(names[0])
    return Path(names[0]).suffix.lower(), pa.py_buffer(content)


def _read_parquet(path: Path, content: pa.Buffer) -> Table:
    """Read a Parquet file. An index that pandas saved comes first, as it does in a frame."""
    with reporting_errors(path, "Parquet", pa.ArrowException), pq.ParquetFile(pa.BufferReader(content)) as file:
        refuse_size(path, file.metadata.num_rows, file.metadata.num_columns)
        stored = file.read()

    pandas_metadata = stored.schema.pandas_metadata or {}
    index_names = pandas_metadata.get("index_columns", [])
    stored_names = stored.column_names
    index_columns = [column for column, name in enumerate(stored_names) if name in index_names]
    other_columns = [column for column, name in enumerate(stored_names) if name not in index_names]

    labels = []
    columns = []
    for column in index_columns + other_columns:
        name = stored_names[column]
        is_unnamed_index = name.startswith("__index_level_")
        labels.append(None if is_unnamed_index else name)
        columns.append(_plain_cells(stored.column(column)))
    names = [_label_as_name(label) for label in labels]
    return Table(path, names, columns, labels=labels, index_levels=len(index_columns))


def _read_frame(frame_name: str, frame: pd.DataFrame) -> Table:
    """Read a frame. Its index comes first, as columns, unless it is 0, 1, 2 and so on with no name."""
    if frame.empty:
        raise GiofError(f"{frame_name}: the frame is empty")
    if frame.columns.nlevels > 1 or any(isinstance(label, tuple) for label in frame.columns):
        raise GiofError(f"{frame_name}: the frame has several levels of column labels")

    index = frame.index
    only_counts_rows = isinstance(index, pd.RangeIndex) and index.name is None and index[0] == 0
    index_levels = 0 if only_counts_rows else index.nlevels
    levels = [pd.Series(index.get_level_values(level)) for level in range(index_levels)]
    labels = [level.name for level in levels] + list(frame.columns)
    all_series = levels + [series for _, series in frame.items()]
    return Table(
        frame_name,
        names=[_label_as_name(label) for label in labels],
        columns=[_series_as_cells(frame_name, series) for series in all_series],
        separator=",",  # As in such a file, the text 1.234 has a decimal point.
        labels=labels,
        index_levels=index_levels,
        columns_name=frame.columns.name,
    )


def _label_as_name(label: object) -> str:
    if label is None:
        return ""
    if isinstance(label, float) and label.is_integer():
        return str(int(label))
    return str(label).strip()


def _series_as_cells(frame_name: str, series: pd.Series) -> pa.ChunkedArray:
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype == object and pd.api.types.infer_dtype(series) not in ("date", "time", "boolean"):
        series = series.astype(str)
    try:
        return _plain_cells(pa.chunked_array([pa.array(series)]))
    except (pa.ArrowException, TypeError):
        raise GiofError(f"{frame_name}, column {series.name!r}: {series.dtype} is not read; convert it") from None


def _plain_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Replace categories by their values, and trim the blanks around text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if is_text(cells):
        cells = pc.utf8_trim_whitespace(cells)
    return cells
