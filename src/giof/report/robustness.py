"""Figures 2, 5 and 6: the error of fixed checkpoints as the outages change."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from giof.protocol import LEVEL, REFERENCE, TRAINING_LEVELS
from giof.report import style
from giof.report.gather import RUN
from giof.report.looks import legend, looks
from giof.report.names import PATTERNS, DatasetLabel, data_note, percent
from giof.report.summary import by_seed, where

#: Sensors this many hops away, or more, share a bin.
FAR = 4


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
        note += " \N{DAGGER} Not in the paper." * (REFERENCE in self.methods)
        note = style.literal(f"{data_note(self.datasets)}\n{note}")
        for name, rows in {"figure2": ["regional"], "figure5": ["sensor", "point"], "figure6": ["gap", "hops"]}.items():
            with style.figure(name, outputs, len(rows), len(self.datasets), note) as axes:
                for (row, column), panel in np.ndenumerate(axes):
                    self._panel(panel, rows[row], self.datasets[column])
                legend(axes[0, 0], self.methods, len(self.datasets))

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
        colours, markers = looks(self.methods)
        dashes = {method: (3, 2) if method == REFERENCE else "" for method in self.methods}
        sns.lineplot(
            curves, x="level", y="mae", hue="method", style="method", hue_order=self.methods, style_order=self.methods,
            palette=colours, markers=markers, dashes=dashes, errorbar="sd", err_kws={"alpha": 0.13, "linewidth": 0},
            markeredgewidth=0, legend=False, ax=axes,
        )  # fmt: skip

    def _distances(self, axes: Axes, hops: pd.DataFrame) -> None:
        binned = hops.assign(bin=np.where(hops["hops"] < 0, FAR + 1, hops["hops"].clip(upper=FAR)))
        sums = binned.groupby([*RUN, "mask", "bin"], as_index=False)[["absolute", "cells"]].sum()
        seeds = sums.assign(mae=sums["absolute"] / sums["cells"]).groupby([*RUN, "bin"], as_index=False)["mae"].mean()
        bins, (colours, markers) = range(1, FAR + 2), looks(self.methods)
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


def _mark_untrained(axes: Axes, highest: float) -> None:
    start, (left, right) = 100 * TRAINING_LEVELS[1], axes.get_xlim()
    if highest > start:
        axes.axvspan(start, right, color="#F0F0F0", zorder=0, linewidth=0)
        bottom, top = axes.get_ylim()  # A strip under the curves keeps the words clear of them.
        axes.set(xlim=(left, right), ylim=(bottom - 0.1 * (top - bottom), top))
        words = {"ha": "center", "va": "bottom", "size": 6.5, "color": "#555555"}
        axes.text((start + right) / 2, 0.015, "outside\ntraining", words, transform=axes.get_xaxis_transform())
