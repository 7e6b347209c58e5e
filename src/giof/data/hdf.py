"""Read pandas' "fixed" HDF5 stores, such as pems-bay.h5, with h5py: `pandas.read_hdf` would unpickle them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from giof.data.table import Table, reading, refuse_size
from giof.errors import GiofError

_FIX = "save the table as Parquet or CSV"


def read_hdf(path: Path, content: pa.Buffer) -> Table:
    """The one frame in the store: its index, then its columns."""
    import h5py  # Slow to import.

    with reading(path, "HDF5", KeyError, ValueError, TypeError), h5py.File(pa.BufferReader(content)) as file:
        frame = _find_frame(path, file)
        refuse_size(path, len(frame["axis1"]), len(frame["axis0"]))
        times = _read_index(path, frame["axis1"])
        names = _read_labels(path, frame["axis0"])
        columns = _read_blocks(path, frame, len(times))
        return Table(
            path,
            ["timestamp", *(name.strip() for name in names)],
            [pa.chunked_array([cells]) for cells in (times, *(columns[name] for name in names))],
            levels=1,
        )


def _find_frame(path: Path, file: Any) -> Any:
    names = ["/"]
    file.visit(names.append)
    frames = [name for name in names if f"{name}/axis0" in file and f"{name}/axis1" in file]
    if len(frames) != 1:
        raise GiofError(f"{path}: it holds {len(frames)} frames in pandas' fixed format, not one; {_FIX}")
    return file[frames[0]]


def _attribute(node: Any, name: str) -> str:
    """An attribute as text; empty if it is absent or the pickle of None."""
    value = node.attrs.get(name, "")
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return "" if text == "N." else text


def _read_index(path: Path, node: Any) -> pa.Array:
    kind = re.fullmatch(r"datetime64(?:\[(s|ms|us|ns)\])?", _attribute(node, "kind") or "datetime64")
    if kind is None or node.dtype.kind != "i" or node.ndim != 1:
        raise GiofError(f"{path}, {node.name}: the index does not hold timestamps; make them the index")
    times = pd.DatetimeIndex(node[:].astype(f"datetime64[{kind[1] or 'ns'}]"))
    if zone := _attribute(node, "tz"):
        if not re.fullmatch(r"[\w/+-]+", zone):
            raise GiofError(f"{path}, {node.name}: the time zone is pickled, and is not loaded; {_FIX}")
        times = times.tz_localize("UTC").tz_convert(zone)
    return pa.array(times)


def _read_labels(path: Path, node: Any) -> list[str]:
    if node.dtype.kind not in "Siu":
        raise GiofError(f"{path}, {node.name}: the sensor ids are neither text nor whole numbers; {_FIX}")
    return [label.decode() if isinstance(label, bytes) else str(label) for label in node[:].tolist()]


def _read_blocks(path: Path, frame: Any, rows: int) -> dict[str, np.ndarray]:
    """pandas stores the columns of each dtype together, with their ids beside them."""
    columns: dict[str, np.ndarray] = {}
    for key in filter(re.compile(r"block\d+_values").fullmatch, frame):
        block = frame[key]
        names = _read_labels(path, frame.get(key.replace("values", "items"), frame["axis0"]))
        is_numeric = hasattr(block, "dtype") and block.dtype.kind in "fiu"
        if not is_numeric or "value_type" in block.attrs or block.shape != (rows, len(names)):
            raise GiofError(f"{path}, {block.name}: it does not hold a number for each time and sensor; {_FIX}")
        columns.update(zip(names, block[:].T, strict=True))
    return columns
