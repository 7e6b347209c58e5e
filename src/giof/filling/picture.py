"""One picture of a fill: where the gaps were, and a few of them filled, with their bands."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import dates, style
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure

from giof.data.options import spell
from giof.filling.intake import Intake

EXAMPLES = 4
#: The most rows and columns of the map, and the most steps of a gap that an example shows.
_PIXELS, _MOST_STEPS = (150, 500), 600
_MEASURED, _FILLED = "#222222", "#D55E00"
_SETTINGS = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}


def draw(intake: Intake, cells: pd.DataFrame, path: Path) -> None:
    examples = _examples(cells)
    rows = -(-len(examples) // 2)
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # An id in a script that the font lacks.
        figure = Figure(figsize=(11, 3.6 + 2.3 * rows), layout="constrained")
        grid = figure.add_gridspec(1 + rows, 2, height_ratios=[1.5] + [1] * rows)
        _map(figure.add_subplot(grid[0, :]), intake)
        for number, example in enumerate(examples):
            axes = figure.add_subplot(grid[1 + number // 2, number % 2])
            _example(axes, intake, cells, example)
            if not number:
                figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
        figure.savefig(path, dpi=130)


def _map(axes: Axes, intake: Intake) -> None:
    share = missing = np.isnan(intake.values)
    for axis in (1, 0):
        edges = np.linspace(0, share.shape[axis], min(_PIXELS[axis], share.shape[axis]) + 1).astype(int)
        share = np.add.reduceat(share, edges[:-1], axis, np.float32) / np.expand_dims(np.diff(edges), 1 - axis)
    start, end = dates.date2num([intake.wall[0], intake.wall[-1] + intake.step])
    extent = start, end, len(missing) - 0.5, -0.5
    colours = LinearSegmentedColormap.from_list("gaps", ["#FDD9B5", _FILLED, "#4A1A00"])
    image = axes.imshow(share, colours, LogNorm(0.01, 1), aspect="auto", interpolation="nearest", extent=extent)
    axes.figure.colorbar(image, ax=axes, label="missing", format="{x:.0%}", pad=0.01)
    named = np.arange(0, len(missing), -(-len(missing) // 16))
    axes.set_yticks(named, [name[:20] for name in intake.ids[named]], fontsize=8)
    axes.set_title(f"Gaps in {Path(intake.name).name[:60]}: {missing.mean():.2%} of the cells", loc="left")
    _time_axis(axes)


def _examples(cells: pd.DataFrame) -> list[pd.Series]:
    """The first cell of a gap of each of the commonest kinds. Long gaps come first, since they show more."""
    follows = (cells["sensor"].diff() == 0) & (cells["time"].diff() == 1) & (cells["kind"] == cells["kind"].shift())
    firsts = cells.assign(shown=cells.groupby((~follows).cumsum())["time"].transform("size"))[~follows]
    firsts = firsts.sort_values("shown", ascending=False, kind="stable")
    turn = firsts.groupby("kind", observed=True).cumcount()
    rank = firsts["kind"].map(cells["kind"].value_counts().rank(ascending=False, method="first")).astype(float)
    return [firsts.iloc[place] for place in np.lexsort((rank, turn))[:EXAMPLES]]


def _example(axes: Axes, intake: Intake, cells: pd.DataFrame, first: pd.Series) -> None:
    steps = min(first["shown"], _MOST_STEPS)
    margin = max(steps // 3, 18)
    times = np.arange(max(first["time"] - margin, 0), min(first["time"] + steps + margin, len(intake.wall)))
    measured = pd.Series(intake.values[first["sensor"], times], times)
    filled = cells[cells["sensor"] == first["sensor"]].set_index("time").reindex(times)
    value, lower, upper = (filled[name].fillna(measured) for name in ("value", "lower", "upper"))
    touched = filled["value"].notna().rolling(3, center=True, min_periods=1).max() > 0
    wall = pd.date_range(intake.wall[times[0]], periods=len(times), freq=intake.step)
    axes.plot(wall, value.where(touched), color=_FILLED, linewidth=1.1, label="filled")
    axes.plot(wall, measured, ".-", color=_MEASURED, linewidth=0.8, markersize=2, label="measured")
    axes.fill_between(wall, lower, upper, touched, color=_FILLED, alpha=0.22, linewidth=0, label="90% interval")
    about = f"{first['kind']} ({spell(first['gap_steps'] * intake.step)}), by {first['method']}"
    axes.set_title(
        f"{intake.ids[first['sensor']][:20]}: {about}{', no interval' * pd.isna(first['lower'])}", loc="left"
    )
    _time_axis(axes)


def _time_axis(axes: Axes) -> None:
    axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=9))
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
