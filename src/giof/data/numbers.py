"""Turn columns into numbers, with one decimal mark for the whole file."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.table import Table, is_text
from giof.errors import GiofError

MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "-", "--", "?")
_MISSING = pa.array(MISSING_WORDS)
_SPACERS = " '\u00a0\u2009\u202f\u2019"  # these group digits, and are never a decimal mark
_EITHER_WAY = r"^[-+\x{2212}]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 and 1.234
_SET_DECIMAL = "set the option decimal to '.' or ','"


@dataclass(frozen=True)
class Notation:
    mark: str
    grouped: bool  # whether the other mark may separate thousands

    @property
    def other(self) -> str:
        return "," if self.mark == "." else "."

    @property
    def groupers(self) -> str:
        return _SPACERS + (self.other if self.grouped else "")

    @property
    def pattern(self) -> str:
        whole = rf"(\d+|[1-9]\d{{0,2}}([{self.groupers}]\d{{3}})+)"
        return rf"^[-+]?({whole}([{self.mark}]\d*)?|[{self.mark}]\d+)([eE][-+]?\d+)?$"


def as_number(given: object) -> float | None:
    """An option's value as a finite number, if it is one."""
    with suppress(ValueError):
        number = float(str(given).replace(",", "."))
        return number if math.isfinite(number) else None
    return None


def as_stored(numbers: float | list[float], cells: pa.ChunkedArray) -> np.ndarray:
    """Rounded as they would be in that column, where 0.7 or -99.9 may not be what they are here."""
    return np.array(numbers, np.float32 if cells.type == pa.float32() else np.float64)


def read_numbers(table: Table, columns: Sequence[int], decimal: str | None) -> Iterator[np.ndarray]:
    """Yield each of these columns as finite float64 values, with NaN where a cell is missing."""
    return read_in(find_notation(table, columns, decimal), table, columns)


def find_notation(table: Table, columns: Sequence[int], decimal: str | None) -> Notation:
    if decimal not in (None, ".", ","):
        raise GiofError(f"{table.path}: {decimal!r} is no decimal mark; {_SET_DECIMAL}")
    texts = [column for column in columns if is_text(table.columns[column])]
    return Notation(decimal, grouped=True) if decimal else _find_notation(table, texts)


def read_in(notation: Notation, table: Table, columns: Sequence[int]) -> Iterator[np.ndarray]:
    for column in columns:
        cells = table.columns[column]
        parsed = _parse(table, column, notation) if is_text(cells) else _widen(table, column)
        values = parsed.to_numpy()
        table.refuse(np.isinf(values), column, "is infinite; correct it")
        yield values


def _find_notation(table: Table, columns: list[int]) -> Notation:
    """Take the decimal mark from a number that can be read in one way only."""
    marks = [m for m in ".," if any(_holds(table.columns[column], m) for column in columns)]
    if not marks or (marks == ["."] and table.separator == ","):
        return Notation(".", grouped=False)
    if len(marks) == 2 and (cell := _find_cell(table, columns, r"\d,\d{3}\.\d|\d\.\d{3},\d")):
        return Notation(_last_mark(table, *cell), grouped=True)
    if cell := _find_cell(table, columns, r"[.,]\d", unless=_EITHER_WAY):
        return Notation(_last_mark(table, *cell), grouped=False)
    if cell := _find_cell(table, columns, _EITHER_WAY):
        raise table.fault(*cell, f"may have a decimal mark or a thousands separator; {_SET_DECIMAL}")
    return Notation(".", grouped=False)


def _holds(cells: pa.ChunkedArray, mark: str) -> bool:
    """The bytes of all cells are searched first, which takes a hundredth of the time."""
    stored = (chunk.buffers()[2] for chunk in cells.chunks)
    anywhere = any(mark.encode() in data.to_pybytes() for data in stored if data)
    return anywhere and pc.any(pc.match_substring(cells, mark)).as_py()


def _find_cell(table: Table, columns: list[int], pattern: str, unless: str = "^$") -> tuple[int, int] | None:
    for column in columns:
        cells = table.columns[column]
        found = pc.and_not(pc.match_substring_regex(cells, pattern), pc.match_substring_regex(cells, unless))
        if (row := pc.index(found, True).as_py()) >= 0:
            return row, column
    return None


def _last_mark(table: Table, row: int, column: int) -> str:
    return max(".,", key=table.columns[column][row].as_py().rfind)


def _parse(table: Table, column: int, notation: Notation) -> pa.ChunkedArray:
    cells = table.columns[column]
    if notation.mark == ".":
        with suppress(pa.ArrowInvalid):  # plain numbers need none of the slow work below
            return _without(cells, pc.equal(cells, "")).cast(pa.float64())
    cells = _without(cells, pc.is_in(pc.ascii_lower(cells), _MISSING))
    cells = pc.replace_substring(cells, "\u2212", "-")
    if (row := pc.index(pc.match_substring_regex(cells, notation.pattern), False).as_py()) >= 0:
        raise table.fault(row, column, _complaint(cells[row].as_py(), notation))
    cells = pc.replace_substring_regex(cells, f"[{notation.groupers}]", "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _without(cells: pa.ChunkedArray, absent: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(absent, None, cells) if pc.any(absent).as_py() else cells


def _complaint(text: str, notation: Notation) -> str:
    if notation.other in text and not any(map(str.isalpha, text)):
        return (
            f"does not fit the decimal mark {notation.mark!r}; use one mark throughout, "
            f"or {_SET_DECIMAL} to make the other one the thousands separator"
        )
    return "is not a number; correct it, remove its row or column, or name it with the option missing"


def _widen(table: Table, column: int) -> pa.ChunkedArray:
    cells = table.columns[column]
    kinds = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal, pa.types.is_null)
    if not any(is_kind(cells.type) for is_kind in kinds):
        raise GiofError(f"{table.path}, column {table.names[column]!r}: it holds {cells.type}, not numbers; remove it")
    return cells.cast(pa.float64(), safe=False)
