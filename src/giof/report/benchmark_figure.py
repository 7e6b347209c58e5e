"""The benchmark's figure: each method's MAE against the lookup's."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from giof.protocol import REFERENCE
from giof.report import style
from giof.report.benchmark import PATTERNS
from giof.report.bootstrap import MIN_BLOCKS, gain, resampled_maes
from giof.report.names import NOT_IN_THE_PAPER, DatasetLabel, data_note
from giof.report.summary import where

#: The share of the space between two patterns over which the methods are set side by side.
_GROUP_WIDTH = 0.7


def draw(days: pd.DataFrame, datasets: list[DatasetLabel], methods: list[str], outputs: Mapping[str, Path]) -> None:
    """Draw a panel for each data set, two to a row."""
    note = (
        f"{data_note(datasets)}\nLower is better. Bars are paired 95% intervals, which need {MIN_BLOCKS} test days. "
        f"{NOT_IN_THE_PAPER}"
    )
    columns = min(2, len(datasets))
    rows = math.ceil(len(datasets) / columns)
    with style.figure("benchmark", outputs, rows, columns, style.literal(note)) as axes:
        for panel in axes.flat[len(datasets) :]:
            panel.set_visible(False)
        for panel, dataset in zip(axes.flat, datasets, strict=False):
            _panel(panel, where(days, dataset=dataset.name), methods)
            panel.set(title=style.literal(dataset.label), ylabel="Test MAE against the lookup's (%)")
        style.legend(axes[0, 0], [REFERENCE, *methods], columns)


def _panel(panel: Axes, days: pd.DataFrame, methods: list[str]) -> None:
    looks = style.looks([REFERENCE, *methods])
    maes_by_pattern = [resampled_maes(where(days, pattern=pattern)) for pattern in PATTERNS]
    panel.axhline(0, color=looks[REFERENCE].color, linestyle="--", linewidth=1)
    for number, method in enumerate(methods):
        look = looks[method]
        gains = [gain(maes, method, [REFERENCE]) for maes in maes_by_pattern]
        changes = [-estimate.value for estimate in gains]
        lows = [-estimate.high for estimate in gains]
        highs = [-estimate.low for estimate in gains]
        offset = _GROUP_WIDTH * ((number + 0.5) / len(methods) - 0.5)
        places = np.arange(len(PATTERNS)) + offset
        panel.vlines(places, lows, highs, color=look.color, linewidth=1)
        panel.plot(places, changes, look.marker, color=look.color, markersize=8 if look.marker == "*" else 5)
    panel.set_xticks(range(len(PATTERNS)), PATTERNS)
    panel.xaxis.grid(False)
