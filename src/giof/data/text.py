"""Split a delimited text file into fields. Nothing is interpreted here: every field stays text."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from giof.data.table import Choose, FindHeader, Table, nulls, reading, refuse_size
from giof.errors import GiofError

HEAD_ROWS = 100  # the separator and the header are looked for in these
SEPARATORS = "\t;|,"  # the comma comes last, because it may be a decimal mark
_BLOCK_BYTES = 2**24

Row = tuple[int, list[str]]  # a line number, and that line's fields


def read_text(path: Path, content: pa.Buffer, find_header: FindHeader, choose: Choose, encoding: str | None) -> Table:
    """Read a table without its empty rows."""
    fix = "save it as CSV in UTF-8, or set the option encoding, such as to cp1252 or utf-16"
    with reading(path, f"CSV in {encoding or 'UTF-8'}", UnicodeError, pa.ArrowInvalid, fix=fix):
        if encoding:
            content = pa.py_buffer(str(content, encoding).encode())
        first_lines = list(islice(filter(str.strip, _lines(content)), HEAD_ROWS))
        separator = _find_separator(first_lines)
        rows = list(islice(_split(path, _lines(content), separator), HEAD_ROWS))
        if not rows:
            raise GiofError(f"{path}: the file is empty; check the export")
        names, start = find_header(path, [fields for _, fields in rows])
        head = from_rows(path, names, rows[start:], separator)
        chosen = sorted(choose(head))
        refuse_size(path, content.size // max(len(line.encode()) for line in first_lines), len(chosen))
        width = Counter(len(fields) for _, fields in rows[start:]).most_common(1)[0][0]
        table = _without_empty_rows(_body(content, head, rows[start][0], width, chosen), chosen)
    if any(f'{separator} "' in line for line in first_lines):  # Arrow takes quotes after a blank for text.
        for column in chosen:
            table.columns[column] = pc.replace_substring_regex(table.columns[column], r'^"(.*)"$', r"\1")
    return table


def from_rows(path: Path | str, names: list[str], rows: list[Row], separator: str | None, needed: int = 0) -> Table:
    """Only empty fields at a row's end may be added or removed. With no header, a row has `needed` fields or more."""
    if not rows:
        raise GiofError(f"{path}: there are no rows below the header; check the export")
    width, needed = len(names), extent(names) or needed
    for line, fields in rows:
        if len(fields) < needed or (any(names) and any(fields[width:])):
            raise GiofError(
                f"{path}, line {line}: the row that starts with {fields[0][:40]!r} has {len(fields)} "
                f"fields, not {needed}; give it one for each column, or remove it"
            )
    columns = zip(*((fields + [""] * (width - len(fields)))[:width] for _, fields in rows), strict=True)
    lines = np.array([line for line, _ in rows])
    return Table(path, names, [pa.chunked_array([cells], pa.string()) for cells in columns], lines, "line", separator)


def extent(fields: list[str]) -> int:
    """The number of fields, without the empty ones at the end."""
    return max((position + 1 for position, field in enumerate(fields) if field.strip()), default=0)


def _lines(content: pa.Buffer) -> Iterable[str]:
    return io.TextIOWrapper(pa.BufferReader(content), "utf-8-sig", newline="")


def _find_separator(lines: list[str]) -> str:
    """The first that is in most lines, unless their numbers of fields then differ, and under another they do not."""
    body = [line[:10_000] for line in lines[len(lines) // 2 :]]  # below any title
    found = [separator for separator in SEPARATORS if 2 * sum(separator in line for line in body) > len(body)]
    if len(found) < 2:
        return next(iter(found), ",")

    def agreeing(separator: str) -> int:
        widths = Counter(len(next(csv.reader([line[:10_000]], delimiter=separator), [])) for line in lines)
        return max((count for width, count in widths.items() if width > 1), default=0)

    return max(found, key=agreeing)


def _split(path: Path | str, lines: Iterable[str], separator: str | None, first: int = 1) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator or ",", skipinitialspace=True, strict=True)
    line = first
    try:
        for fields in reader:
            if any(fields := [field.strip() for field in fields]):
                yield line, fields
            line = first + reader.line_num
    except csv.Error as error:
        raise GiofError(f"{path}, line {line}: cannot be split ({error}); check its quotation marks") from error


def _body(content: pa.Buffer, head: Table, first: int, width: int, chosen: list[int]) -> Table:
    """The `chosen` columns from the line `first` on. Arrow takes the rows of `width` fields, and hands us the rest."""
    odd: dict[int, str] = {}

    def put_aside(row: arrow_csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    keys = list(map(str, range(width)))
    beyond = range(len(head.names), width) if any(head.names) else range(0)
    read = [keys[column] for column in sorted({*chosen, *beyond, width - 1}) if column < width]
    stored = arrow_csv.read_csv(
        pa.BufferReader(content),
        # On several threads, Arrow does not know the numbers of the rows.
        arrow_csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, skip_rows=first - 1, column_names=keys),
        arrow_csv.ParseOptions(
            delimiter=head.separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=put_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(read, pa.string()), include_columns=read),
    )
    lines = np.delete(np.arange(len(stored) + len(odd)), np.array(list(odd), int) - first) + first
    cells = {int(name): pc.utf8_trim_whitespace(stored[name]) for name in read}
    if len(lines) and "\n" in stored[keys[-1]][-1].as_py():  # Arrow lets an open quotation run to the end.
        raise GiofError(f"{head.path}, line {lines[-1]}: cannot be split; check its quotation marks")
    for column in beyond:
        if (row := pc.index(pc.equal(cells[column], ""), False).as_py()) >= 0:
            from_rows(head.path, head.names, [(lines[row], [cells[chosen[0]][row].as_py(), *keys[1:]])], None)
    blank, unread = pa.chunked_array([pa.repeat("", len(lines))]), nulls(len(lines))
    columns = {column: cells.get(column, blank) for column in chosen}
    table = replace(head, columns=[columns.get(column, unread) for column in range(len(head.names))], lines=lines)
    rows = [row for line, text in odd.items() for row in _split(head.path, io.StringIO(text), head.separator, line)]
    return _merged(table, from_rows(head.path, head.names, rows, None, chosen[-1] + 1), chosen) if rows else table


def _merged(table: Table, more: Table, chosen: list[int]) -> Table:
    pairs = zip(table.columns, more.columns, strict=True)
    columns = [own if own.type != new.type else pa.chunked_array(own.chunks + new.chunks) for own, new in pairs]
    lines = np.r_[table.lines, more.lines]
    return replace(table, columns=columns, lines=lines).take(lines.argsort(kind="stable"), set(chosen))


def _without_empty_rows(table: Table, chosen: list[int]) -> Table:
    empty = np.ones(len(table), bool)
    for column in chosen:
        empty &= pc.equal(table.columns[column], "").to_numpy()
        if not empty.any():
            return table
    return table.take(np.flatnonzero(~empty), set(chosen))
