"""Table 3: the largest residual of each invariant and bound."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.linalg import expm

from giof.theory.frames import Rows, deviation, over_seeds, squared, violation
from giof.theory.geometry import CHANNELS, KINDS, SCALES, TERMS, Geometry, mix
from giof.theory.probing import draw_target, project

TOLERANCE = 1e-9


def residuals(seeds: int, panels: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One row per check, with the paper's six first. `panels` holds the figures' frames by role."""
    direct, locality, denoising = _identities(seeds), panels["locality"], panels["denoising"]
    composed = panels["composition"].set_index("kind")["residual"]
    risk = panels["anisotropy"].set_index("projection")["risk"]
    found = {
        "Mean-exit normalization": direct["exit_rate"],
        "Pathwise Poisson bound": locality["path_violation"],
        "Disconnected leakage": locality["leakage"],
        "Composition: directed invariants": composed["directed"],
        "Composition: symmetric invariants": composed["symmetric"],
        "Projection identity": direct["projection"],
        "Bases match their definition": direct["bases"],
        "Adapter matches its definition": direct["adapter"],
        "Propagation matches SciPy's expm": direct["expm"],
        "Poisson tail bound": violation(locality["mass"], locality["upper"]),
        "Denoising risk in closed form": deviation(denoising["risk"], denoising["closed_form"]),
        "Weighted projection has the lower risk": violation(risk["weighted"], risk["frobenius"]),
        "Spectral-gap bound": _over_bound(panels["oversmoothing"]),
        "Scale sensitivity bound": _over_bound(panels["scale_sensitivity"]),
        "Shape sensitivity bound": _over_bound(panels["shape_sensitivity"]),
    }
    largest = np.array([np.asarray(values).max() for values in found.values()])  # pandas would skip a NaN.
    return pd.DataFrame(
        {"check": list(found), "residual": largest, "tolerance": TOLERANCE, "passed": largest <= TOLERANCE}
    )


@over_seeds
def _identities(rng: np.random.Generator) -> Rows:
    """The checks that no figure shows."""
    for kind in KINDS:
        geometry, weights, coefficients = Geometry(rng, kind), mix(rng), rng.standard_normal(TERMS)
        generators = np.array([geometry.library_generator(each) for each in (*np.eye(CHANNELS), weights)])
        yield {
            "exit_rate": deviation(-generators.diagonal(axis1=1, axis2=2).mean(axis=1), 1),
            "bases": deviation(generators[:CHANNELS], geometry.bases),
            "adapter": deviation(np.tensordot(coefficients, geometry.responses(), 1), geometry.member(coefficients)),
            "expm": deviation(
                [geometry.propagate(weights, scale) for scale in SCALES],
                [expm(scale * geometry.generator(weights)) for scale in SCALES],
            ),
            "projection": _projection_identity(geometry, rng),
        }


def _projection_identity(geometry: Geometry, rng: np.random.Generator) -> float:
    """A member's squared error is the floor plus its squared distance from the projection. Relative to the error."""
    target, member = np.add(*draw_target(geometry, rng)), geometry.member(rng.standard_normal(TERMS))
    nearest = project(geometry, target)
    return deviation((squared(target - nearest) + squared(member - nearest)) / squared(target - member), 1)


def _over_bound(frame: pd.DataFrame) -> float:
    return violation(frame["norm"], frame["bound"])
