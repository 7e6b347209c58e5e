"""This module splits a delimited text file into fields. Nothing is interpreted here: every field stays text.

Python's `csv` splits the first rows, in which the header is looked for, and any row of an unusual width. Arrow splits
all the others, since it is much faster.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from giof.data.table import ChooseColumns, FindHeader, Table, first_row, nulls, refuse_size, reporting_errors
from giof.errors import GiofError

#: The separator and the header are looked for in so many rows.
HEAD_ROWS = 100
#: The comma comes last, because it may be a decimal mark.
SEPARATORS = "\t;|,"
#: The separator is looked for in so many characters of a line.
_LINE_START = 10_000
_BLOCK_BYTES = 2**24


class Row(NamedTuple):
    """A row is the fields of one record, with the number of the line on which it starts."""

    line: int
    fields: list[str]


def read_text(
    path: Path, content: pa.Buffer, find_header: FindHeader, choose_columns: ChooseColumns, encoding: str | None
) -> Table:
    """Read the chosen columns of a text file, without its title and its empty rows."""
    fix = "save it as CSV in UTF-8, or set the option encoding, such as to cp1252 or utf-16"
    with reporting_errors(path, f"CSV in {encoding or 'UTF-8'}", UnicodeError, pa.ArrowInvalid, fix=fix):
        if encoding:
            content = pa.py_buffer(str(content, encoding).encode())
        filled_lines = (line for line in _lines(content) if line.strip())
        first_lines = list(islice(filled_lines, HEAD_ROWS))
        separator = _find_separator(first_lines)
        first_rows = list(islice(_split(path, _lines(content), separator), HEAD_ROWS))
        if not first_rows:
            raise GiofError(f"{path}: the file is empty; check the export")

        names, first_data_row = find_header(path, [row.fields for row in first_rows])
        data_rows = first_rows[first_data_row:]
        head = from_rows(path, names, data_rows, separator)
        chosen = sorted(choose_columns(head))

        longest_line = max(len(line.encode()) for line in first_lines)
        estimated_rows = content.size // longest_line
        refuse_size(path, estimated_rows, len(chosen))

        widths = Counter(len(row.fields) for row in data_rows)
        usual_width, _ = widths.most_common(1)[0]
        table = _read_body(content, head, data_rows[0].line, usual_width, chosen)
        table = _without_empty_rows(table, chosen)

    if any(f'{separator} "' in line for line in first_lines):  # Arrow takes quotes after a blank for text.
        for column in chosen:
            table.columns[column] = pc.replace_substring_regex(table.columns[column], r'^"(.*)"$', r"\1")
    return table


def from_rows(
    path: Path | str, names: list[str], rows: list[Row], separator: str | None, fewest_fields: int = 0
) -> Table:
    """Make a table of text from rows. Only empty fields at a row's end may be added or removed to make it fit.

    A row needs a field for each name or, if the file has no header, `fewest_fields`.
    """
    if not rows:
        raise GiofError(f"{path}: there are no rows below the header; check the export")
    width = len(names)
    has_header = any(names)
    needed = filled_width(names) or fewest_fields
    for line, fields in rows:
        is_too_long = has_header and any(fields[width:])
        if len(fields) < needed or is_too_long:
            raise _wrong_width(path, line, fields[0], len(fields), needed)

    fitted_rows = [padded(row.fields, width)[:width] for row in rows]
    columns = [pa.chunked_array([cells], pa.string()) for cells in zip(*fitted_rows, strict=True)]
    lines = np.array([row.line for row in rows])
    return Table(path, names, columns, row_numbers=lines, row_word="line", separator=separator)


def filled_width(fields: list[str]) -> int:
    """Count the fields of a row, without the empty ones at its end."""
    width = len(fields)
    while width and not fields[width - 1].strip():
        width -= 1
    return width


def padded(fields: list[str], width: int) -> list[str]:
    """Add empty fields to a row that has fewer than `width`."""
    return fields + [""] * (width - len(fields))


def _wrong_width(path: Path | str, line: int, first_field: str, found: int, needed: int) -> GiofError:
    return GiofError(
        f"{path}, line {line}: the row that starts with {first_field[:40]!r} has {found} "
        f"fields, not {needed}; give it one for each column, or remove it"
    )


def _lines(content: pa.Buffer) -> Iterable[str]:
    return io.TextIOWrapper(pa.BufferReader(content), "utf-8-sig", newline="")


def _find_separator(lines: list[str]) -> str:
    """Find the separator that is in most lines. Of several, take the first that gives most lines one width."""
    line_starts = [line[:_LINE_START] for line in lines]
    below_any_title = line_starts[len(lines) // 2 :]
    candidates = []
    for separator in SEPARATORS:
        lines_with_it = sum(separator in line for line in below_any_title)
        if lines_with_it > len(below_any_title) / 2:
            candidates.append(separator)
    if not candidates:
        return ","
    if len(candidates) == 1:
        return candidates[0]
    return max(candidates, key=lambda separator: _lines_of_one_width(line_starts, separator))


def _lines_of_one_width(lines: list[str], separator: str) -> int:
    """Count the lines that this separator splits into the commonest number of fields, other than one."""
    widths: Counter[int] = Counter()
    for line in lines:
        fields = next(csv.reader([line], delimiter=separator), [])
        if len(fields) > 1:
            widths[len(fields)] += 1
    return max(widths.values(), default=0)


def _split(path: Path | str, lines: Iterable[str], separator: str | None, first_line: int = 1) -> Iterator[Row]:
    """Yield the rows that are not empty, with their fields trimmed."""
    reader = csv.reader(lines, delimiter=separator or ",", skipinitialspace=True, strict=True)
    line = first_line
    try:
        for untrimmed in reader:
            fields = [field.strip() for field in untrimmed]
            if any(fields):
                yield Row(line, fields)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise GiofError(f"{path}, line {line}: cannot be split ({error}); check its quotation marks") from error


def _read_body(content: pa.Buffer, head: Table, first_line: int, width: int, chosen: list[int]) -> Table:
    """Read the `chosen` columns from `first_line` on. Most rows have `width` fields."""
    # Fields beyond the header are read to see that they are empty, and the last to see that its quotation ends.
    beyond_header = range(len(head.names), width) if any(head.names) else range(0)
    last_column = width - 1
    wanted = sorted(column for column in {*chosen, *beyond_header, last_column} if column < width)
    untrimmed, odd_lines = _split_with_arrow(content, head.separator, first_line, width, wanted)
    cells = {column: pc.utf8_trim_whitespace(untrimmed[column]) for column in wanted}

    all_lines = first_line + np.arange(len(cells[last_column]) + len(odd_lines))
    lines = np.delete(all_lines, np.array(list(odd_lines), int) - first_line)
    if len(lines) and "\n" in untrimmed[last_column][-1].as_py():  # Arrow lets an open quotation run to the end.
        raise GiofError(f"{head.path}, line {lines[-1]}: cannot be split; check its quotation marks")
    for column in beyond_header:
        row = first_row(pc.not_equal(cells[column], ""))
        if row is not None:
            first_field = cells[chosen[0]][row].as_py()
            raise _wrong_width(head.path, lines[row], first_field, width, filled_width(head.names))

    columns = [nulls(len(lines))] * len(head.names)
    for column in chosen:
        columns[column] = cells[column] if column < width else pa.chunked_array([pa.repeat("", len(lines))])
    table = replace(head, columns=columns, row_numbers=lines)

    odd_rows: list[Row] = []
    for line, text in odd_lines.items():
        odd_rows += _split(head.path, io.StringIO(text), head.separator, line)
    if not odd_rows:
        return table
    odd_table = from_rows(head.path, head.names, odd_rows, head.separator, fewest_fields=chosen[-1] + 1)
    return _merge_by_line(table, odd_table, chosen)


def _split_with_arrow(
    content: pa.Buffer, separator: str | None, first_line: int, width: int, wanted: list[int]
) -> tuple[dict[int, pa.ChunkedArray], dict[int, str]]:
    """Return the `wanted` columns of the rows with `width` fields, and the text of each other row by its line."""
    odd_lines: dict[int, str] = {}

    def put_aside(row: arrow_csv.InvalidRow) -> str:
        odd_lines[row.number] = row.text
        return "skip"

    all_keys = [str(column) for column in range(width)]
    wanted_keys = [str(column) for column in wanted]
    read_options = arrow_csv.ReadOptions(
        use_threads=False,  # On several threads, Arrow does not know the numbers of the rows.
        block_size=_BLOCK_BYTES,
        skip_rows=first_line - 1,
        column_names=all_keys,
    )
    parse_options = arrow_csv.ParseOptions(
        delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=put_aside
    )
    convert_options = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(wanted_keys, pa.string()), include_columns=wanted_keys
    )
    stored = arrow_csv.read_csv(pa.BufferReader(content), read_options, parse_options, convert_options)
    return {column: stored[str(column)] for column in wanted}, odd_lines


def _merge_by_line(table: Table, more: Table, chosen: list[int]) -> Table:
    """Put the rows of two tables from one file back into that file's order."""
    columns = list(table.columns)
    for column in chosen:
        columns[column] = pa.chunked_array(table.columns[column].chunks + more.columns[column].chunks)
    lines = np.r_[table.row_numbers, more.row_numbers]
    merged = replace(table, columns=columns, row_numbers=lines)
    return merged.take(lines.argsort(kind="stable"), set(chosen))


def _without_empty_rows(table: Table, chosen: list[int]) -> Table:
    is_empty = np.ones(len(table), bool)
    for column in chosen:
        is_empty &= pc.equal(table.columns[column], "").to_numpy()
        if not is_empty.any():
            return table
    return table.take(np.flatnonzero(~is_empty), set(chosen))
