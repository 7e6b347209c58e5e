"""One table as CSV, Markdown and LaTeX. Text from a config stays text in each."""

import math
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from giof.data.ids import inert


class Bold(str):
    """A cell that is set in bold."""


@dataclass(frozen=True)
class Table:
    """`values` is the CSV file, with numbers as numbers. `shown` is the same table as text, for people.

    `data` says what the data were. It follows the caption, and is a column of the CSV file.
    """

    caption: str
    data: str
    values: pd.DataFrame
    shown: pd.DataFrame
    notes: tuple[str, ...] = ()


def write_table(table: Table, name: str, outputs: Mapping[str, Path]) -> None:
    """Writes those of `<name>.csv`, `<name>.md` and `<name>.tex` that are in `outputs`."""
    for kind, render in (("csv", to_csv), ("md", to_markdown), ("tex", to_latex)):
        if f"{name}.{kind}" in outputs:
            outputs[f"{name}.{kind}"].write_text(render(table), encoding="utf-8", newline="\n")


def spread(mean: float, deviation: float, spec: str = ".3f") -> str:
    """Empty for a missing value, and the mean alone where one seed gives no deviation."""
    if math.isnan(mean):
        return ""
    return f"{mean:{spec}}" if math.isnan(deviation) else f"{mean:{spec}} ± {deviation:{spec}}"


def to_csv(table: Table) -> str:
    frame = table.values.assign(data=table.data).map(inert).rename(columns=inert)
    return frame.to_csv(index=False, lineterminator="\n", float_format="%.6g")


def to_markdown(table: Table) -> str:
    """Padded, so that it also reads well in a terminal."""
    rows, right = [[*map(_markdown, row)] for row in _rows(table)], _is_numeric(table)
    widths = [max(4, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * (w - 1) + ":" if r else ":" + "-" * (w - 1) for w, r in zip(widths, right, strict=True)])
    padded = ([c.rjust(w) if r else c.ljust(w) for c, w, r in zip(row, widths, right, strict=True)] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in padded]
    parts = [f"{_markdown(table.caption)} **{_markdown(table.data)}**", "\n".join(lines)]
    return "\n\n".join([*parts, *map(_markdown, table.notes)]) + "\n"


def to_latex(table: Table) -> str:
    """Needs booktabs alone. Headers wrap, so that a wide table fits the page."""
    header, *body = _rows(table)
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_latex(table.caption)} \textbf{{{_latex(table.data)}}}}}",
        rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in _is_numeric(table))}}}",
        r"\toprule",
        " & ".join(map(_stacked, header, _is_numeric(table))) + r" \\",
        r"\midrule",
        *(r"\relax " + " & ".join(map(_latex, row)) + r" \\" for row in body),  # Or "[" would be an argument.
        r"\bottomrule",
        r"\end{tabular}",
        *(rf"\par\smallskip {_latex(note)}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _rows(table: Table) -> list[list[str]]:
    return [list(table.shown.columns), *table.shown.to_numpy(object).tolist()]


def _is_numeric(table: Table) -> list[bool]:
    columns = table.shown.to_numpy(object).T
    return [all(re.match(r"[-+\d\[]|$", cell) for cell in column) for column in columns]


def _markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*|<>&$~]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "\N{EN DASH}": "--", "\N{DAGGER}": r"\dag{}"}
)


def _latex(text: str) -> str:
    escaped = " ".join(text.split()).translate(_LATEX)
    return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def _stacked(header: str, right: bool) -> str:
    lines = r"\\\relax ".join(map(_latex, textwrap.wrap(header, 8, break_long_words=False, break_on_hyphens=False)))
    return rf"\begin{{tabular}}[b]{{@{{}}{'r' if right else 'l'}@{{}}}}{lines}\end{{tabular}}"
