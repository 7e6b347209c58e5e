"""This module reads one sheet of an Excel workbook, by turning its cells into the fields of a text file."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from giof.data.options import Options
from giof.data.table import FindHeader, Table, reporting_errors
from giof.data.text import HEAD_ROWS, Row, from_rows, padded
from giof.errors import GiofError

#: A time is stored as a fraction of a day, which may fall just short. Adding this rounds it to the second.
_HALF_A_SECOND = timedelta(milliseconds=500)


class _DateText(str):
    """This is the text of a cell that holds a date, as opposed to one that spells a date."""


class _Candidate(NamedTuple):
    """A candidate is a sheet in which a header was found."""

    sheet: Any
    names: list[str]
    first_data_row: int


def read_xlsx(path: Path, content: pa.Buffer, find_header: FindHeader, options: Options) -> Table:
    """Read the one sheet that has a header. A formula counts as the value that it last had."""
    import openpyxl  # Slow to import.

    with reporting_errors(path, "xlsx", Exception), warnings.catch_warnings(action="ignore"):
        workbook = openpyxl.load_workbook(pa.BufferReader(content), read_only=True, data_only=True)
        sheet, names, first_data_row = _choose_sheet(path, workbook.worksheets, find_header, options)
        rows = list(_rows(sheet, options.decimal))[first_data_row:]

    rows = [Row(row.line, padded(row.fields, len(names))) for row in rows]
    table = from_rows(path, names, rows, separator=",")
    columns = []
    for column, cells in enumerate(table.columns):
        holds_dates = all(isinstance(row.fields[column], _DateText) for row in rows)
        columns.append(cells.cast(pa.timestamp("us")) if holds_dates else cells)
    return replace(table, columns=columns, row_word="row")


def _choose_sheet(path: Path, sheets: list[Any], find_header: FindHeader, options: Options) -> _Candidate:
    candidates = {}
    errors = []
    for sheet in sheets:
        head = [row.fields for row in islice(_rows(sheet, options.decimal), HEAD_ROWS)]
        if not head:
            continue
        try:
            names, first_data_row = find_header(path, head)
        except GiofError as error:
            errors.append(error)
        else:
            candidates[sheet.title] = _Candidate(sheet, names, first_data_row)

    if not candidates and errors:
        raise errors[0]
    if not candidates:
        raise GiofError(f"{path}: the file is empty; check the export")
    if options.sheet in candidates:
        return candidates[options.sheet]
    # The option is ignored in a workbook of one sheet: it may be meant for another file.
    asked_for_another = bool(options.sheet) and len(sheets) > 1
    if len(candidates) > 1 or asked_for_another:
        titles = ", ".join(repr(title) for title in candidates)
        raise GiofError(f"{path}: set the option sheet to one of {titles}")
    return next(iter(candidates.values()))


def _rows(sheet: Any, decimal: str | None) -> Iterator[Row]:
    """Yield the rows that are not empty."""
    sheet.reset_dimensions()  # Some programs store wrong ones.
    for line, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        fields = [_cell_as_text(cell, decimal) for cell in cells]
        if any(fields):
            yield Row(line, fields)


def _cell_as_text(cell: object, decimal: str | None) -> str:
    if cell is None:
        return ""
    if isinstance(cell, datetime):
        return _DateText(f"{cell + _HALF_A_SECOND:%Y-%m-%d %H:%M:%S}")
    if isinstance(cell, time):
        on_any_day = datetime.combine(datetime(2000, 1, 1), cell)
        return f"{on_any_day + _HALF_A_SECOND:%H:%M:%S}"
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal or ".")
    return str(cell).strip()
