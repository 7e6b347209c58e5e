"""The panels of Figures 1, 3 and 4. Each draws one tidy frame of the theory's checks."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from giof.report.style import BLACK, BLUE, GREEN, PURPLE, RED

#: Follows the note under each figure.
KEY = "Curves are medians over the seeds and bands span all seeds, unless a title names one seed."

_SCALE = r"Scale $\tau$"
_LOCALITY_SCALE = 1.0
_COVARIANCES = {"isotropic": "Isotropic probes", "singular": "Singular probes"}
#: The colour and marker of a panel's first, second, third and fourth series. The sizes alternate, so that
#: two series that coincide both stay visible.
_LOOKS: tuple[dict[str, Any], ...] = (
    {"color": BLUE, "marker": "o", "markersize": 5.5},
    {"color": RED, "marker": "s", "markersize": 3.5},
    {"color": GREEN, "marker": "^", "markersize": 6},
    {"color": PURPLE, "marker": "D", "markersize": 3.5},
)


def _curve(panel: Axes, frame: pd.DataFrame, x: str, y: str, label: str | None, **look: Any) -> None:
    """Draw the median over the seeds, in a band from the lowest to the highest."""
    band = {"errorbar": ("pi", 100), "err_kws": {"alpha": 0.15, "linewidth": 0}, "markeredgewidth": 0}
    sns.lineplot(frame, x=x, y=y, estimator="median", label=label, legend=False, ax=panel, **(band | look))


def _curves(panel: Axes, frame: pd.DataFrame, x: str, y: str, by: str, labels: dict[Any, str]) -> None:
    """Draw one curve for each value of the column `by` that has a label."""
    for (value, label), look in zip(labels.items(), _LOOKS, strict=False):
        _curve(panel, frame[frame[by] == value], x, y, label, **look)


def _bound(panel: Axes, frame: pd.DataFrame, x: str, y: str, label: str | None, **look: Any) -> None:
    """Draw what the theory predicts, dashed."""
    dashed = {"color": BLACK, "linestyle": "--", "linewidth": 1, "errorbar": None}
    _curve(panel, frame, x, y, label, **(dashed | look))


def _first_seed(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep one seed, for a bound that differs between seeds: a band over all of them would seem to cross it."""
    return frame[frame["seed"] == 0]


def _probe_axis(panel: Axes, frame: pd.DataFrame) -> None:
    counts = sorted(frame["probes"].unique())
    panel.set(xscale="log", xlabel="Probes $N$")
    panel.set_xticks(counts, map(str, counts))


def _finish(panel: Axes, title: str, legend_columns: int = 2, **axes: Any) -> None:
    """Label the panel, and put the legend between its title and its axes, where it can cover no data."""
    if not math.isfinite(panel.dataLim.y0):  # A broken operator can leave only NaN, which no logarithmic axis takes.
        panel.text(0.5, 0.5, "No finite values", ha="center", transform=panel.transAxes)
        axes |= {"xscale": "linear", "yscale": "linear"}
    panel.set(**axes)
    panel.minorticks_off()
    panel.set_title(title, pad=30)
    spacing = {"borderaxespad": 0.1, "columnspacing": 1.2, "labelspacing": 0.25, "handletextpad": 0.5}
    panel.legend(loc="center", bbox_to_anchor=(0.5, 1.1), ncols=legend_columns, **spacing)


