"""Read one sheet of an Excel workbook."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from giof.data.options import Options
from giof.data.table import FindHeader, Table, reading
from giof.data.text import HEAD_ROWS, Row, from_rows
from giof.errors import GiofError


class _Moment(str):
    """The text of a cell that holds a date, not one that spells it."""


def read_xlsx(path: Path, content: pa.Buffer, find_header: FindHeader, options: Options) -> Table:
    """The one sheet that has the header. A formula counts as the value that it last had."""
    import openpyxl  # Slow to import.

    with reading(path, "xlsx", Exception), warnings.catch_warnings(action="ignore"):
        sheets = openpyxl.load_workbook(pa.BufferReader(content), read_only=True, data_only=True).worksheets
        found, faults = {}, []
        for sheet in sheets:
            if head := [fields for _, fields in islice(_rows(sheet, options.decimal), HEAD_ROWS)]:
                try:
                    found[sheet.title] = sheet, *find_header(path, head)
                except GiofError as fault:
                    faults.append(fault)
        if not found:
            raise faults[0] if faults else GiofError(f"{path}: the file is empty; check the export")
        if options.sheet not in found and (len(found) > 1 or (options.sheet and len(sheets) > 1)):
            raise GiofError(f"{path}: set the option sheet to one of {', '.join(map(repr, found))}")
        sheet, names, start = found[options.sheet] if options.sheet in found else next(iter(found.values()))
        rows = list(_rows(sheet, options.decimal))[start:]
    table = from_rows(path, names, [(line, fields + [""] * (len(names) - len(fields))) for line, fields in rows], ",")
    dated = [all(i < len(row) and isinstance(row[i], _Moment) for _, row in rows) for i in range(len(names))]
    columns = [
        cells.cast(pa.timestamp("us")) if own else cells for cells, own in zip(table.columns, dated, strict=True)
    ]
    return replace(table, columns=columns, counted="row")


def _rows(sheet: Any, decimal: str | None) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs store wrong ones.
    for line, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if any(fields := [_text(cell, decimal) for cell in cells]):
            yield line, fields


def _text(cell: object, decimal: str | None) -> str:
    if isinstance(cell, datetime):  # Stored as a fraction of a day, which may fall just short.
        return _Moment(f"{cell + timedelta(milliseconds=500):%Y-%m-%d %H:%M:%S}")
    if isinstance(cell, time):
        return _text(datetime.combine(datetime(2000, 1, 1), cell), decimal)[11:]
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    return "" if cell is None else str(cell).strip()
