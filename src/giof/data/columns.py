"""Which row of a table of readings is its header, and what each column is for."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from giof.data.conditions import Condition
from giof.data.ids import ID_NAMES
from giof.data.options import Options, listed
from giof.data.table import Table, is_empty, key, named
from giof.data.text import extent
from giof.data.times import EXAMPLE, holds_clocks, holds_times, looks_like_time
from giof.errors import GiofError

_NO_TIMES = f"no column holds timestamps; give each row one, like {EXAMPLE}"


@dataclass(frozen=True)
class Columns:
    """Positions in a table. A wide one has no `id`, and a column of `values` for each sensor."""

    #: The timestamp, or the date and the time of day.
    time: tuple[int, ...]
    id: int | None
    values: tuple[int, ...]
    valid: tuple[Condition, ...]
    where: tuple[Condition, ...]

    @property
    def own(self) -> list[int]:
        """Those that make up the readings, in the table's order."""
        return sorted({*self.time, *listed(self.id), *self.values})

    @property
    def needed(self) -> set[int]:
        return {*self.own, *(condition.column for condition in self.valid + self.where)}


def find_header(options: Options, path: Path, head: list[list[str]]) -> tuple[list[str], int]:
    """The header is the widest row above the first timestamp; what precedes it is a title."""
    stamps = [(r, c) for r, row in enumerate(head) for c, field in enumerate(row) if looks_like_time(field)]
    if not stamps:
        raise GiofError(f"{path}: {'there are no rows below the header, so ' * (not head[1:])}{_NO_TIMES}")
    votes = Counter(column for _, column in stamps)
    most = max(votes.values())
    dated = [row for row, column in stamps if votes[column] == most]
    first = next((row for row in dated if extent(head[row]) > 1), dated[0])  # a lone date may be a title
    header = max(range(first), key=lambda row: extent(head[row]), default=None)
    width = max(map(extent, head[first:]))
    if header is not None and extent(head[first - 1]) == width and extent(head[header]) > max(map(len, head[first:])):
        header = first - 1  # The widest row is a title with separators in it.
    if str(options.id).isdecimal() and (header is None or extent(head[header]) < 3):
        return [""] * max(map(len, head[first:])), first
    if header is None:
        raise GiofError(
            f"{path}: the first row holds a timestamp; put a row of sensor ids above the readings or, "
            "for a long table, give the option id and the option value as positions"
        )
    return head[header], header + 1


def find_columns(options: Options, table: Table) -> Columns:
    time = _find_time(table, options)
    valid, where = (
        tuple(Condition.parse(text, table, option) for text in listed(getattr(options, option)))
        for option in ("valid", "where")
    )
    spare = [column for column in range(len(table.names)) if column not in time]
    sensor = table.find(options.id, "id") if options.id is not None else _find_id(table, spare)
    taken = {sensor, *(condition.column for condition in valid + where)}
    # An index with no name holds row numbers.
    values = [c for c in spare if c not in taken and (table.names[c] or c >= table.levels)]
    if options.value is not None:
        values = [table.find(options.value, "value")]
        if sensor is None:
            raise GiofError(f"{table.path}: set the option id to the column of sensor ids, since it has a value column")
    elif sensor is not None:
        values = _only_value(table, sensor, values, [condition.column for condition in valid])
    if sensor is not None and len({*time, sensor, *values}) != len(time) + 2:
        raise GiofError(f"{table.path}: the time, the id and the value each need a column of their own")
    return Columns(time, sensor, tuple(values), valid, where)


def _find_time(table: Table, options: Options) -> tuple[int, ...]:
    given = listed(options.time)
    if len(given) == 1 and isinstance(given[0], str) and given[0] not in table.names:
        given = [part.strip() for part in given[0].split(",")]
    if len(given) > 2:
        raise GiofError(f"the option time takes one column, or a date and a time of day, not {len(given)} columns")
    if given:
        return tuple(dict.fromkeys(table.find(column, "time") for column in given))
    date = next((column for column, cells in enumerate(table.columns) if holds_times(cells)), None)
    if date is None:
        raise GiofError(f"{table.path}: {_NO_TIMES}")
    beside = date + 1 < len(table.columns) and holds_clocks(table.columns[date + 1])
    return (date, date + 1) if beside else (date,)


def _find_id(table: Table, spare: list[int]) -> int | None:
    keys = [key(name) for name in table.names]
    return next((column for name in ID_NAMES for column in named(keys, key(name)) if column in spare), None)


def _only_value(table: Table, sensor: int, others: list[int], flags: list[int]) -> list[int]:
    others = [column for column in others if table.names[column] or not is_empty(table.columns[column])]
    found = [column for column in others if table.names[column]] or others or sorted(set(flags))
    if len(found) != 1:
        raise GiofError(
            f"{table.path}: its column {table.title(sensor)} makes it a long table; set the option value to the "
            f"column of readings, among {', '.join(map(table.title, found))[:200] or 'none'}"
        )
    return found
