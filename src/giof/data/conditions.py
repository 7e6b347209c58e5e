"""Comparisons of a column with a constant, such as `observed>=50`. They are parsed, and never run as code."""

import operator
import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from giof.data.numbers import as_number, read_numbers
from giof.data.table import Table, as_text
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
        return cls(table.find(name, option), sign, constant.lower() if number is None else number)

    def holds(self, table: Table, decimal: str | None) -> np.ndarray:
        """For each row. An empty cell differs from everything, and is neither more nor less."""
        if isinstance(self.constant, str):
            same = pc.equal(pc.utf8_lower(as_text(table.columns[self.column])), self.constant).to_numpy()
            return _COMPARE[self.sign](same, True)
        return _COMPARE[self.sign](next(read_numbers(table, [self.column], decimal)), self.constant)
