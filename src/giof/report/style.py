"""The look that every figure shares, and files whose bytes do not change between builds."""

import math
import string
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from giof.protocol import REFERENCE
from giof.report.names import method_name

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#000000"
GREY = "#777777"

PANEL_WIDTH_INCHES = 3.5
PANEL_HEIGHT_INCHES = 2.6
#: A figure is at least this many panels wide, so that its legend and its note fit.
_LEAST_PANELS = 1.6
#: About this many characters of a legend fit over one panel, and a marker takes the room of some more.
_LEGEND_CHARACTERS = 50
_MARKER_CHARACTERS = 7
#: The note under a figure wraps at this many characters for each inch of width. Each of its lines adds to the height.
_NOTE_CHARACTERS = 16.5
_NOTE_LINE_INCHES = 0.125
_LEGEND_INCHES = 0.35

_SETTINGS: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # Ships with matplotlib, so every machine draws the same.
    "pdf.fonttype": 42,
    "axes.grid": True,
    "grid.color": "#E8E8E8",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "axes.labelsize": 8.5,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 7.5,
    "legend.frameon": False,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0,
}


@dataclass(frozen=True)
class Look:
    """How a method is drawn. The fields are keywords of matplotlib's `plot`."""

    color: str
    marker: str
    linestyle: str = "-"


_LOOKS = {
    "gcn": Look(BLUE, "o"),
    "gatv2": Look(ORANGE, "s"),
    "appnp": Look(GREEN, "^"),
    "appnp_context": Look("#114B32", "^", ":"),
    "monet": Look(PURPLE, "D"),
    "ecc": Look(SKY, "v"),
    "giof": Look(RED, "X"),
    REFERENCE: Look(BLACK, ".", "--"),
    "trees": Look("#999933", "P"),
    "anchored": Look("#332288", "*"),
}
# For other methods: grey, and colours of Paul Tol's colour-blind-safe "muted" scheme.
_SPARE_COLOURS = ("#882255", GREY, "#117733", "#44AA99", "#DDCC77", "#CC6677", "#AA4499")
_SPARE_MARKERS = "<>phd8"


@contextmanager
def figure(name: str, outputs: Mapping[str, Path], rows: int, columns: int, note: str) -> Iterator[Any]:
    """Yield a `(rows, columns)` array of axes, then letter their titles and save `NAME.pdf` and `NAME.png`.

    Args:
        note: goes under the panels. It says what the data were, and what is drawn.
    """
    theme = sns.axes_style("ticks") | sns.plotting_context("paper") | _SETTINGS
    with matplotlib.rc_context(matplotlib.rcParamsDefault | theme):
        width = max(columns, _LEAST_PANELS) * PANEL_WIDTH_INCHES
        line_length = int(width * _NOTE_CHARACTERS)
        lines = [line for paragraph in note.splitlines() for line in textwrap.wrap(paragraph, line_length)]
        height = rows * PANEL_HEIGHT_INCHES + _LEGEND_INCHES + len(lines) * _NOTE_LINE_INCHES
        canvas = Figure(figsize=(width, height), layout="constrained")
        axes = canvas.subplots(rows, columns, squeeze=False)
        yield axes
        for letter, panel in zip(string.ascii_letters, axes.flat, strict=False):
            panel.title.set(text=f"({letter}) {panel.get_title()}")
        canvas.supxlabel("\n".join(lines), fontsize=7.5, color="#444444")
        canvas.savefig(outputs[f"{name}.pdf"], metadata={"CreationDate": None, "Creator": None, "Producer": None})
        canvas.savefig(outputs[f"{name}.png"], dpi=200, metadata={"Software": None})


def literal(text: str) -> str:
    """Keep matplotlib from reading text of a config as mathematics."""
    return text.replace("$", r"\$")


def looks(methods: Sequence[str]) -> dict[str, Look]:
    """Give each method its colour and marker, which for giof's own methods are the same in every figure."""
    spare_looks = map(Look, cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS))
    return {method: _LOOKS.get(method) or next(spare_looks) for method in methods}


def legend(axes: Axes, methods: Sequence[str], panels: int) -> None:
    """Put the methods' legend above the figure of `axes`, which is `panels` wide, in rows of even length."""
    handles = [Line2D([], [], label=method_name(method), **vars(look)) for method, look in looks(methods).items()]
    characters = sum(len(method_name(method)) + _MARKER_CHARACTERS for method in methods)
    rows = math.ceil(characters / (_LEGEND_CHARACTERS * max(panels, _LEAST_PANELS)))
    axes.figure.legend(handles=handles, loc="outside upper center", ncols=math.ceil(len(methods) / rows), fontsize=8)
