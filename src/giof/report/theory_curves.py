"""The marks that the theory's panels share: measured curves, dashed bounds, and a legend clear of both."""

import math
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from giof.report.style import BLACK, BLUE, GREEN, PURPLE, RED

#: The colour and marker of a panel's first, second, third and fourth series. The sizes alternate, so that
#: two series that coincide both stay visible.
LOOKS: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "marker": "o", "markersize": 5.5},
    {"color": RED, "marker": "s", "markersize": 3.5},
    {"color": GREEN, "marker": "^", "markersize": 6},
    {"color": PURPLE, "marker": "D", "markersize": 3.5},
)


def curve(panel: Axes, frame: pd.DataFrame, x: str, y: str, label: str | None, **look: Any) -> None:
    """The median over the seeds, in a band from the lowest to the highest."""
    look = {"errorbar": ("pi", 100), "err_kws": {"alpha": 0.15, "linewidth": 0}, "markeredgewidth": 0} | look
    sns.lineplot(frame, x=x, y=y, estimator="median", label=label, legend=False, ax=panel, **look)


def curves(panel: Axes, frame: pd.DataFrame, x: str, y: str, by: str, labels: dict[Any, str]) -> None:
    """One curve for each value of the column `by` that has a label."""
    for (value, label), look in zip(labels.items(), LOOKS, strict=False):
        curve(panel, frame[frame[by] == value], x, y, label, **look)


def bound(panel: Axes, frame: pd.DataFrame, x: str, y: str, label: str | None, **look: Any) -> None:
    """What the theory predicts, dashed."""
    curve(panel, frame, x, y, label, **{"color": BLACK, "linestyle": "--", "linewidth": 1, "errorbar": None} | look)


def first_seed(frame: pd.DataFrame) -> pd.DataFrame:
    """For a bound that differs between seeds, which a band over all of them would seem to cross."""
    return frame[frame["seed"] == 0]


def probe_axis(panel: Axes, frame: pd.DataFrame) -> None:
    counts = sorted(frame["probes"].unique())
    panel.set(xscale="log", xlabel="Probes $N$")
    panel.set_xticks(counts, map(str, counts))


def finish(panel: Axes, title: str, columns: int = 2, **axes: Any) -> None:
    """Puts the legend between the title and the axes, where it can cover no data."""
    if not math.isfinite(panel.dataLim.y0):  # A broken operator can leave only NaN, which no logarithmic axis takes.
        panel.text(0.5, 0.5, "No finite values", ha="center", transform=panel.transAxes)
        axes |= {"xscale": "linear", "yscale": "linear"}
    panel.set(**axes)
    panel.minorticks_off()
    panel.set_title(title, pad=30)
    spacing = {"borderaxespad": 0.1, "columnspacing": 1.2, "labelspacing": 0.25, "handletextpad": 0.5}
    panel.legend(loc="center", bbox_to_anchor=(0.5, 1.1), ncols=columns, **spacing)
