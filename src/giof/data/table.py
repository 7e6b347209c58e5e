"""A file's columns before they are interpreted: what every file format is turned into."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.options import Column
from giof.errors import GiofError

MAX_CELLS = 4_000_000_000  # of a file, and steps times sensors
_UNIT = r"[(\[].*[)\]]"

#: Gets a file's first rows, and returns the column names and the position of the first row of data.
FindHeader = Callable[[Path, list[list[str]]], tuple[list[str], int]]
#: Gets a file's first rows as a table, and returns the columns that are needed.
Choose = Callable[["Table"], Collection[int]]


@dataclass(frozen=True)
class Table:
    """Named columns of equal length. Text has no surrounding blanks, and a column that was not read holds nulls."""

    path: Path | str
    names: list[str]
    columns: list[pa.ChunkedArray]
    #: The number by which a user finds each row, and what such a number counts.
    lines: np.ndarray | None = None
    counted: str = "row"
    separator: str | None = None
    #: Of a pandas frame: the columns' own labels, and how many of the first were its index.
    labels: Sequence[Hashable] | None = None
    levels: int = 0
    #: What its columns are called as a whole.
    heading: Hashable = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def take(self, rows: np.ndarray, columns: Collection[int] | None = None) -> "Table":
        """These rows. Any other columns than `columns` count as not read."""
        unread, lines = nulls(len(rows)), rows + 1 if self.lines is None else self.lines[rows]
        kept = [cells.take(rows) if columns is None or i in columns else unread for i, cells in enumerate(self.columns)]
        return replace(self, columns=kept, lines=lines)

    def place(self, row: int) -> str:
        return f"{self.counted} {row + 1 if self.lines is None else self.lines[row]}"

    def title(self, column: int) -> str:
        return repr(self.names[column]) if self.names[column] else str(column + 1)

    def fault(self, row: int, column: int, problem: str) -> GiofError:
        """The error for one cell. `problem` continues a sentence that starts with the cell's value."""
        value = self.columns[column][int(row)].cast(pa.string()).as_py() or ""
        shown = value if len(value) <= 60 else value[:57] + "..."
        return GiofError(f"{self.path}, {self.place(row)}, column {self.title(column)}: {shown!r} {problem}")

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        """Raise the fault of the first row that is marked as bad, if there is one."""
        if bad.any():
            raise self.fault(int(bad.argmax()), column, problem)

    def find(self, column: Column, option: str) -> int:
        """The column that an option names, or gives the position of."""
        found = named(self.names, column) if isinstance(column, str) else []
        if len(found) > 1:
            raise GiofError(f"{self.path}: two columns are called {column!r}; give the option {option} a position")
        if not found and str(column).isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        if not found:
            names = f"its columns are {', '.join(self.names)[:200]!r}" if any(self.names) else "it has no header"
            raise GiofError(f"{self.path}: it has no column {column!r} for the option {option}; {names}")
        return found[0]


def named(names: Sequence[str], name: str) -> list[int]:
    """The columns with exactly this name, or else with its `key`. A unit in the name must be theirs."""
    exact = [column for column, other in enumerate(names) if other == name]
    fold = _letters if re.search(_UNIT, name) else key
    return exact or [column for column, other in enumerate(names) if fold(other) == fold(name) != ""]


def key(name: str) -> str:
    """A column's name without its letter case, its punctuation and a unit in brackets."""
    return _letters(re.sub(_UNIT, "", name))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def nulls(rows: int) -> pa.ChunkedArray:
    return pa.chunked_array([pa.nulls(rows)])


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole numbers have no point or exponent, since pandas turns ids into floats at any chance."""
    if pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid):
            column = column.cast(pa.int64())
    return column.cast(pa.string()).fill_null("")


def is_empty(column: pa.ChunkedArray) -> bool:
    return column.null_count == len(column) or (is_text(column) and not pc.any(pc.not_equal(column, "")).as_py())


def refuse_size(path: Path | str, rows: int, columns: int, what: str = "rows of {:,} columns") -> None:
    if rows * columns > MAX_CELLS:
        raise GiofError(
            f"{path}: {rows:,} {what.format(columns)} exceed the limit of {MAX_CELLS:,} cells; "
            "use a shorter period or fewer sensors"
        )


@contextmanager
def reading(
    path: Path, kind: str, *errors: type[Exception], fix: str = "copy it again, or save it as CSV in UTF-8"
) -> Iterator[None]:
    """Report a library's `errors`, while it reads a file of this `kind`, as a GiofError."""
    faults: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except GiofError:
        raise
    except faults as error:
        reason = " ".join(str(error).split())[:200]
        raise GiofError(f"{path}: cannot be read as {kind} ({reason}); {fix}") from error
