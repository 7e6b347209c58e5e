"""Every file format is turned into a `Table`, which holds a file's columns before they are interpreted."""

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

#: The most cells of a file, and the most steps times sensors.
MAX_CELLS = 4_000_000_000
_UNIT_IN_BRACKETS = r"[(\[].*[)\]]"

#: Gets a file's first rows, and returns the column names and the position of the first row of data.
FindHeader = Callable[[Path, list[list[str]]], tuple[list[str], int]]
#: Gets a file's first rows as a table, and returns the columns that are needed.
ChooseColumns = Callable[["Table"], Collection[int]]


@dataclass(frozen=True)
class Table:
    """A table holds named columns of equal length, and knows how to point a user to one of its cells.

    Text has no surrounding blanks, and a column that was not read holds nulls.
    """

    #: The file, or what a frame is called in messages.
    path: Path | str
    names: list[str]
    columns: list[pa.ChunkedArray]
    #: The number by which a user finds each row, if that is not 1, 2, 3 and so on.
    row_numbers: np.ndarray | None = None
    #: What such a number counts: "row" or "line".
    row_word: str = "row"
    separator: str | None = None
    #: The columns' labels in a pandas frame, which need not be text.
    labels: Sequence[Hashable] | None = None
    #: How many of the first columns were the index of that frame.
    index_levels: int = 0
    #: What the frame's columns are called as a whole.
    columns_name: Hashable = None

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def take(self, rows: np.ndarray, columns: Collection[int] | None = None) -> "Table":
        """Return a table of these rows. If `columns` are given, the others count as not read."""
        unread = nulls(len(rows))
        taken = []
        for column, cells in enumerate(self.columns):
            is_wanted = columns is None or column in columns
            taken.append(cells.take(rows) if is_wanted else unread)
        row_numbers = rows + 1 if self.row_numbers is None else self.row_numbers[rows]
        return replace(self, columns=taken, row_numbers=row_numbers)

    def describe_row(self, row: int) -> str:
        """Say where a user finds this row, such as "line 12"."""
        number = row + 1 if self.row_numbers is None else self.row_numbers[row]
        return f"{self.row_word} {number}"

    def describe_column(self, column: int) -> str:
        """Give a column's name in quotes or, if it has none, its position from 1."""
        return repr(self.names[column]) if self.names[column] else str(column + 1)

    def cell_error(self, row: int, column: int, problem: str) -> GiofError:
        """Make the error for one cell. `problem` continues a sentence that starts with the cell's value."""
        cell = self.columns[column][int(row)]
        text = cell.cast(pa.string()).as_py() or ""
        if len(text) > 60:
            text = text[:57] + "..."
        place = f"{self.path}, {self.describe_row(row)}, column {self.describe_column(column)}"
        return GiofError(f"{place}: {text!r} {problem}")

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        """Raise the error of the first row that is marked as bad, if there is one."""
        if bad.any():
            raise self.cell_error(int(bad.argmax()), column, problem)

    def find(self, column: Column, option: str) -> int:
        """Find the column that an option names, or gives the position of."""
        matches = columns_called(self.names, column) if isinstance(column, str) else []
        if len(matches) > 1:
            raise GiofError(f"{self.path}: two columns are called {column!r}; give the option {option} a position")
        if matches:
            return matches[0]
        if str(column).isdecimal() and 1 <= int(column) <= len(self.names):
            return int(column) - 1
        header = ", ".join(self.names)[:200]
        hint = f"its columns are {header!r}" if any(self.names) else "it has no header"
        raise GiofError(f"{self.path}: it has no column {column!r} for the option {option}; {hint}")


def columns_called(names: Sequence[str], wanted: str) -> list[int]:
    """Find the columns with exactly this name, or else with its `name_key`. A unit in `wanted` must be theirs."""
    exact = [column for column, name in enumerate(names) if name == wanted]
    if exact:
        return exact
    has_unit = re.search(_UNIT_IN_BRACKETS, wanted)
    simplify = _letters_and_digits if has_unit else name_key
    simplified = simplify(wanted)
    if not simplified:
        return []
    return [column for column, name in enumerate(names) if simplify(name) == simplified]


def name_key(name: str) -> str:
    """Strip a column's name of its letter case, its punctuation and a unit in brackets, for comparing."""
    return _letters_and_digits(re.sub(_UNIT_IN_BRACKETS, "", name))


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def nulls(rows: int) -> pa.ChunkedArray:
    """Make the stand-in for a column that was not read. It takes no memory."""
    return pa.chunked_array([pa.nulls(rows)])


def is_text(cells: pa.ChunkedArray) -> bool:
    """Tell whether a column has one of Arrow's types for text."""
    return cells.type in (pa.string(), pa.large_string())


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn a column into text, with "" for a null.

    Whole numbers get no point or exponent, since pandas turns ids into floats at any chance.
    """
    if pa.types.is_floating(cells.type):
        with suppress(pa.ArrowInvalid):
            cells = cells.cast(pa.int64())
    return cells.cast(pa.string()).fill_null("")


def is_empty(cells: pa.ChunkedArray) -> bool:
    """Tell whether a column holds nothing but nulls and empty text."""
    if cells.null_count == len(cells):
        return True
    return is_text(cells) and not pc.any(pc.not_equal(cells, "")).as_py()


def first_row(marks: pa.ChunkedArray, where: bool = True) -> int | None:
    """Find the first row whose mark equals `where`, if there is one. A null is neither true nor false."""
    row = pc.index(marks, where).as_py()
    return row if row >= 0 else None


def refuse_size(path: Path | str, rows: int, columns: int, what: str = "rows of {:,} columns") -> None:
    """Refuse a table of more than `MAX_CELLS` cells. `what` words its size, and gets the number of columns."""
    if rows * columns > MAX_CELLS:
        raise GiofError(
            f"{path}: {rows:,} {what.format(columns)} exceed the limit of {MAX_CELLS:,} cells; "
            "use a shorter period or fewer sensors"
        )


@contextmanager
def reporting_errors(
    path: Path, kind: str, *errors: type[Exception], fix: str = "copy it again, or save it as CSV in UTF-8"
) -> Iterator[None]:
    """Report a library's `errors`, while it reads a file of this `kind`, as a GiofError."""
    reported: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except GiofError:
        raise
    except reported as error:
        reason = " ".join(str(error).split())[:200]
        raise GiofError(f"{path}: cannot be read as {kind} ({reason}); {fix}") from error
