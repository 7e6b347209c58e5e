"""A file's columns before they are interpreted: what every file format is turned into."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from giof.errors import GiofError


@dataclass(frozen=True)
class Table:
    """Named columns of equal length. Those of a text file are text, with surrounding blanks stripped."""

    path: Path
    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray | None = None  # the line of each row, in a text file
    separator: str | None = None

    def place(self, row: int) -> str:
        """Where a user finds this row."""
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def fault(self, row: int, column: int, problem: str) -> GiofError:
        """The error for one cell. `problem` continues a sentence that starts with the cell's value."""
        name = repr(self.names[column]) if self.names[column] else column + 1
        value = self.columns[column][int(row)].cast(pa.string()).as_py() or ""
        shown = value if len(value) <= 60 else value[:57] + "..."
        return GiofError(f"{self.path}, {self.place(row)}, column {name}: {shown!r} {problem}")

    def refuse(self, bad: np.ndarray, column: int, problem: str) -> None:
        """Raise the fault of the first row that is marked as bad, if there is one."""
        if bad.any():
            raise self.fault(int(bad.argmax()), column, problem)


def is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


@contextmanager
def reading(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """Report a missing file, and a library's `errors` while it reads one of this `kind`, as a GiofError."""
    if not path.is_file():
        raise GiofError(f"{path}: there is no such file; check the path")
    faults: tuple[type[Exception], ...] = (OSError, *errors)
    try:
        yield
    except GiofError:
        raise
    except faults as error:
        reason = " ".join(str(error).split())
        fix = "copy it again, or save it as CSV in UTF-8"
        raise GiofError(f"{path}: cannot be read as {kind} ({reason}); {fix}") from error
