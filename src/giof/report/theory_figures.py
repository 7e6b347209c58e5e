"""The panels of Figures 1, 3 and 4. Each draws one tidy frame of the theory's checks."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes

from giof.report.theory_curves import LOOKS, bound, curve, curves, finish, first_seed, probe_axis

#: Follows the note under each figure.
KEY = "Curves are medians over the seeds and bands span all seeds, unless a title names one seed."

_SCALE = r"Scale $\tau$"
_LOCALITY_SCALE = 1.0
_COVARIANCES = {"isotropic": "Isotropic probes", "singular": "Singular probes"}


def _recovery(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {"dictionary": "Dictionary", "free_edge": "Free edges", "dense": "Dense"}
    curves(panel, frame, "probes", "error", "estimator", labels)
    probe_axis(panel, frame)
    finish(panel, "Recovery from noisy probes", 3, yscale="log", ylabel="Relative squared error")


def _mismatch(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {size: f"Mismatch {size:g}" if size else "Matched" for size in frame["mismatch"].unique()}
    curves(panel, frame, "probes", "error", "mismatch", labels)
    for index, (_, part) in enumerate(frame[frame["mismatch"] > 0].groupby("mismatch")):
        bound(panel, part, "probes", "floor", None if index else "Floor")
    probe_axis(panel, frame)
    finish(panel, "Mismatch and the projection floor", 3, yscale="log", ylabel="Relative squared error")


def _locality(panel: Axes, frame: pd.DataFrame) -> None:
    part = first_seed(frame[frame["scale"] == _LOCALITY_SCALE])
    curve(panel, part, "distance", "mass", "Measured", **LOOKS[0])
    bound(panel, part, "distance", "upper", "Poisson tail")
    bound(panel, part, "distance", "lower", "Best path", linestyle=":")
    leakage = f"Largest leakage between\ncomponents, all seeds: {frame['leakage'].max(skipna=False):.2g}"
    panel.text(0.03, 0.04, leakage, transform=panel.transAxes, fontsize=7.5)
    panel.locator_params(axis="x", integer=True)
    title = rf"Locality at $\tau = {_LOCALITY_SCALE:g}$, seed 0"
    finish(panel, title, 3, yscale="log", xlabel="Distance $d$ (hops)", ylabel="Mass from $d$ hops or more")


def _denoising(panel: Axes, frame: pd.DataFrame) -> None:
    for (signal, part), look in zip(frame.groupby("signal", sort=False), LOOKS, strict=False):
        curve(panel, part, "scale", "closed_form", f"{signal.title()}, exact", color=look["color"])
        curve(panel, part, "scale", "monte_carlo", f"{signal.title()}, sampled", linestyle="", errorbar=None, **look)
    finish(panel, "Denoising a signal", xscale="log", ylim=(0, None), xlabel=_SCALE, ylabel="Squared error per node")


def _rank(panel: Axes, frame: pd.DataFrame) -> None:
    curves(panel, frame, "probes", "rank", "covariance", _COVARIANCES)
    probe_axis(panel, frame)
    ranks = sorted({0, *frame.groupby("covariance")["rank"].max()})
    finish(panel, "Rank of the probe Gram matrix", ylabel="Rank", yticks=ranks, ylim=(0, 1.1 * ranks[-1] + 1))


def _conditioning(panel: Axes, frame: pd.DataFrame) -> None:
    curves(panel, frame, "probes", "smallest_eigenvalue", "covariance", _COVARIANCES)
    probe_axis(panel, frame)
    finish(panel, "Conditioning of the Gram matrix", yscale="log", ylabel="Smallest positive eigenvalue")


def _noiseless(panel: Axes, frame: pd.DataFrame) -> None:
    curves(panel, frame, "probes", "error", "covariance", _COVARIANCES)
    probe_axis(panel, frame)
    finish(panel, "Coefficients from noiseless probes", yscale="log", ylabel="Relative squared error")


def _anisotropy(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {"frobenius": "Frobenius", "weighted": "Covariance-weighted"}
    curves(panel, frame, "condition_number", "risk", "projection", labels)
    xlabel = "Condition number of the probe covariance"
    finish(panel, "Projection under anisotropy", xscale="log", xlabel=xlabel, ylabel="Relative prediction risk")


def _composition(panel: Axes, frame: pd.DataFrame) -> None:
    looks = iter(LOOKS)
    for column in ("commutator", "residual"):
        for kind, part in frame.groupby("kind"):
            curve(panel, part, "depth", column, f"{column.title()}, {kind}", **next(looks))
    finish(panel, "Composition of layers", yscale="log", xlabel="Depth (layers)", ylabel="Norm or residual")


def _oversmoothing(panel: Axes, frame: pd.DataFrame) -> None:
    curves(panel, frame, "relaxation", "norm", "signal", {"random": "Random", "slowest": "Slowest mode"})
    bound(panel, frame, "relaxation", "bound", r"$e^{-\tau\gamma}$")
    xlabel = r"Scale times spectral gap, $\tau\gamma$"
    finish(panel, "Oversmoothing of zero-mean signals", 3, yscale="log", xlabel=xlabel, ylabel="Signal norm")


def _scale_sensitivity(panel: Axes, frame: pd.DataFrame) -> None:
    labels = {
        "directed": (r"Directed, $\infty$-norm", r"$2\lambda$"),
        "symmetric": ("Symmetric, 2-norm", r"$\min(‖L‖_2, 1/(e\tau))$"),
    }
    frame = first_seed(frame[frame["scale"] > 0])
    for (kind, part), look, dashes in zip(frame.groupby("kind"), LOOKS, (":", "--"), strict=False):
        curve(panel, part, "scale", "norm", labels[kind][0], linestyle="", **look)
        bound(panel, part, "scale", "bound", labels[kind][1], linestyle=dashes, color=look["color"])
    ylabel = r"$‖L\,e^{\tau L}‖$"
    finish(panel, "Sensitivity to the scale, seed 0", xscale="log", yscale="log", xlabel=_SCALE, ylabel=ylabel)


def _shape_sensitivity(panel: Axes, frame: pd.DataFrame) -> None:
    frame = first_seed(frame)
    curve(panel, frame, "scale", "norm", "Measured", **LOOKS[0])
    bound(panel, frame, "scale", "bound", r"$\tau\,‖L - \tilde{L}‖_\infty$")
    ylabel = r"$‖e^{\tau L} - e^{\tau \tilde{L}}‖_\infty$"
    finish(panel, "Sensitivity to the generator, seed 0", xlabel=_SCALE, ylabel=ylabel)


#: Each figure's panels in reading order: the role of the frame, and what draws it.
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
