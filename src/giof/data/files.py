"""Opens a file of any format, compressed or not, or a pandas frame, as a table."""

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

from giof.data.frames import read_frame
from giof.data.hdf import read_hdf
from giof.data.options import Options
from giof.data.parquet import read_parquet
from giof.data.table import Choose, FindHeader, Table, reading
from giof.data.text import read_text
from giof.data.xlsx import read_xlsx
from giof.errors import GiofError

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
PARQUET, HDF, XLSX = (".parquet", ".pq"), (".h5", ".hdf", ".hdf5"), (".xlsx", ".xlsm")
_STREAMS: dict[str, Callable[[bytes], bytes]] = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}
COMPRESSED = *_STREAMS, ".zip"


def read_table(source: Source, what: str, options: Options, find_header: FindHeader, choose: Choose) -> Table:
    """`what` names a frame in messages. Only text is read faster for having fewer columns chosen."""
    if isinstance(source, pd.DataFrame):
        return read_frame(what, source)
    if not isinstance(source, str | os.PathLike):
        raise GiofError(f"{what} must be a pandas DataFrame or a path, not {type(source).__name__}")
    path = Path(source)
    suffix, content = _unpacked(path)
    if suffix in PARQUET:
        return read_parquet(path, content)
    if suffix in HDF:
        return read_hdf(path, content)
    if suffix in XLSX:
        return read_xlsx(path, content, find_header, options)
    if suffix in (".xls", ".ods", ".json"):
        raise GiofError(f"{path}: {suffix} files are not read; save the table as CSV or xlsx")
    return read_text(path, content, find_header, choose, options.encoding)


def _unpacked(path: Path) -> tuple[str, pa.Buffer]:
    """The suffix that gives the format, and the bytes."""
    if not path.is_file():
        raise GiofError(f"{path}: {'it is a folder' if path.is_dir() else 'there is no such file'}; check the path")
    suffix = path.suffix.lower()
    faults = EOFError, ValueError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile
    with reading(path, f"a {suffix} file", *faults):
        if suffix in _STREAMS:
            return Path(path.stem).suffix.lower(), pa.py_buffer(_STREAMS[suffix](path.read_bytes()))
        if suffix != ".zip":
            with pa.memory_map(str(path)) as file:
                return suffix, file.read_buffer()
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
            if len(names) != 1:
                raise GiofError(f"{path}: it holds {len(names)} files, not one; unpack it, and name the tables")
            return Path(names[0]).suffix.lower(), pa.py_buffer(archive.read(names[0]))
