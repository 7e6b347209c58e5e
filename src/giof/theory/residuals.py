"""Table 3: the largest residual of each identity and bound, over all seeds."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.linalg import expm

from giof.theory.frames import Array, Rows, deviation, over_seeds, squared_norm, violation
from giof.theory.probing import draw_target, project
from giof.theory.random_graph import CHANNELS, KINDS, SCALES, TERMS, RandomGraph, draw_weights

#: The largest residual that passes, as in the paper. It is absolute, and NaN fails.
TOLERANCE = 1e-9


def residuals(seeds: int, panels: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Builds Table 3, with one row for each check and the paper's six first.

    `panels` holds the frames of the figures by name, since most of the checks are read from those.
    """
    identities = _identities(seeds)
    locality = panels["locality"]
    denoising = panels["denoising"]
    composition = panels["composition"].set_index("kind")["residual"]
    risk = panels["anisotropy"].set_index("projection")["risk"]
    by_check = {
        "Mean-exit normalization": identities["exit_rate"],
        "Pathwise Poisson bound": locality["path_violation"],
        "Disconnected leakage": locality["leakage"],
        "Composition: directed invariants": composition["directed"],
        "Composition: symmetric invariants": composition["symmetric"],
        "Projection identity": identities["projection"],
        "Bases match their definition": identities["bases"],
        "Adapter matches its definition": identities["adapter"],
        "Propagation matches SciPy's expm": identities["expm"],
        "Poisson tail bound": violation(locality["mass"], locality["upper"]),
        "Denoising risk in closed form": deviation(denoising["risk"], denoising["closed_form"]),
        "Weighted projection has the lower risk": violation(risk["weighted"], risk["frobenius"]),
        "Spectral-gap bound": _norm_over_bound(panels["oversmoothing"]),
        "Scale sensitivity bound": _norm_over_bound(panels["scale_sensitivity"]),
        "Shape sensitivity bound": _norm_over_bound(panels["shape_sensitivity"]),
    }
    largest = [np.asarray(values).max() for values in by_check.values()]  # pandas would skip a NaN.
    table = pd.DataFrame({"check": list(by_check), "residual": largest, "tolerance": TOLERANCE})
    return table.assign(passed=table["residual"] <= TOLERANCE)


def _norm_over_bound(panel: pd.DataFrame) -> float:
    return violation(panel["norm"], panel["bound"])


@over_seeds
def _identities(rng: np.random.Generator) -> Rows:
    """Measures the residuals of the checks that no figure shows."""
    for kind in KINDS:
        graph = RandomGraph(rng, kind)
        weights = draw_weights(rng)
        coefficients = rng.standard_normal(TERMS)
        bases = [graph.library_generator(one_channel) for one_channel in np.eye(CHANNELS)]
        generator = graph.library_generator(weights)
        yield {
            "exit_rate": _mean_exit_residual(np.array([*bases, generator])),
            "bases": deviation(bases, graph.bases),
            "adapter": _adapter_residual(graph, coefficients),
            "expm": _expm_residual(graph, weights),
            "projection": _projection_residual(graph, rng),
        }


def _mean_exit_residual(generators: Array) -> float:
    """Checks that each of the `(k, n, n)` generators has a mean exit rate of 1, as any convex mix of the bases must."""
    mean_exit_rates = -generators.diagonal(axis1=1, axis2=2).mean(axis=1)
    return deviation(mean_exit_rates, 1)


def _adapter_residual(graph: RandomGraph, coefficients: Array) -> float:
    """Checks that the library's terms add up to the reference member of the dictionary."""
    library_member = np.tensordot(coefficients, graph.responses(), axes=1)
    return deviation(library_member, graph.member(coefficients))


def _expm_residual(graph: RandomGraph, weights: Array) -> float:
    """Checks that the library's propagator is SciPy's exponential of the reference generator, at each scale."""
    generator = graph.reference_generator(weights)
    actual = [graph.propagate(weights, scale) for scale in SCALES]
    expected = [expm(scale * generator) for scale in SCALES]
    return deviation(actual, expected)


def _projection_residual(graph: RandomGraph, rng: np.random.Generator) -> float:
    """Checks Pythagoras: a member's squared error is the floor plus its squared distance from the projection.

    The residual is relative to that error.
    """
    inside, outside = draw_target(graph, rng)
    target = inside + outside
    member = graph.member(rng.standard_normal(TERMS))
    nearest = project(graph, target)
    floor = squared_norm(target - nearest)
    excess = squared_norm(member - nearest)
    error = squared_norm(target - member)
    return deviation((floor + excess) / error, 1)
