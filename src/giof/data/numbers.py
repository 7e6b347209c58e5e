"""This module turns columns into numbers, with one decimal mark for the whole file."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from giof.data.table import Table, first_row, is_text
from giof.errors import GiofError

MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "-", "--", "?")
_MISSING = pa.array(MISSING_WORDS)
_MINUS_SIGN = "\u2212"
#: Blanks and apostrophes group digits, and are never a decimal mark.
_SPACERS = " '\u00a0\u2009\u202f\u2019"
#: In 1,234 and 1.234, the mark may be the decimal one or separate thousands.
_AMBIGUOUS = rf"^[-+{_MINUS_SIGN}]?[1-9]\d{{0,2}}[.,]\d{{3}}$"
#: In 1,234.5 and 1.234,5, the last mark is the decimal one.
_BOTH_MARKS = r"\d,\d{3}\.\d|\d\.\d{3},\d"
_ANY_MARK = r"[.,]\d"
_SET_DECIMAL = "set the option decimal to '.' or ','"


@dataclass(frozen=True)
class Notation:
    """A notation says how one file writes its numbers."""

    decimal_mark: str
    #: Whether the other mark may separate thousands.
    grouped: bool

    @property
    def other_mark(self) -> str:
        """Give the one of the point and the comma that is not the decimal mark."""
        return "," if self.decimal_mark == "." else "."

    @property
    def thousands_separators(self) -> str:
        """Give all the characters that may stand between groups of three digits."""
        return _SPACERS + self.other_mark if self.grouped else _SPACERS

    @property
    def pattern(self) -> str:
        """Give the regular expression that a number in this notation matches."""
        whole = rf"(\d+|[1-9]\d{{0,2}}([{self.thousands_separators}]\d{{3}})+)"
        mark = f"[{self.decimal_mark}]"
        exponent = r"([eE][-+]?\d+)"
        return rf"^[-+]?({whole}({mark}\d*)?|{mark}\d+){exponent}?$"


def is_ambiguous(text: str) -> bool:
    """Tell whether this is a number such as 1,234 or 1.234, whose mark may separate decimals or thousands."""
    return re.match(_AMBIGUOUS, text) is not None


def as_number(given: object) -> float | None:
    """Read an option's value as a finite number with either decimal mark, or return None if it is not one."""
    try:
        number = float(str(given).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_stored(numbers: float | list[float], cells: pa.ChunkedArray) -> np.ndarray:
    """Round numbers as this column would, so that 0.7 or -99.9 can be found in a column of float32."""
    dtype = np.float32 if cells.type == pa.float32() else np.float64
    return np.array(numbers, dtype)


def read_numbers(table: Table, columns: Sequence[int], decimal: str | None) -> Iterator[np.ndarray]:
    """Yield each of these columns as finite float64 values, with NaN where a cell is missing."""
    notation = find_notation(table, columns, decimal)
    return (read_column(table, column, notation) for column in columns)


def find_notation(table: Table, columns: Sequence[int], decimal: str | None) -> Notation:
    """Take the notation from the option `decimal`, or else from the numbers in these columns."""
    if decimal not in (None, ".", ","):
        raise GiofError(f"{table.path}: {decimal!r} is no decimal mark; {_SET_DECIMAL}")
    if decimal:
        return Notation(decimal, grouped=True)
    text_columns = [column for column in columns if is_text(table.columns[column])]
    return _infer_notation(table, text_columns)


def read_column(table: Table, column: int, notation: Notation) -> np.ndarray:
    """Read one column as finite float64 values, with NaN where a cell is missing."""
    if is_text(table.columns[column]):
        numbers = _parse_text(table, column, notation).to_numpy()
    else:
        numbers = _as_float64(table, column).to_numpy()
    table.refuse(np.isinf(numbers), column, "is infinite; correct it")
    return numbers


def _infer_notation(table: Table, columns: list[int]) -> Notation:
    """Take the decimal mark from a number that can be read in one way only."""
    has_point = any(_contains(table.columns[column], ".") for column in columns)
    has_comma = any(_contains(table.columns[column], ",") for column in columns)
    if not has_comma and (not has_point or table.separator == ","):
        return Notation(".", grouped=False)

    if has_point and has_comma:
        cell = _find_cell(table, columns, _BOTH_MARKS)
        if cell:
            return Notation(_last_mark(table, *cell), grouped=True)

    cell = _find_cell(table, columns, _ANY_MARK, unless=_AMBIGUOUS)
    if cell:
        return Notation(_last_mark(table, *cell), grouped=False)

    cell = _find_cell(table, columns, _AMBIGUOUS)
    if cell:
        raise table.cell_error(*cell, f"may have a decimal mark or a thousands separator; {_SET_DECIMAL}")
    return Notation(".", grouped=False)


def _contains(cells: pa.ChunkedArray, mark: str) -> bool:
    """Tell whether any cell has this mark.

    The raw bytes are searched first, which takes a hundredth of the time. They can only rule the mark out, since
    they may include cells that are null or were sliced away.
    """
    for chunk in cells.chunks:
        _validity, _offsets, characters = chunk.buffers()
        if characters and mark.encode() in characters.to_pybytes():
            return bool(pc.any(pc.match_substring(cells, mark)).as_py())
    return False


def _find_cell(table: Table, columns: list[int], pattern: str, unless: str = "^$") -> tuple[int, int] | None:
    """Find the row and the column of the first cell that matches `pattern`, and does not match `unless`."""
    for column in columns:
        matching = pc.match_substring_regex(table.columns[column], pattern)
        excepted = pc.match_substring_regex(table.columns[column], unless)
        row = first_row(pc.and_not(matching, excepted))
        if row is not None:
            return row, column
    return None


def _last_mark(table: Table, row: int, column: int) -> str:
    text = table.columns[column][row].as_py()
    return "," if text.rfind(",") > text.rfind(".") else "."


def _parse_text(table: Table, column: int, notation: Notation) -> pa.ChunkedArray:
    cells = table.columns[column]
    if notation.decimal_mark == ".":
        with suppress(pa.ArrowInvalid):  # Plain numbers need none of the slow work below.
            return _null_where(pc.equal(cells, ""), cells).cast(pa.float64())

    is_missing = pc.is_in(pc.ascii_lower(cells), _MISSING)
    cells = _null_where(is_missing, cells)
    cells = pc.replace_substring(cells, _MINUS_SIGN, "-")

    is_number = pc.match_substring_regex(cells, notation.pattern)
    bad_row = first_row(is_number, where=False)
    if bad_row is not None:
        raise table.cell_error(bad_row, column, _why_no_number(cells[bad_row].as_py(), notation))

    cells = pc.replace_substring_regex(cells, f"[{notation.thousands_separators}]", "")
    cells = pc.replace_substring(cells, ",", ".")
    return cells.cast(pa.float64())


def _null_where(is_missing: pa.ChunkedArray, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(is_missing).as_py():
        return cells  # This spares a copy.
    return pc.if_else(is_missing, None, cells)


def _why_no_number(text: str, notation: Notation) -> str:
    has_letters = any(character.isalpha() for character in text)
    if notation.other_mark in text and not has_letters:
        return (
            f"does not fit the decimal mark {notation.decimal_mark!r}; use one mark throughout, "
            f"or {_SET_DECIMAL} to make the other one the thousands separator"
        )
    return "is not a number; correct it, remove its row or column, or name it with the option missing"


def _as_float64(table: Table, column: int) -> pa.ChunkedArray:
    cells = table.columns[column]
    is_numeric = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type) or pa.types.is_decimal(cells.type)
    if not is_numeric and not pa.types.is_null(cells.type):
        raise GiofError(f"{table.path}, column {table.names[column]!r}: it holds {cells.type}, not numbers; remove it")
    return cells.cast(pa.float64(), safe=False)
