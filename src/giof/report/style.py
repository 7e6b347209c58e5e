"""The look that every figure shares, and files whose bytes do not change between builds."""

import string
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib.figure import Figure

#: Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BLACK, GREY = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000", "#777777",
)  # fmt: skip
PANEL_INCHES = 3.5, 2.6


@contextmanager
def figure(name: str, outputs: Mapping[str, Path], rows: int, columns: int, note: str) -> Iterator[Any]:
    """Yields a `(rows, columns)` array of axes, then letters their titles and saves `<name>.pdf` and `.png`.

    `note` says what the data were.
    """
    theme = sns.axes_style("ticks") | sns.plotting_context("paper") | _SETTINGS
    with matplotlib.rc_context(matplotlib.rcParamsDefault | theme):
        size = max(columns, 1.6) * PANEL_INCHES[0], rows * PANEL_INCHES[1] + 0.6
        canvas = Figure(figsize=size, layout="constrained")
        axes = canvas.subplots(rows, columns, squeeze=False)
        yield axes
        for letter, panel in zip(string.ascii_letters, axes.flat, strict=False):
            panel.title.set(text=f"({letter}) {panel.get_title()}")
        canvas.supxlabel(note, fontsize=7.5, color="#444444", wrap=True)
        canvas.savefig(outputs[f"{name}.pdf"], metadata={"CreationDate": None, "Creator": None, "Producer": None})
        canvas.savefig(outputs[f"{name}.png"], dpi=200, metadata={"Software": None})


def literal(text: str) -> str:
    """Text from a config, which must not be read as mathematics."""
    return text.replace("$", r"\$")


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
