"""One table as CSV, Markdown and LaTeX. Text from a config stays text in each."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from giof.data.ids import inert

#: What Markdown would act on: its symbols, the end of a link's text, and an underscore that is not inside a word.
_MARKDOWN_MARKUP = re.compile(r"[\\`*|<>&$~]|\](?=[(\[])|(?<![^\W_])_|_(?![^\W_])")
_LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "±": r"$\pm$",
        "\N{EN DASH}": "--",
        "\N{DAGGER}": r"\dag{}",
        "\N{DOUBLE DAGGER}": r"\ddag{}",
    }
)
#: A header wraps in LaTeX at this many characters, so that a wide table fits the page.
_HEADER_WIDTH = 8


class Bold(str):
    """A cell that is set in bold."""


@dataclass(frozen=True)
class ReportTable:
    """A table twice over: as numbers for programs, and as text for people."""

    caption: str
    #: What the data were. It follows the caption, and is a column of the CSV file.
    data: str
    #: The CSV file.
    values: pd.DataFrame
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()


def rows_of(columns: Sequence[Sequence[str]]) -> list[list[str]]:
    """Turn columns of cells into rows."""
    return [list(row) for row in zip(*columns, strict=True)]


def number(value: float, spec: str = ".3f") -> str:
    """Write a number, or nothing if it is missing."""
    return "" if math.isnan(value) else f"{value:{spec}}"


def spread(mean: float, deviation: float, spec: str = ".3f") -> str:
    """Write a mean ± its deviation, or the mean alone where one seed gives no deviation."""
    if math.isnan(mean) or math.isnan(deviation):
        return number(mean, spec)
    return f"{mean:{spec}} ± {deviation:{spec}}"


def write_table(table: ReportTable, name: str, outputs: Mapping[str, Path]) -> None:
    """Write those of `NAME.csv`, `NAME.md` and `NAME.tex` that are among the `outputs`."""
    renderers = {f"{name}.csv": to_csv, f"{name}.md": to_markdown, f"{name}.tex": to_latex}
    for file, render in renderers.items():
        if file in outputs:
            outputs[file].write_text(render(table), encoding="utf-8", newline="\n")


def to_csv(table: ReportTable) -> str:
    """Write the table's values, with no text that a spreadsheet would run as a formula."""
    frame = table.values.assign(data=table.data)
    frame = frame.map(inert).rename(columns=inert)
    return frame.to_csv(index=False, lineterminator="\n", float_format="%.6g")


def to_markdown(table: ReportTable) -> str:
    """Write the table with padded columns, so that it also reads well in a terminal."""
    columns = []
    for header, *cells in zip(table.header, *table.rows, strict=True):
        texts = [markdown_text(cell) for cell in (header, *cells)]
        width = max(4, *map(len, texts))
        if _is_numeric(cells):
            padded = [text.rjust(width) for text in texts]
            rule = ":".rjust(width, "-")
        else:
            padded = [text.ljust(width) for text in texts]
            rule = ":".ljust(width, "-")
        columns.append([padded[0], rule, *padded[1:]])
    lines = [f"| {' | '.join(row)} |" for row in rows_of(columns)]
    caption = f"{markdown_text(table.caption)} **{markdown_text(table.data)}**"
    paragraphs = [caption, "\n".join(lines), *map(markdown_text, table.notes)]
    return "\n\n".join(paragraphs) + "\n"


def to_latex(table: ReportTable) -> str:
    """Write the table for a document that loads booktabs. If it loads graphicx too, a wide table shrinks to fit."""
    alignments = ["r" if _is_numeric(cells) else "l" for cells in zip(*table.rows, strict=True)]
    headers = [_latex_header(header, alignment) for header, alignment in zip(table.header, alignments, strict=True)]
    # Without \relax, a row that starts with "[" would be an argument of the line break before it.
    body = [r"\relax " + " & ".join(map(_latex_text, row)) + r" \\" for row in table.rows]
    lines = [
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_latex_text(table.caption)} \textbf{{{_latex_text(table.data)}}}}}",
        r"\providecommand{\resizebox}[3]{#3}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(alignments)}}}",
        r"\toprule",
        " & ".join(headers) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        *(rf"\par\smallskip {_latex_text(note)}" for note in table.notes),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown_text(text: str) -> str:
    """Escape text so that Markdown shows it as it is, on one line."""
    one_line = " ".join(text.split())
    escaped = _MARKDOWN_MARKUP.sub(r"\\\g<0>", one_line)
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(re.match(r"[-+\d\[]|$", cell) for cell in cells)


def _latex_text(text: str) -> str:
    one_line = " ".join(text.split())
    escaped = one_line.translate(_LATEX_ESCAPES)
    return rf"\textbf{{{escaped}}}" if isinstance(text, Bold) else escaped


def _latex_header(header: str, alignment: str) -> str:
    lines = textwrap.wrap(header, _HEADER_WIDTH, break_long_words=False, break_on_hyphens=False)
    stacked = r"\\\relax ".join(map(_latex_text, lines))
    return rf"\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{stacked}\end{{tabular}}"
