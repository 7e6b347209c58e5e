"""The benchmark's figure: each method's MAE against the lookup's."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from giof.protocol import REFERENCE
from giof.report import style
from giof.report.benchmark import PATTERNS, gain
from giof.report.bootstrap import MIN_DAYS
from giof.report.looks import legend, looks
from giof.report.names import DatasetLabel, data_note
from giof.report.summary import where


def draw(days: pd.DataFrame, datasets: list[DatasetLabel], methods: list[str], outputs: Mapping[str, Path]) -> None:
    note = (
        f"{data_note(datasets)}\nLower is better. Bars are paired 95% intervals, which need {MIN_DAYS} test days. "
        "\N{DAGGER} Interpolation in time, else the sensor's usual value."
    )
    columns = min(2, len(datasets))
    with style.figure("benchmark", outputs, -(-len(datasets) // columns), columns, style.literal(note)) as axes:
        for panel in axes.flat[len(datasets) :]:
            panel.set_visible(False)
        for panel, dataset in zip(axes.flat, datasets, strict=False):
            _panel(panel, where(days, dataset=dataset.name), methods)
            panel.set(title=style.literal(dataset.label), ylabel="Test MAE against the lookup's (%)")
        legend(axes[0, 0], [REFERENCE, *methods], columns)


def _panel(axes: Axes, days: pd.DataFrame, methods: list[str]) -> None:
    colours, markers = looks([REFERENCE, *methods])
    axes.axhline(0, color=colours[REFERENCE], linestyle="--", linewidth=1)
    for number, method in enumerate(methods):
        gains = [gain(where(days, pattern=pattern), method, REFERENCE) for pattern in PATTERNS]
        places = np.arange(len(PATTERNS)) + 0.7 * ((number + 0.5) / len(methods) - 0.5)
        axes.vlines(places, [-g.high for g in gains], [-g.low for g in gains], color=colours[method], linewidth=1)
        size = 8 if markers[method] == "*" else 5
        axes.plot(places, [-g.value for g in gains], markers[method], color=colours[method], markersize=size)
    axes.set_xticks(range(len(PATTERNS)), PATTERNS)
    axes.xaxis.grid(False)
