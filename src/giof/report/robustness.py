"""Figures 2, 5 and 6: the error of fixed checkpoints as the outages change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from giof.protocol import LEVEL, REFERENCE, TRAINING_LEVELS
from giof.report import style
from giof.report.names import NOT_IN_THE_PAPER, PATTERN_NAMES, DatasetLabel, data_note, percent
from giof.report.sensor_effects import controlled_maes
from giof.report.summary import where

#: Sensors this many hops away, or more, share a bin.
FAR = 4
#: The bin of the sensors from which no road leads to one that reports.
UNREACHABLE = FAR + 1
#: The share of the space between two bins over which the methods are set side by side.
_GROUP_WIDTH = 0.7
_CONTROLLED = (
    "that of the average sensor, since regions hide some sensors far more often than others. Each sensor's own level "
    "is removed, and so is the lookup's variation on the same cells, which makes the lookup flat."
)


@dataclass(frozen=True)
class Robustness:
    """Draws the three figures, from the tidy frames of `methods` at one `share`. The lookup is one of the methods."""

    scores: pd.DataFrame
    by_sensor: pd.DataFrame
    datasets: list[DatasetLabel]
    share: float
    methods: list[str]

    def draw(self, outputs: Mapping[str, Path]) -> None:
        """Write each figure as PDF and PNG, with a column of panels for each data set."""
        self._figure("figure2", outputs, [self._regions], f"The MAE is {_CONTROLLED} Table 1 weighs all cells alike.")
        self._figure("figure5", outputs, [self._sensors, self._points], "")
        left_out = "A distance is left out if it is empty, or if its sensors occur at no other."
        self._figure(
            "figure6", outputs, [self._gaps, self._distances], f"By distance, the MAE is {_CONTROLLED} {left_out}"
        )

    def _figure(
        self, name: str, outputs: Mapping[str, Path], rows: list[Callable[[Axes, DatasetLabel], None]], measure: str
    ) -> None:
        lines = [
            f"{data_note(self.datasets)} Trained on {percent(self.share)} of the training days.",
            f"Mean and standard deviation over seeds and masks. {NOT_IN_THE_PAPER}",
            measure,
        ]
        note = style.literal("\n".join(lines).strip())
        with style.figure(name, outputs, len(rows), len(self.datasets), note) as axes:
            for draw_panel, panels in zip(rows, axes, strict=True):
                for panel, dataset in zip(panels, self.datasets, strict=True):
                    draw_panel(panel, dataset)
            style.legend(axes[0, 0], self.methods, len(self.datasets))

    def _regions(self, panel: Axes, dataset: DatasetLabel) -> None:
        maes = controlled_maes(where(self.by_sensor, dataset=dataset.name, pattern="regional"), "level")
        self._shares(panel, maes, "Sensors hidden (%)")
        _label(panel, dataset, PATTERN_NAMES["regional"], "MAE, average sensor")

    def _sensors(self, panel: Axes, dataset: DatasetLabel) -> None:
        self._shares(panel, where(self.scores, dataset=dataset.name, pattern="sensor"), "Sensors hidden (%)")
        _label(panel, dataset, PATTERN_NAMES["sensor"], "Test MAE")

    def _points(self, panel: Axes, dataset: DatasetLabel) -> None:
        self._shares(panel, where(self.scores, dataset=dataset.name, pattern="point"), "Readings hidden (%)")
        _label(panel, dataset, PATTERN_NAMES["point"], "Test MAE")

    def _gaps(self, panel: Axes, dataset: DatasetLabel) -> None:
        self._curves(panel, where(self.scores, dataset=dataset.name, pattern="gap"), "Length of the gap (steps)")
        _label(panel, dataset, PATTERN_NAMES["gap"], "Test MAE")

    def _distances(self, panel: Axes, dataset: DatasetLabel) -> None:
        maes = maes_by_distance(where(self.by_sensor, dataset=dataset.name))
        cells = where(maes, method=REFERENCE).groupby("distance")["cells"].sum()
        for number, (method, look) in enumerate(style.looks(self.methods).items()):
            summary = _summary(where(maes, method=method), "distance")
            if method == REFERENCE:
                panel.axhline(summary["mean"].iloc[0], color=look.color, linestyle=look.linestyle, linewidth=1)
                continue
            offset = _GROUP_WIDTH * ((number + 0.5) / (len(self.methods) - 1) - 0.5)
            places = np.arange(len(cells)) + offset
            panel.errorbar(places, summary["mean"], summary["std"], fmt=look.marker, color=look.color, linewidth=0.9)
        ticks = [f"{_distance_name(distance)}\n({_rounded(count)})" for distance, count in cells.items()]
        panel.set_xticks(range(len(cells)), ticks)
        panel.set(xlabel="Road hops to a reporting sensor (cells)", xlim=(-0.5, len(cells) - 0.5))
        panel.xaxis.grid(False)
        _label(panel, dataset, f"regional {percent(LEVEL)}, by distance", "MAE, average sensor")

    def _shares(self, panel: Axes, maes: pd.DataFrame, xlabel: str) -> None:
        """Draw the curves over the share that is hidden, and shade the shares that training never hides."""
        self._curves(panel, maes.assign(level=100 * maes["level"]), xlabel)
        if maes["level"].max() > TRAINING_LEVELS[1]:
            _shade_from(panel, 100 * TRAINING_LEVELS[1], "outside\ntraining")

    def _curves(self, panel: Axes, maes: pd.DataFrame, xlabel: str) -> None:
        for method, look in style.looks(self.methods).items():
            summary = _summary(where(maes, method=method), "level")
            low = summary["mean"] - summary["std"]
            high = summary["mean"] + summary["std"]
            panel.plot(summary.index, summary["mean"], **vars(look))
            panel.fill_between(summary.index, low, high, color=look.color, alpha=0.1, linewidth=0)
        panel.set(xlabel=xlabel, xticks=sorted(set(maes["level"])))


def maes_by_distance(by_sensor: pd.DataFrame) -> pd.DataFrame:
    """Give `controlled_maes` by the bin of the `distance` to a sensor that reports, for one data set and share."""
    rows = by_sensor.dropna(subset="hops")
    hops = rows["hops"].astype(int)
    distance = hops.clip(upper=FAR).mask(hops < 0, UNREACHABLE)
    return controlled_maes(rows.assign(distance=distance), "distance")


def _summary(maes: pd.DataFrame, group: str) -> pd.DataFrame:
    """Give the `mean` and `std` of one method's MAE in each group, over its seeds and masks."""
    return maes.groupby(group)["mae"].agg(["mean", "std"]).fillna(0)


def _label(panel: Axes, dataset: DatasetLabel, title: str, measure: str) -> None:
    panel.set_title(style.literal(f"{dataset.label}: {title}"))
    panel.set_ylabel(style.literal(f"{measure} ({dataset.unit})"))


def _distance_name(distance: int) -> str:
    return {FAR: f"{FAR}+", UNREACHABLE: "unreachable"}.get(distance, str(distance))


def _rounded(count: int) -> str:
    """Write a count with two significant digits, as in "1.4M"."""
    return EngFormatter(sep="")(float(f"{count:.2g}"))


def _shade_from(panel: Axes, start: float, words: str) -> None:
    left, right = panel.get_xlim()
    bottom, top = panel.get_ylim()
    panel.axvspan(start, right, color="#F0F0F0", zorder=0, linewidth=0)
    # A strip under the curves keeps the words clear of them.
    panel.set(xlim=(left, right), ylim=(bottom - 0.1 * (top - bottom), top))
    font = {"ha": "center", "va": "bottom", "size": 6.5, "color": "#555555"}
    panel.text((start + right) / 2, 0.015, words, font, transform=panel.get_xaxis_transform())
