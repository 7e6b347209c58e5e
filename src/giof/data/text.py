"""Split a delimited text file into fields. Nothing is interpreted here: every field stays text."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.table import Table, reading
from giof.errors import GiofError

HEAD_ROWS = 100  # the separator and the header are looked for in these
SEPARATORS = "\t;|,"  # the comma comes last, because it may be a decimal mark
_BLOCK_CELLS = 2**17  # fields held as Python strings at one time

Row = tuple[int, list[str]]  # a line number, and that line's fields
FindHeader = Callable[[Path, list[list[str]]], tuple[list[str], int]]


def read_text(path: Path, find_header: FindHeader) -> Table:
    """Read a UTF-8 table, without its empty rows and its empty, unnamed columns.

    `find_header` gets the first rows, and returns the column names and the position of the first data row.
    """
    with reading(path, "CSV in UTF-8", UnicodeError), path.open(encoding="utf-8-sig", newline="") as file:
        first_lines = list(islice(filter(str.strip, file), HEAD_ROWS))
        separator = _find_separator(first_lines)
        file.seek(0)
        rows = _split(path, file, separator)
        head = [(line, [field.strip() for field in fields]) for line, fields in islice(rows, HEAD_ROWS)]
        if not head:
            raise GiofError(f"{path}: the file is empty; check the export")
        names, start = find_header(path, [fields for _, fields in head])
        if start >= len(head):
            raise GiofError(f"{path}: there are no rows below the header; check the export")
        columns, lines = _collect(_fit(path, chain(head[start:], rows), names), len(names))
    kept = [i for i, name in enumerate(names) if name or pc.any(pc.not_equal(columns[i], "")).as_py()]
    return Table(path, [names[i] for i in kept], [columns[i] for i in kept], lines, separator)


def extent(fields: list[str]) -> int:
    """The number of fields, without the empty ones at the end."""
    return max((position + 1 for position, field in enumerate(fields) if field.strip()), default=0)


def _find_separator(lines: list[str]) -> str:
    body = lines[len(lines) // 2 :]  # below any title
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in body) > len(body):
            return separator
    return ","


def _split(path: Path, lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise GiofError(f"{path}, line {line}: cannot be split ({error}); check its quotation marks") from error


def _fit(path: Path, rows: Iterable[Row], names: list[str]) -> Iterator[Row]:
    """Give every row the header's width. Only empty fields at the end may be added or removed."""
    width, needed = len(names), extent(names)
    for line, fields in rows:
        if len(fields) != width:
            if len(fields) < needed or extent(fields) > width:
                raise GiofError(
                    f"{path}, line {line}: the row that starts with {fields[0][:40]!r} has {len(fields)} "
                    f"fields, not {needed}; give it one for each column, or remove it"
                )
            fields = (fields + [""] * width)[:width]
        yield line, fields


def _collect(rows: Iterator[Row], width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[int] = []
    while block := list(islice(rows, max(256, _BLOCK_CELLS // width))):
        lines.extend(line for line, _ in block)
        cells = pa.array([fields for _, fields in block], pa.list_(pa.string())).flatten()
        by_column = np.arange(len(cells)).reshape(-1, width).T.ravel()
        cells = pc.utf8_trim_whitespace(cells).take(by_column)
        for position, column in enumerate(chunks):
            column.append(cells.slice(position * len(block), len(block)))
    return [pa.chunked_array(column) for column in chunks], np.array(lines)
