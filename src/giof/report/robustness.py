"""Figures 2, 5 and 6: the error of fixed checkpoints as the outages change."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from giof.protocol import LEVEL, TRAINING_LEVELS
from giof.report import style
from giof.report.names import PATTERNS, DatasetLabel, data_note, method_name, percent
from giof.report.summary import RUN, by_seed, where

#: Sensors this many hops away, or more, share a bin.
FAR = 4
_LOOKS = {
    "gcn": (style.BLUE, "o"),
    "gatv2": (style.ORANGE, "s"),
    "appnp": (style.GREEN, "^"),
    "monet": (style.PURPLE, "D"),
    "ecc": (style.SKY, "v"),
    "giof": (style.RED, "X"),
}
# For other methods: black, grey, and the darker colours of Paul Tol's colour-blind-safe "muted" scheme.
_SPARE_COLOURS = (style.BLACK, "#332288", "#999933", "#882255", style.GREY, "#117733", "#44AA99")
_SPARE_MARKERS = "P*<>phd8"


@dataclass(frozen=True)
class Robustness:
    """`scores` and `hops` hold the runs of `methods` at one `share`."""

    scores: pd.DataFrame
    hops: pd.DataFrame
    datasets: list[DatasetLabel]
    share: float
    methods: list[str]

    def draw(self, outputs: Mapping[str, Path]) -> None:
        note = f"Trained on {percent(self.share)} of the training days. Mean and standard deviation over seeds."
        note = style.literal(f"{data_note(self.datasets)}\n{note}")
        for name, rows in {"figure2": ["regional"], "figure5": ["sensor", "point"], "figure6": ["gap", "hops"]}.items():
            with style.figure(name, outputs, len(rows), len(self.datasets), note) as axes:
                for (row, column), panel in np.ndenumerate(axes):
                    self._panel(panel, rows[row], self.datasets[column])
                self._legend(axes[0, 0])

    def _panel(self, axes: Axes, kind: str, dataset: DatasetLabel) -> None:
        curves = by_seed(where(self.scores, dataset=dataset.name, pattern=kind))
        if kind == "hops":
            title = f"Regional {percent(LEVEL)}, by distance"
            self._distances(axes, where(self.hops, dataset=dataset.name))
        elif kind == "gap":
            title = "Contiguous gaps"
            self._lines(axes, curves)
            axes.set(xlabel="Length of the gap (steps)", xticks=curves["level"].unique())
        else:
            title, curves = PATTERNS[kind], curves.assign(level=100 * curves["level"])
            self._lines(axes, curves)
            axes.set(
                xlabel=f"{'Readings' if kind == 'point' else 'Sensors'} hidden (%)", xticks=curves["level"].unique()
            )
            _mark_untrained(axes, curves["level"].max())
        axes.set(
            title=style.literal(f"{dataset.label}: {title.lower()}"), ylabel=style.literal(f"Test MAE ({dataset.unit})")
        )

    def _lines(self, axes: Axes, curves: pd.DataFrame) -> None:
        colours, markers = self._looks()
        sns.lineplot(
            curves, x="level", y="mae", hue="method", style="method", hue_order=self.methods, style_order=self.methods,
            palette=colours, markers=markers, dashes=False, errorbar="sd", err_kws={"alpha": 0.13, "linewidth": 0},
            markeredgewidth=0, legend=False, ax=axes,
        )  # fmt: skip

    def _distances(self, axes: Axes, hops: pd.DataFrame) -> None:
        binned = hops.assign(bin=np.where(hops["hops"] < 0, FAR + 1, hops["hops"].clip(upper=FAR)))
        sums = binned.groupby([*RUN, "mask", "bin"], as_index=False)[["absolute", "cells"]].sum()
        seeds = sums.assign(mae=sums["absolute"] / sums["cells"]).groupby([*RUN, "bin"], as_index=False)["mae"].mean()
        bins, (colours, markers) = range(1, FAR + 2), self._looks()
        sns.pointplot(
            seeds, x="bin", y="mae", hue="method", order=bins, hue_order=self.methods, palette=colours,
            markers=list(markers.values()), linestyles="none", errorbar="sd", dodge=0.6 * (len(self.methods) > 1),
            markersize=4, markeredgewidth=0, err_kws={"linewidth": 0.9}, legend=False, ax=axes,
        )  # fmt: skip
        cells = sums.groupby("bin")["cells"].sum().reindex(bins, fill_value=0) / len(sums[RUN].drop_duplicates())
        names, short = [*map(str, range(1, FAR)), f"{FAR}+", "unreachable"], EngFormatter(sep="")
        counts = [short(float(f"{total:.2g}")) for total in cells]
        axes.set_xticks(range(len(bins)), [f"{name}\n({total})" for name, total in zip(names, counts, strict=True)])
        axes.set(xlabel="Road hops to a reporting sensor (cells)")
        axes.xaxis.grid(False)

    def _looks(self) -> tuple[dict[str, str], dict[str, Any]]:
        spare = ((_SPARE_COLOURS[n % len(_SPARE_COLOURS)], _SPARE_MARKERS[n % len(_SPARE_MARKERS)]) for n in count())
        looks = {method: _LOOKS.get(method) or next(spare) for method in self.methods}
        return {method: look[0] for method, look in looks.items()}, {method: look[1] for method, look in looks.items()}

    def _legend(self, axes: Axes) -> None:
        colours, markers = self._looks()
        handles = [Line2D([], [], color=colours[m], marker=markers[m], label=method_name(m)) for m in self.methods]
        columns = 6 if max(len(str(handle.get_label())) for handle in handles) <= 6 else 2 + len(self.datasets)
        axes.figure.legend(handles=handles, loc="outside upper center", ncols=columns, fontsize=8)


def _mark_untrained(axes: Axes, highest: float) -> None:
    start, (left, right) = 100 * TRAINING_LEVELS[1], axes.get_xlim()
    if highest > start:
        axes.axvspan(start, right, color="#F0F0F0", zorder=0, linewidth=0)
        bottom, top = axes.get_ylim()  # A strip under the curves keeps the words clear of them.
        axes.set(xlim=(left, right), ylim=(bottom - 0.1 * (top - bottom), top))
        words = {"ha": "center", "va": "bottom", "size": 6.5, "color": "#555555"}
        axes.text((start + right) / 2, 0.015, "outside\ntraining", words, transform=axes.get_xaxis_transform())
