"""Comparisons of a column with a constant, such as `observed>=50`. They are parsed, and never run as code."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from giof.data.numbers import as_number, as_stored, read_numbers
from giof.data.table import Table, as_text, is_text
from giof.errors import GiofError

_COMPARE = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne}
_COMPARE |= {"=": operator.eq, "==": operator.eq}
_FORM = re.compile(r"([^<>=!]+)(>=|<=|==|!=|=|>|<)([^<>=!]+)")


@dataclass(frozen=True)
class Condition:
    column: int
    sign: str
    constant: float | str

    @classmethod
    def parse(cls, text: str, table: Table, option: str) -> "Condition":
        found = _FORM.fullmatch(str(text))
        name, sign, constant = (part.strip().strip("'\"") for part in found.groups()) if found else ("", "", "")
        number = as_number(constant)
        if not name or (number is None and sign not in ("=", "==", "!=")):
            raise GiofError(
                f"the option {option} takes a column, a sign and a number or a word, like observed>=50 or error=N, "
                f"not {text!r}; repeat it for several conditions"
            )
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", constant):
            raise GiofError(f"the option {option}: {constant!r} may be read in two ways; write it with no comma")
        return cls(table.find(name, option), sign, constant.lower() if number is None else number)

    def holds(self, table: Table, decimal: str | None) -> np.ndarray:
        """For each row. An empty cell differs from everything, and is neither more nor less."""
        cells, compare = table.columns[self.column], _COMPARE[self.sign]
        if pa.types.is_boolean(cells.type) and not isinstance(self.constant, str):
            return compare(cells.cast(pa.float64()).to_numpy(), self.constant)
        if isinstance(self.constant, str) or (is_text(cells) and compare in (operator.eq, operator.ne)):
            codes, texts = as_text(cells).to_pandas().factorize()  # Flags may mix numbers and words.
            return compare(np.array([self.constant in (text.lower(), as_number(text)) for text in texts])[codes], True)
        return compare(next(read_numbers(table, [self.column], decimal)), as_stored(self.constant, cells))
