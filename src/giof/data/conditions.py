"""A condition compares a column with a constant, as in `observed>=50`. It is parsed, and never run as code."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from giof.data.numbers import as_number, as_stored, is_ambiguous, read_numbers
from giof.data.table import Table, as_text, is_text
from giof.errors import GiofError

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
#: Only these signs can compare words.
_EQUALITY_SIGNS = ("=", "==", "!=")
_CONDITION = re.compile(r"(?P<name>[^<>=!]+)(?P<sign>>=|<=|==|!=|=|>|<)(?P<constant>[^<>=!]+)")


@dataclass(frozen=True)
class RowCondition:
    """This is one test of the option `valid` or `where`, on a column of a particular table."""

    column: int
    sign: str
    #: A number, or a word in lower case.
    constant: float | str

    @classmethod
    def parse(cls, text: str, table: Table, option: str) -> "RowCondition":
        """Read a condition as the user wrote it for this `option`, and find its column in `table`."""
        match = _CONDITION.fullmatch(str(text))
        if match is None:
            raise _malformed(text, option)
        name = _unquoted(match["name"])
        sign = match["sign"]
        constant = _unquoted(match["constant"])
        number = as_number(constant)
        if not name or (number is None and sign not in _EQUALITY_SIGNS):
            raise _malformed(text, option)
        if "," in constant and is_ambiguous(constant):  # In an option, a point is always the decimal mark.
            raise GiofError(f"the option {option}: {constant!r} may be read in two ways; write it with no comma")
        column = table.find(name, option)
        return cls(column, sign, constant.lower() if number is None else number)

    def holds(self, table: Table, decimal: str | None) -> np.ndarray:
        """Tell for each row whether it passes. An empty cell differs from everything, and is neither more nor less."""
        cells = table.columns[self.column]
        if isinstance(self.constant, str) or (is_text(cells) and self.sign in _EQUALITY_SIGNS):
            is_equal = self._equals_as_text(cells)
            return ~is_equal if self.sign == "!=" else is_equal

        compare = _COMPARISONS[self.sign]
        if pa.types.is_boolean(cells.type):
            return compare(cells.cast(pa.float64()).to_numpy(), self.constant)
        numbers = next(read_numbers(table, [self.column], decimal))
        return compare(numbers, as_stored(self.constant, cells))

    def _equals_as_text(self, cells: pa.ChunkedArray) -> np.ndarray:
        """Compare each distinct cell as a word and as a number, since a column of flags may mix the two."""
        codes, texts = as_text(cells).to_pandas().factorize()
        is_equal = [self.constant in (text.lower(), as_number(text)) for text in texts]
        return np.array(is_equal, bool)[codes]


def _unquoted(text: str) -> str:
    return text.strip().strip("'\"")


def _malformed(text: str, option: str) -> GiofError:
    return GiofError(
        f"the option {option} takes a column, a sign and a number or a word, like observed>=50 or error=N, "
        f"not {text!r}; repeat it for several conditions"
    )
