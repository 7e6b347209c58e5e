"""Writes tables as CSV, Parquet or xlsx, and puts files in place all together or not at all."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.files import COMPRESSED, PARQUET
from giof.data.ids import inert
from giof.errors import GiofError

TEXT = ".csv", ".tsv", ".txt"
#: The most rows, with the header, and columns of a sheet.
SHEET = 1_048_576, 16_384


def split_name(path: Path) -> tuple[str, str, str]:
    """The stem, the suffix that gives the format, and that of the compression, if any."""
    packed = path.suffix if path.suffix.lower() in COMPRESSED else ""
    inner = Path(path.name.removesuffix(packed))
    return inner.stem, inner.suffix, packed


def check_format(table: Path) -> None:
    _, suffix, packed = split_name(table)
    if suffix.lower() not in (TEXT if packed else (*TEXT, *PARQUET, ".xlsx")):
        raise GiofError(f"{table}: the output must end in .csv, .tsv, .csv.gz, .parquet or .xlsx")


def check_targets(targets: list[Path], inputs: Iterable[str | Path]) -> None:
    sources = [Path(path) for path in inputs if Path(path).exists()]
    for target in targets:
        if target.exists() and any(map(target.samefile, sources)):
            raise GiofError(f"{target}: it is an input, and is never overwritten; name another output")
        if target.exists() and not target.is_file():
            raise GiofError(f"{target}: it exists, and is not a file; name another output")
        if not target.parent.is_dir():
            raise GiofError(f"{target}: there is no folder {target.parent}; create it")
        tempfile.TemporaryFile(dir=target.parent).close()
    if len({target.resolve() for target in targets}) < len(targets):
        raise GiofError(f"{targets[-1]}: two of the outputs have this name; name another")


def publish(writers: Mapping[Path, Callable[[Path], None]]) -> None:
    """Each file is drafted beside its place. None is moved there until all are written."""
    with ExitStack() as stack:
        folders = (
            stack.enter_context(tempfile.TemporaryDirectory(prefix=".giof-", dir=path.parent)) for path in writers
        )
        drafts = {path: Path(folder, path.name) for path, folder in zip(writers, folders, strict=True)}
        for path, write in writers.items():
            write(drafts[path])
        for path, draft in drafts.items():
            draft.replace(path)


def write_table(frame: pd.DataFrame, separator: str, decimal: str, path: Path) -> None:
    suffix, indexed = split_name(path)[1].lower(), not isinstance(frame.index, pd.RangeIndex)
    if suffix in PARQUET:
        frame.rename(columns=lambda label: str(label) or "timestamp").to_parquet(path, index=indexed)
        return
    levels = [frame.index.get_level_values(level).to_series() for level in range(frame.index.nlevels * indexed)]
    columns = [column.reset_index(drop=True) for column in (*levels, *(series for _, series in frame.items()))]
    names = ["" if column.name is None else str(column.name) for column in columns]
    if suffix == ".xlsx":
        _write_sheet(names, columns, path)
    else:
        texts = pd.DataFrame(dict(enumerate(_texts(column, decimal) for column in columns)))
        texts.to_csv(path, sep=separator, header=[*map(inert, names)], index=False)


def _texts(column: pd.Series, decimal: str) -> pd.Series:
    """A number gets the fewest digits that give it back exactly."""
    if column.dtype.kind == "f":
        digits = pa.array(column).cast(pa.string())
        return (digits if decimal == "." else pc.replace_substring(digits, ".", decimal)).to_pandas()
    if column.dtype.kind in "iub":
        return column
    codes, distinct = column.factorize()
    return pd.Series(pd.Index(distinct).astype(str).map(inert).to_numpy(object)[codes], dtype=object)


def _write_sheet(names: list[str], columns: list[pd.Series], path: Path) -> None:
    from openpyxl import Workbook  # Slow to import.
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return None if pd.isna(value) else value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        text.data_type = "s"  # Or one that starts with = would be a formula.
        return text

    def storable(column: pd.Series) -> pd.Series:
        if column.dtype == "float32":
            return _texts(column, ".").astype(float)
        return column.astype(str) if isinstance(column.dtype, pd.DatetimeTZDtype) else column

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.column_dimensions["A"].width = 20
    sheet.append([*map(cell, names)])
    for row in zip(*map(storable, columns), strict=True):
        sheet.append([*map(cell, row)])
    book.save(path)