def _recovery(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {"dictionary": "Dictionary", "free_edge": "Free edges", "dense": "Dense"}
    _curves(panel, frame, "probes", "error", "estimator", labels)
    _probe_axis(panel, frame)
    _finish(panel, "Recovery from noisy probes", 3, yscale="log", ylabel="Relative squared error")


def _mismatch(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {size: f"Mismatch {size:g}" if size else "Matched" for size in frame["mismatch"].unique()}
    _curves(panel, frame, "probes", "error", "mismatch", labels)
    mismatched = frame[frame["mismatch"] > 0]
    for size, part in mismatched.groupby("mismatch"):
        is_first = size == mismatched["mismatch"].min()
        _bound(panel, part, "probes", "floor", "Floor" if is_first else None)
    _probe_axis(panel, frame)
    _finish(panel, "Mismatch and the projection floor", 3, yscale="log", ylabel="Relative squared error")


def _locality(panel: Axes, frame: pd.DataFrame) -> None:
    part = _first_seed(frame[frame["scale"] == _LOCALITY_SCALE])
    _curve(panel, part, "distance", "mass", "Measured", **_LOOKS[0])
    _bound(panel, part, "distance", "upper", "Poisson tail")
    _bound(panel, part, "distance", "lower", "Best path", linestyle=":")
    leakage = f"Largest leakage between\ncomponents, all seeds: {frame['leakage'].max(skipna=False):.2g}"
    panel.text(0.03, 0.04, leakage, transform=panel.transAxes, fontsize=7.5)
    panel.locator_params(axis="x", integer=True)
    title = rf"Locality at $\tau = {_LOCALITY_SCALE:g}$, seed 0"
    _finish(panel, title, 3, yscale="log", xlabel="Distance $d$ (hops)", ylabel="Mass from $d$ hops or more")


def _denoising(panel: Axes, frame: pd.DataFrame) -> None:
    for (signal, part), look in zip(frame.groupby("signal", sort=False), _LOOKS, strict=False):
        _curve(panel, part, "scale", "closed_form", f"{signal.title()}, exact", color=look["color"])
        _curve(panel, part, "scale", "monte_carlo", f"{signal.title()}, sampled", linestyle="", errorbar=None, **look)
    _finish(panel, "Denoising a signal", xscale="log", ylim=(0, None), xlabel=_SCALE, ylabel="Squared error per node")


def _rank(panel: Axes, frame: pd.DataFrame) -> None:
    _curves(panel, frame, "probes", "rank", "covariance", _COVARIANCES)
    _probe_axis(panel, frame)
    ranks = sorted({0, *frame.groupby("covariance")["rank"].max()})
    _finish(panel, "Rank of the probe Gram matrix", ylabel="Rank", yticks=ranks, ylim=(0, 1.1 * ranks[-1] + 1))


def _conditioning(panel: Axes, frame: pd.DataFrame) -> None:
    _curves(panel, frame, "probes", "smallest_eigenvalue", "covariance", _COVARIANCES)
    _probe_axis(panel, frame)
    _finish(panel, "Conditioning of the Gram matrix", yscale="log", ylabel="Smallest positive eigenvalue")


def _noiseless(panel: Axes, frame: pd.DataFrame) -> None:
    _curves(panel, frame, "probes", "error", "covariance", _COVARIANCES)
    _probe_axis(panel, frame)
    _finish(panel, "Coefficients from noiseless probes", yscale="log", ylabel="Relative squared error")


def _anisotropy(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {"frobenius": "Frobenius", "weighted": "Covariance-weighted"}
    _curves(panel, frame, "condition_number", "risk", "projection", labels)
    xlabel = "Condition number of the probe covariance"
    _finish(panel, "Projection under anisotropy", xscale="log", xlabel=xlabel, ylabel="Relative prediction risk")


def _composition(panel: Axes, frame: pd.DataFrame) -> None:
    looks = iter(_LOOKS)
    for column in ("commutator", "residual"):
        for kind, part in frame.groupby("kind"):
            _curve(panel, part, "depth", column, f"{column.title()}, {kind}", **next(looks))
    _finish(panel, "Composition of layers", yscale="log", xlabel="Depth (layers)", ylabel="Norm or residual")


def _oversmoothing(panel: Axes, frame: pd.DataFrame) -> None:
    _curves(panel, frame, "relaxation", "norm", "signal", {"random": "Random", "slowest": "Slowest mode"})
    _bound(panel, frame, "relaxation", "bound", r"$e^{-\tau\gamma}$")
    xlabel = r"Scale times spectral gap, $\tau\gamma$"
    _finish(panel, "Oversmoothing of zero-mean signals", 3, yscale="log", xlabel=xlabel, ylabel="Signal norm")


def _scale_sensitivity(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {
        "directed": (r"Directed, $\infty$-norm", r"$2\lambda$"),
        "symmetric": ("Symmetric, 2-norm", r"$\min(‖L‖_2, 1/(e\tau))$"),
    }
    frame = _first_seed(frame[frame["scale"] > 0])
    for (kind, part), look, dashes in zip(frame.groupby("kind"), _LOOKS, (":", "--"), strict=False):
        measured_label, bound_label = labels[kind]
        _curve(panel, part, "scale", "norm", measured_label, linestyle="", **look)
        _bound(panel, part, "scale", "bound", bound_label, linestyle=dashes, color=look["color"])
    ylabel = r"$‖L\,e^{\tau L}‖$"
    _finish(panel, "Sensitivity to the scale, seed 0", xscale="log", yscale="log", xlabel=_SCALE, ylabel=ylabel)


def _shape_sensitivity(panel: Axes, frame: pd.DataFrame) -> None:
    frame = _first_seed(frame)
    _curve(panel, frame, "scale", "norm", "Measured", **_LOOKS[0])
    _bound(panel, frame, "scale", "bound", r"$\tau\,‖L - \tilde{L}‖_\infty$")
    ylabel = r"$‖e^{\tau L} - e^{\tau \tilde{L}}‖_\infty$"
    _finish(panel, "Sensitivity to the generator, seed 0", xlabel=_SCALE, ylabel=ylabel)


#: Each figure's panels in reading order: the name of the frame, and what draws it.
FIGURES: dict[str, list[tuple[str, Callable[[Axes, pd.DataFrame], None]]]] = {
    "figure1": [("recovery", _recovery), ("mismatch", _mismatch), ("locality", _locality), ("denoising", _denoising)],
    "figure3": [
        ("identifiability", _rank),
        ("identifiability", _conditioning),
        ("identifiability", _noiseless),
        ("anisotropy", _anisotropy),
    ],
    "figure4": [
        ("composition", _composition),
        ("oversmoothing", _oversmoothing),
        ("scale_sensitivity", _scale_sensitivity),
        ("shape_sensitivity", _shape_sensitivity),
    ],
}
