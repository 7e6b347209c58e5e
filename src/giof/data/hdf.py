"""This module reads pandas' "fixed" HDF5 stores, such as pems-bay.h5.

It uses h5py, because `pandas.read_hdf` would unpickle parts of the file. In such a store, a frame is a group with the
column labels in `axis0`, the index in `axis1`, and the columns of each dtype in a block.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.table import Table, refuse_size, reporting_errors
from giof.errors import GiofError

_FIX = "save the table as Parquet or CSV"
_PICKLED_NONE = "N."


def read_hdf(path: Path, content: pa.Buffer) -> Table:
    """Read the one frame in a store: its index, and then its columns."""
    import h5py  # Slow to import.

    with reporting_errors(path, "HDF5", KeyError, ValueError, TypeError), h5py.File(pa.BufferReader(content)) as file:
        frame = _find_frame(path, file)
        refuse_size(path, len(frame["axis1"]), len(frame["axis0"]))
        times = _read_index(path, frame["axis1"])
        labels = _read_labels(path, frame["axis0"])
        values = _read_blocks(path, frame, len(times))

        names = ["timestamp"]
        columns = [pa.chunked_array([times])]
        for label in labels:
            names.append(label.strip())
            columns.append(pa.chunked_array([values[label]]))
        return Table(path, names, columns, index_levels=1)


def _find_frame(path: Path, file: Any) -> Any:
    names = ["/"]
    file.visit(names.append)
    frames = [name for name in names if f"{name}/axis0" in file and f"{name}/axis1" in file]
    if len(frames) != 1:
        raise GiofError(f"{path}: it holds {len(frames)} frames in pandas' fixed format, not one; {_FIX}")
    return file[frames[0]]


def _attribute(node: Any, name: str) -> str:
    """Read an attribute as text, which is empty if the attribute is absent or None."""
    value = node.attrs.get(name, "")
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if text == _PICKLED_NONE else text


def _read_index(path: Path, node: Any) -> pa.Array:
    kind = _attribute(node, "kind") or "datetime64"
    match = re.fullmatch(r"datetime64(?:\[(?P<unit>s|ms|us|ns)\])?", kind)
    if match is None or node.dtype.kind != "i" or node.ndim != 1:
        raise GiofError(f"{path}, {node.name}: the index does not hold timestamps; make them the index")
    unit = match["unit"] or "ns"
    times = pd.DatetimeIndex(node[:].astype(f"datetime64[{unit}]"))

    zone = _attribute(node, "tz")
    if zone:
        if not re.fullmatch(r"[\w/+-]+", zone):
            raise GiofError(f"{path}, {node.name}: the time zone is pickled, and is not loaded; {_FIX}")
        times = times.tz_localize("UTC").tz_convert(zone)
    return pa.array(times)


def _read_labels(path: Path, node: Any) -> list[str]:
    if node.dtype.kind not in "Siu":
        raise GiofError(f"{path}, {node.name}: the sensor ids are neither text nor whole numbers; {_FIX}")
    return [label.decode() if isinstance(label, bytes) else str(label) for label in node[:].tolist()]


def _read_blocks(path: Path, frame: Any, rows: int) -> dict[str, np.ndarray]:
    """Read each column by its label. A block `blockN_values` has its labels beside it, in `blockN_items`."""
    columns: dict[str, np.ndarray] = {}
    for key in frame:
        if not re.fullmatch(r"block\d+_values", key):
            continue
        block = frame[key]
        items = frame.get(key.replace("values", "items"), frame["axis0"])
        labels = _read_labels(path, items)
        is_numeric = hasattr(block, "dtype") and block.dtype.kind in "fiu" and "value_type" not in block.attrs
        if not is_numeric or block.shape != (rows, len(labels)):
            raise GiofError(f"{path}, {block.name}: it does not hold a number for each time and sensor; {_FIX}")
        for label, values in zip(labels, block[:].T, strict=True):
            columns[label] = values
    return columns
