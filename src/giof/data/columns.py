"""This module finds which row of a table of readings is its header, and what each column is for."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from giof.data.conditions import RowCondition
from giof.data.ids import ID_NAMES
from giof.data.options import Options, listed
from giof.data.table import Table, columns_called, is_empty, name_key
from giof.data.text import filled_width
from giof.data.times import EXAMPLE, holds_clocks, holds_times, looks_like_time
from giof.errors import GiofError

_NO_TIMES = f"no column holds timestamps; give each row one, like {EXAMPLE}"
#: The time, the id and the value.
_LONG_TABLE_WIDTH = 3


@dataclass(frozen=True)
class Columns:
    """These positions say what a table's columns are for. A wide table has no `id`, and `values` for each sensor."""

    #: The timestamp, or the date and the time of day.
    time: tuple[int, ...]
    id: int | None
    values: tuple[int, ...]
    valid: tuple[RowCondition, ...]
    where: tuple[RowCondition, ...]

    @property
    def of_readings(self) -> list[int]:
        """List the columns of the time, the id and the values, in the table's order."""
        return sorted({*self.time, *listed(self.id), *self.values})

    @property
    def needed(self) -> set[int]:
        """Give all the columns that have to be read, which includes those that a condition tests."""
        tested = {condition.column for condition in self.valid + self.where}
        return set(self.of_readings) | tested


def find_header(options: Options, path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    """Find the column names among a file's first rows, and the position of the first row of data.

    The header is the widest row above the first timestamp, and what precedes it is a title. A long table whose
    columns are given by position may have no header. Its names are then empty.
    """
    first_dated = _first_dated_row(path, head)
    body = head[first_dated:]
    body_fields = max(len(fields) for fields in body)
    body_width = max(filled_width(fields) for fields in body)
    widths_above = [filled_width(fields) for fields in head[:first_dated]]

    header_row = None
    if widths_above:
        header_row = widths_above.index(max(widths_above))
        widest_is_a_title = widths_above[header_row] > body_fields  # It has separators in it.
        if widest_is_a_title and widths_above[-1] == body_width:
            header_row = first_dated - 1

    id_is_a_position = str(options.id).isdecimal()
    if id_is_a_position and (header_row is None or widths_above[header_row] < _LONG_TABLE_WIDTH):
        return [""] * body_fields, first_dated
    if header_row is None:
        raise GiofError(
            f"{path}: the first row holds a timestamp; put a row of sensor ids above the readings or, "
            "for a long table, give the option id and the option value as positions"
        )
    return head[header_row], header_row + 1


def _first_dated_row(path: Path, head: list[list[str]]) -> int:
    """Find the first row with a timestamp in the column that has most of them."""
    dated_cells = []
    for row, fields in enumerate(head):
        dated_cells += [(row, column) for column, field in enumerate(fields) if looks_like_time(field)]
    if not dated_cells and len(head) < 2:
        raise GiofError(f"{path}: there are no rows below the header, so {_NO_TIMES}")
    if not dated_cells:
        raise GiofError(f"{path}: {_NO_TIMES}")

    counts = Counter(column for _, column in dated_cells)
    most = max(counts.values())
    dated_rows = [row for row, column in dated_cells if counts[column] == most]
    for row in dated_rows:
        if filled_width(head[row]) > 1:  # A lone date may be a title.
            return row
    return dated_rows[0]


def find_columns(options: Options, table: Table) -> Columns:
    """Decide what each column is for, from the options or else from its name and its first cells."""
    time = _find_time(table, options)
    valid = tuple(RowCondition.parse(text, table, "valid") for text in listed(options.valid))
    where = tuple(RowCondition.parse(text, table, "where") for text in listed(options.where))
    id_column = _find_id(table, time) if options.id is None else table.find(options.id, "id")

    tested = {condition.column for condition in valid + where}
    row_numbers = {column for column in range(table.index_levels) if not table.names[column]}
    taken = {*time, id_column, *tested, *row_numbers}
    values = [column for column in range(len(table.names)) if column not in taken]

    if options.value is not None:
        values = [table.find(options.value, "value")]
        if id_column is None:
            raise GiofError(f"{table.path}: set the option id to the column of sensor ids, since it has a value column")
    elif id_column is not None:
        values = [_find_value(table, id_column, values, valid)]

    if id_column is not None:
        roles = [*time, id_column, *values]
        if len(set(roles)) < len(roles):
            raise GiofError(f"{table.path}: the time, the id and the value each need a column of their own")
    return Columns(time, id_column, tuple(values), valid, where)


def _find_time(table: Table, options: Options) -> tuple[int, ...]:
    """Find the column of timestamps, or the columns of the date and the time of day."""
    given = listed(options.time)
    if len(given) == 1 and isinstance(given[0], str) and given[0] not in table.names:
        given = [name.strip() for name in given[0].split(",")]
    if len(given) > 2:
        raise GiofError(f"the option time takes one column, or a date and a time of day, not {len(given)} columns")
    if given:
        columns = tuple(table.find(column, "time") for column in given)
        return columns[:1] if columns[0] == columns[-1] else columns

    for column, cells in enumerate(table.columns):
        if holds_times(cells):
            following = column + 1
            if following < len(table.columns) and holds_clocks(table.columns[following]):
                return column, following
            return (column,)
    raise GiofError(f"{table.path}: {_NO_TIMES}")


def _find_id(table: Table, time: tuple[int, ...]) -> int | None:
    """Find the column that is named like sensor ids. A wide table has none."""
    keys = [name_key(name) for name in table.names]
    for name in ID_NAMES:
        for column in columns_called(keys, name_key(name)):
            if column not in time:
                return column
    return None


def _find_value(table: Table, id_column: int, spare: list[int], valid: tuple[RowCondition, ...]) -> int:
    """Find the one column that can hold a long table's readings, preferring a spare one with a name."""
    candidates = [column for column in spare if table.names[column]]
    if not candidates:
        candidates = [column for column in spare if not is_empty(table.columns[column])]
    if not candidates:  # The readings themselves may be tested, as in `speed>0`.
        candidates = sorted({condition.column for condition in valid})
    if len(candidates) != 1:
        choices = ", ".join(table.describe_column(column) for column in candidates)
        raise GiofError(
            f"{table.path}: its column {table.describe_column(id_column)} makes it a long table; "
            f"set the option value to the column of readings, among {choices[:200] or 'none'}"
        )
    return candidates[0]
